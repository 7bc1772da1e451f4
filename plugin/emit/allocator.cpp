#include "emit/allocator.hpp"

#include "emit/typed_allocator.hpp"
#include "gleaner/abi/descriptor.hpp"

namespace gleaner::emit {

std::optional<Allocator> Allocator::recognise(const llvm::Function& function) {
  if (!function.isDeclaration()) return {}; // The program's own operator new.
  llvm::StringRef name = function.getName();
  Allocator result{};

  if (name.consume_front(typedAllocatorPrefix)) {
    result.descriptor = name.split(' ').second;
    const auto descriptor = abi::Descriptor::parse(result.descriptor);
    if (!descriptor) return {};
    result.arrayOperator = descriptor->has(abi::Flag::arrayOperator);
    result.malloc = descriptor->has(abi::Flag::malloc);
    result.boehm = descriptor->has(abi::Flag::boehm);
    result.nothrow = result.malloc || descriptor->has(abi::Flag::nothrow);
    result.aligned = !result.boehm && function.arg_size() > 1 && function.getArg(1)->getType()->isIntegerTy();
    return result;
  }

  result.arrayOperator = name.consume_front("_Znam");
  if (!result.arrayOperator && !name.consume_front("_Znwm")) return {};
  result.aligned = name.consume_front("St11align_val_t");
  result.nothrow = name.consume_front("RKSt9nothrow_t");
  if (!name.empty()) return {};
  return result;
}

} // namespace gleaner::emit
