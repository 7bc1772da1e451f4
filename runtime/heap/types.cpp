#include "heap/types.hpp"

#include <functional>
#include <new>

#include "base/report.hpp"

namespace gleaner::heap {

bool Types::initialise() {
  byId_ = static_cast<std::atomic<Type*>*>(arena_.allocate(mixedTypes * sizeof *byId_));
  buckets_ = static_cast<Type**>(arena_.allocate(bucketCount * sizeof(Type*)));
  if (!byId_ || !buckets_ || !add(PointerMap::everyWord()) || !add(PointerMap::everyWord()) || !add({})) return false;
  (*this)[untyped].endPointer = true;
  (*this)[untyped].descriptor = "an untyped block";
  (*this)[manual].descriptor = "a manual block";
  (*this)[discarded].descriptor = "a freed block";
  return true;
}

Type* Types::add(PointerMap pointers) {
  void* memory = arena_.allocate(sizeof(Type));
  if (!memory) return nullptr;
  auto* type = new (memory) Type;
  type->pointers = pointers;
  type->id = static_cast<TypeId>(count_);
  byId_[count_++].store(type, std::memory_order_release);
  return type;
}

Type* Types::intern(std::string_view text) {
  Type*& bucket = buckets_[std::hash<std::string_view>{}(text) % bucketCount];
  for (Type* type = bucket; type; type = type->nextInBucket)
    if (type->descriptor == text) return type;

  const abi::Descriptor descriptor = parseDescriptor(text);
  if (count_ == mixedTypes) fatal("the program allocates more than %zu different types", count_);
  PointerMap pointers;
  auto* copy = static_cast<char*>(arena_.allocate(text.size()));
  Type* type = copy && pointers.expand(descriptor, arena_) ? add(pointers) : nullptr;
  if (!type) return nullptr;

  type->endPointer = descriptor.has(abi::Flag::endPointer);
  type->arrayOperator = descriptor.has(abi::Flag::arrayOperator);
  type->nothrow = descriptor.has(abi::Flag::nothrow);
  type->elementSize = descriptor.size();
  type->descriptor = {copy, text.copy(copy, text.size())};
  type->nextInBucket = bucket;
  bucket = type;
  return type;
}

} // namespace gleaner::heap
