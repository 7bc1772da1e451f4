// Where numbers come from. Each translation unit says how its integers, doubles and untyped pointers flow between
// places, such as fields and parameters. Following those flows backwards from each conversion to a pointer shows
//   - which fields may hold a pointer although their type says otherwise: those are widened;
//   - which conversions from a pointer feed a mangled value that is later restored: their objects become manual.
// The runtime does that for the whole program, and the plugin does it for one unit, to warn.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "descriptor.hpp"

namespace gleaner::abi {

// What may later be done with the value in a place.
struct Fate {
  enum Bit : std::uint16_t {
    kept = 1 << 0,          // It is read as a pointer as it stands, so its place must be scanned.
    direct = 1 << 1,        // It is converted to a pointer without being stored first,
    stored = 1 << 2,        // or after that,
    storedInField = 1 << 3, // and not in an array.
    // One shift or the like comes before the conversion, so an earlier one would make a pair.
    shiftedDirect = 1 << 4,
    shifted = 1 << 5,
    shiftedAfterStore = 1 << 6,
    // The same for a step that also tags numbers, as an interpreter's small integers are.
    scaled = 1 << 7,
    scaledAfterStore = 1 << 8,
    // It is added to a base.
    offset = 1 << 9,
    offsetAfterStore = 1 << 10,
    hidden = 1 << 11, // It may be mangled and restored.
    suspect =
        1 << 12, // The same, unless it is also kept as it stands, which shows a word that is a pointer or a number.
    certain = 1 << 13, // Merely aligning an address would not do that.
  };
  static constexpr Key manyViews = 1;

  std::uint16_t bits = 0;
  Key view = 0; // The type with pointers as which the memory that it points to is used, if there is one.

  bool has(unsigned any) const { return (bits & any) != 0; }
  bool isHidden() const { return has(hidden) || (has(suspect) && !has(kept)); }
  bool operator==(const Fate&) const = default;

  Fate operator|(Fate other) const {
    const bool conflicts = view && other.view && view != other.view;
    return {static_cast<std::uint16_t>(bits | other.bits), conflicts ? manyViews : std::max(view, other.view)};
  }
};

struct [[gnu::packed]] Flow {
  enum class Kind : std::uint8_t {
    // The consumer's value is computed from the producer's.
    copy,
    exclusiveOr, // Or a large bias.
    shift,       // Or any other step that it takes another to undo.
    scaling,     // A shift by a few bits, or between an integer and a double.
    mask,        // Of a width that is not constant.
    sum,         // With something that is not constant.
    difference,
    bias, // A constant that may lead out of the object.
    narrowing,
    retyping, // Between a pointer and a number.
    address,  // The consumer points to the producer.
    contents, // The producer points to memory that is read as the consumer.
    // The rest are facts about the producer. For the first two, the consumer is the key of a view, or 0.
    converted,
    viewed,
    added,
    overlaid, // It shares its bytes with a pointer.
    mangled,  // It is a pointer that may leave its object.
    imported, // It is the result of a function that this unit does not define,
    defined,  // or that it does.
  };

  enum class Storage : std::uint8_t { none, field, elements };

  Key consumer, producer;
  Kind kind : 6;
  Storage storage : 2; // Of the producer.

  bool isFact() const { return kind >= Kind::converted; }

  // What the producer inherits. A fact needs nothing of the consumer.
  Fate inherit(Fate later) const {
    const Fate fate = compute(later);
    if (storage == Storage::none) return fate;
    const auto move = [&](unsigned from, unsigned to) { return fate.has(from) ? to : 0; };
    const unsigned shifts = Fate::shiftedDirect | Fate::shifted;
    // Bit sets and hashes share their place with every other array of words, and must not pass for a restoration.
    const bool isShared = storage == Storage::elements;
    const unsigned ended = Fate::direct | shifts | Fate::scaled | Fate::offset | (isShared ? Fate::storedInField : 0);
    return make((fate.bits & ~ended) | move(Fate::direct, Fate::stored | (isShared ? 0 : Fate::storedInField)) |
                    move(shifts, Fate::shiftedAfterStore) | move(Fate::scaled, Fate::scaledAfterStore) |
                    move(Fate::offset, Fate::offsetAfterStore),
                fate.view);
  }

private:
  static Fate make(unsigned bits, Key view = 0) { return {static_cast<std::uint16_t>(bits), view}; }

  Fate compute(Fate later) const {
    const auto when = [&](unsigned any, unsigned bits) { return later.has(any) ? bits : 0; };
    const unsigned surely = Fate::hidden | Fate::certain;
    const unsigned verdicts = later.bits & (surely | Fate::suspect), converted = Fate::direct | Fate::storedInField;
    const unsigned offsets = later.bits & (Fate::offset | Fate::offsetAfterStore);
    const unsigned afterAny = verdicts | (later.bits & (Fate::shiftedDirect | Fate::shifted | Fate::scaled)) |
                              when(Fate::shiftedDirect | Fate::scaled, Fate::suspect) |
                              when(Fate::scaledAfterStore, Fate::suspect | Fate::certain);
    const unsigned afterShift = afterAny | when(Fate::direct, Fate::shiftedDirect) |
                                when(Fate::storedInField, Fate::shifted) | when(Fate::shiftedAfterStore, surely);
    const unsigned afterDifference = when(Fate::offsetAfterStore, surely);
    switch (kind) {
    case Kind::copy:
      return later;
    case Kind::exclusiveOr:
      return make(afterShift | when(Fate::direct, surely));
    case Kind::shift:
      return make(afterShift | offsets);
    case Kind::scaling:
      return make(afterAny | offsets | when(converted, Fate::scaled) |
                  when(Fate::shiftedAfterStore, Fate::suspect | Fate::certain));
    case Kind::mask:
      return make(later.bits & Fate::kept, later.view);
    case Kind::sum:
      return make(later.bits | when(converted, Fate::offset), later.view);
    case Kind::difference:
      return make(later.bits | afterDifference, later.view);
    case Kind::bias:
      return make(verdicts | when(Fate::stored, Fate::hidden));
    case Kind::narrowing:
      return make(afterShift | afterDifference | (later.bits & Fate::offset));
    case Kind::retyping:
      return make(0, later.view);
    case Kind::address:
      return make(later.view && later.view != producer ? Fate::kept : 0);
    case Kind::contents:
      return make(0, later.has(Fate::kept) ? Fate::manyViews : 0);
    case Kind::converted:
      return make(Fate::kept | Fate::direct, consumer);
    case Kind::viewed:
      return make(0, consumer);
    case Kind::added:
      return make(Fate::offset);
    case Kind::overlaid:
      return make(Fate::kept);
    case Kind::mangled:
      return make(surely);
    case Kind::imported:
    case Kind::defined:
      break;
    }
    return {};
  }
};
static_assert(sizeof(Flow) == 9);

// Sorts `flows`, and leaves each place's fate in `fates`, a map. `pending` is an empty stack of keys.
template <class Map, class Stack> void solveFlows(std::span<Flow> flows, Map& fates, Stack& pending) {
  const auto follow = [&](const Flow& flow, Fate later) {
    const Fate inherited = flow.inherit(later);
    if (inherited == Fate{}) return;
    const Key producer = flow.producer;
    Fate& fate = fates[producer];
    if ((fate | inherited) == fate) return;
    fate = fate | inherited;
    pending.push(producer);
  };
  for (const Flow& flow : flows)
    if (flow.isFact()) follow(flow, {});
  if (pending.empty()) return;

  const auto consumerOf = [](const Flow& flow) -> Key { return flow.isFact() ? 0 : flow.consumer; };
  std::ranges::sort(flows, {}, consumerOf);
  while (!pending.empty()) {
    const Key place = pending.pop();
    const Fate later = fates[place];
    for (const Flow& flow : std::ranges::equal_range(flows, place, {}, consumerOf)) follow(flow, later);
  }
}

} // namespace gleaner::abi
