#include "heap/types.hpp"

#include <functional>
#include <new>

#include "base/report.hpp"

namespace gleaner::heap {

bool Types::initialise() {
  byId_ = static_cast<std::atomic<Type*>*>(arena_.allocate(mixedTypes * sizeof *byId_));
  buckets_ = static_cast<Type**>(arena_.allocate(bucketCount * sizeof(Type*)));
  constexpr std::array<std::string_view, builtInCount> builtIn{"em 1 0 [b0x1] untyped", "m 1 0 [b0x1] manual",
                                                               "- 1 0 [] freed", "- 24 0 [] weak reference",
                                                               "em 1 0 [] untraced"};
  return byId_ && buckets_ && std::ranges::all_of(builtIn, [&](std::string_view text) { return intern(text); });
}

Type* Types::intern(std::string_view text) {
  Type*& bucket = buckets_[std::hash<std::string_view>{}(text) % bucketCount];
  for (Type* type = bucket; type; type = type->nextInBucket)
    if (type->descriptor == text) return type;
  Type* type = add(text);
  if (type) type->nextInBucket = std::exchange(bucket, type);
  return type;
}

Type* Types::add(std::string_view text) {
  if (count_ == mixedTypes) fatal("the program allocates more than %zu different types", count_);
  const abi::Descriptor descriptor = parseDescriptor(text);
  void* memory = arena_.allocate(sizeof(Type) + text.size());
  if (!memory) return nullptr;
  auto* type = new (memory) Type;
  auto* copy = reinterpret_cast<char*>(type + 1);
  type->descriptor = {copy, text.copy(copy, text.size())};
  type->endPointer = descriptor.has(abi::Flag::endPointer);
  type->isOfContainer = descriptor.has(abi::Flag::container);
  type->elementSize = descriptor.size();
  type->cookie = descriptor.cookie();
  if (!expand(*type, descriptor) || !listTraced(*type, descriptor)) return nullptr;
  type->id = static_cast<TypeId>(count_);
  byId_[count_++].store(type, std::memory_order_release);
  return type;
}

std::size_t Types::countWidened(const abi::Descriptor& descriptor) const {
  std::size_t count = 0;
  descriptor.forEachStep([&](const abi::Slot& slot) {
    count += slot.kind == abi::StepKind::numbers && flows.isWidened(slot.key) ? 1 : 0;
  });
  return count;
}

bool Types::expand(Type& type, const abi::Descriptor& descriptor) {
  type.widenedSteps = countWidened(descriptor);
  return type.pointers.expand(descriptor, [&](abi::Key key) { return flows.isWidened(key); }, arena_);
}

bool Types::widen() {
  flows.solve();
  const bool doubtedTags = std::exchange(doubtsTags_, hasAllFlows && !flows.mayRemoveTags());
  bool hasChanged = doubtedTags && !doubtsTags_;
  if (std::exchange(solutionsApplied_, flows.solutionCount()) == flows.solutionCount()) return hasChanged;
  for (std::size_t id = 0; id < count_; ++id) {
    Type& type = (*this)[static_cast<TypeId>(id)];
    const abi::Descriptor descriptor = parseDescriptor(type.descriptor);
    if (countWidened(descriptor) == type.widenedSteps) continue;
    if (!expand(type, descriptor)) fatal("out of memory for the layout of a type");
    hasChanged = true;
  }
  return hasChanged;
}

bool Types::listTraced(Type& type, const abi::Descriptor& descriptor) {
  std::size_t count = 0;
  const auto countTraced = [&](const abi::Slot& slot) { count += slot.kind == abi::StepKind::traced ? 1 : 0; };
  descriptor.forEachStep(countTraced);
  if (std::exchange(count, 0) == 0) return true;
  descriptor.forEachSlot(1, countTraced);
  auto* slots = static_cast<abi::Slot*>(arena_.allocate(count * sizeof(abi::Slot)));
  if (!slots) return false;
  type.traced = {slots, count};
  descriptor.forEachSlot(1, [&](const abi::Slot& slot) {
    if (slot.kind == abi::StepKind::traced) *slots++ = slot;
  });
  return true;
}

} // namespace gleaner::heap
