// What a translation unit tells the runtime before its own constructors run: its flows, and the destructors and trace
// functions that its descriptors name.
#pragma once

#include <map>

#include "gleaner/abi/descriptor.hpp"
#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Module.h"

namespace gleaner::emit {

class StartUp {
public:
  explicit StartUp(llvm::Module& module);

  // Whether any flow comes from this place.
  bool mentions(abi::Key key) const { return producers_.contains(key); }

  // Call once the notes are gone.
  void emit();

private:
  std::map<abi::Key, llvm::Value*> takeMentionedFunctions();

  llvm::Module& module_;
  llvm::GlobalVariable* flows_;
  std::size_t flowCount_ = 0;
  llvm::DenseSet<std::uint64_t> producers_;
};

} // namespace gleaner::emit
