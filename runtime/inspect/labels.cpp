#include "inspect/labels.hpp"

namespace gleaner::inspect {

void Labels::addPlaces(const heap::Type& type) {
  const std::size_t first = places_.size();
  firstPlace_.resize(std::max<std::size_t>(firstPlace_.size(), type.id + 1));
  firstPlace_[type.id] = first + 1;
  places_.resize(first + divideUp(type.elementSize, wordSize));
  heap::parseDescriptor(type.descriptor).forEachSlot(1, [&](const abi::Slot& slot) {
    if (slot.kind == abi::StepKind::pointer) places_[first + slot.offset / wordSize].isPointer = true;
  });
}

// A field is known by where its name stands in the type's descriptor, even if that name is empty.
Labels::Id Labels::find(const Label& label) {
  const char* const text = label.field.name.data() ? label.field.name.data() : label.field.owner.data();
  Id& id = ids_[2 * addressOf(text) + (label.isConservative ? 1 : 0)];
  if (id == 0) {
    labels_.push(label);
    id = static_cast<Id>(labels_.size());
  }
  return id - 1;
}

void Labels::release() {
  firstPlace_.release();
  places_.release();
  labels_.release();
  ids_.release();
}

// The heap keeps no lengths, so an array of one looks like an object.
bool isArray(const heap::Type& type, std::size_t cellSize) {
  return type.endPointer && cellSize > type.cookie + 2 * type.elementSize;
}

ObjectName nameOf(const heap::Type& type, bool isArray) {
  const std::string_view name = type.name();
  if (type.id != heap::Types::weak && (type.id < heap::Types::builtInCount || name == "untyped"))
    return {name, " block"};
  return {name, isArray && !name.ends_with(" text") ? "[]" : ""};
}

} // namespace gleaner::inspect
