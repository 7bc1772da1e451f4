// Abseil's and LLVM's containers: empty structs as storage, byte arenas and tagged integers.
// RUN: pkg-config --libs absl_flat_hash_map absl_status absl_cord > %t.libraries
// RUN: %gxx -w -idirafter %llvm/include %s -o %t @%t.libraries %llvm/lib/libLLVMSupport.a %llvm/lib/libLLVMDemangle.a
// RUN: %each-mode %t && env GLEANER_STRESS=500 %t
#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>
#include <absl/status/status.h>
#include <absl/strings/cord.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/PointerIntPair.h>
#include <llvm/ADT/PointerUnion.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/TinyPtrVector.h>
#include <llvm/Support/Allocator.h>

#include <vector>

#include "kept.hpp"

template <class Map> static void checkMap(const char* name) {
  checkKeeps(
      name, new Map, [](Map& map, long i, Item* item) { map[i] = item; }, [](Map& map, long i) { return map[i]; });
}

// A vector of holders, each with one item.
template <class Holder, class Wrap, class Unwrap> static void checkHolder(const char* name, Wrap wrap, Unwrap unwrap) {
  checkKeeps(
      name, new std::vector<Holder>, [&](auto& holders, long, Item* item) { holders.push_back(wrap(item)); },
      [&](auto& holders, long i) { return unwrap(holders[i]); });
}

template <class Sequence> static void checkSequence(const char* name) {
  checkHolder<Sequence>(
      name, [](Item* item) { return Sequence({item}); }, [](Sequence& items) { return items.back(); });
  checkHolder<Sequence>(
      name, [](Item* item) { return Sequence({makeItem(0), makeItem(0), item}); },
      [](Sequence& items) { return items.back(); });
}

int main() {
  checkMap<absl::flat_hash_map<long, Item*>>("flat_hash_map");
  checkMap<absl::node_hash_map<long, Item*>>("node_hash_map");
  checkMap<absl::btree_map<long, Item*>>("btree_map");
  checkSequence<absl::InlinedVector<Item*, 2>>("InlinedVector");
  auto* statuses = new std::vector<std::pair<absl::Status, absl::Cord>>;
  EACH(i)
  statuses->emplace_back(absl::InternalError(std::to_string(i)),
                         absl::Cord(absl::string_view(std::string(600 + i % 9, 'x'))));
  collectAndReuse();
  EACH(i)
  CHECK((*statuses)[i].first.message() == std::to_string(i) && (*statuses)[i].second == std::string(600 + i % 9, 'x'));

  checkMap<llvm::DenseMap<long, Item*>>("DenseMap");
  checkMap<llvm::SmallDenseMap<long, Item*>>("SmallDenseMap");
  checkSequence<llvm::SmallVector<Item*, 2>>("SmallVector");
  checkSequence<llvm::TinyPtrVector<Item*>>("TinyPtrVector");
  using Pair = llvm::PointerIntPair<Item*, 2>;
  checkHolder<Pair>(
      "PointerIntPair", [](Item* item) { return Pair(item, 3); }, [](Pair pair) { return pair.getPointer(); });
  using Union = llvm::PointerUnion<long*, Item*>;
  checkHolder<Union>(
      "PointerUnion", [](Item* item) { return item; }, [](Union held) { return llvm::cast<Item*>(held); });
  checkKeeps(
      "StringMap", new llvm::StringMap<Item*, llvm::BumpPtrAllocator>,
      [](auto& map, long i, Item* item) { map[std::to_string(i)] = item; },
      [](auto& map, long i) { return map.lookup(std::to_string(i)); });
}
