// What to call the edges of the heap. Reading a descriptor is slow, so each place in a type is looked up once.
#pragma once

#include "heap/heap.hpp"
#include "platform/address_map.hpp"

namespace gleaner::inspect {

struct Label {
  abi::Field field;
  heap::TypeId type;
  bool isConservative; // The type does not say that this word is a pointer.
};

class Labels {
public:
  using Id = std::uint32_t;

  // For the word at an offset in a cell.
  Id at(const heap::Type& type, std::size_t offset) {
    if (type.id >= firstPlace_.size() || firstPlace_[type.id] == 0) addPlaces(type);
    Place& place = places_[firstPlace_[type.id] - 1 + type.offsetInElement(offset) / wordSize];
    if (place.label == 0) place.label = find({type.fieldAt(offset), type.id, !place.isPointer}) + 1;
    return place.label - 1;
  }

  const Label& operator[](Id id) const { return labels_[id]; }

  void release();

private:
  struct Place {
    Id label : 31; // Counting from 1.
    bool isPointer : 1;
  };

  void addPlaces(const heap::Type& type);
  Id find(const Label& label);

  platform::PageVector<std::size_t> firstPlace_; // By type, counting from 1.
  platform::PageVector<Place> places_;           // For each word of an element.
  platform::PageVector<Label> labels_;
  platform::AddressMap<Id> ids_; // Counting from 1.
};

// The name that people know an object by, in two parts.
struct ObjectName {
  std::string_view type, suffix;

  bool operator==(const ObjectName&) const = default;
};
bool isArray(const heap::Type& type, std::size_t cellSize);
ObjectName nameOf(const heap::Type& type, bool isArray);

// Calls visit(target, offset) for each word of a cell that the marker follows to another.
template <class Visit> void forEachEdge(const heap::Heap& heap, const heap::Cell& cell, Visit visit) {
  heap.forEachCandidate(cell, cell.range(), [&](Address at) {
    if (const auto target = heap.space.cellAt(heap::withoutTag(heap::readWord(at)))) visit(*target, at - cell.begin);
  });
}

} // namespace gleaner::inspect
