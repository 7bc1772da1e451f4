// Where numbers come from. Each translation unit says how its integers, doubles and untyped pointers flow between
// places, such as fields and parameters. Following those flows backwards from each conversion to a pointer shows
//   - which fields may hold a pointer although their type says otherwise: those are widened;
//   - which conversions from a pointer, and which operations on its value, feed a mangled value that is later restored:
//     their objects become manual;
//   - whether the program may take a tag off the top of an address.
// The runtime does that for the whole program, and the plugin does it for one unit, to warn.
#pragma once

#include "fate.hpp"

namespace gleaner::abi {

struct [[gnu::packed]] Flow {
  enum class Kind : std::uint8_t {
    // The consumer's value is computed from the producer's.
    copy,
    exclusiveOr, // Or a bit-field that no descriptor can name.
    shift,       // Or any other step.
    scaling,     // A shift by a few bits, a product, a quotient, or between an integer and a double.
    foreign,     // Whatever a function does, unless the plugin compiled it.
    mask,        // Of a width that is not constant.
    sum,         // With something that is not constant, but leaves an address in its object.
    addition,    // With something that may not.
    difference,
    subtrahend,
    narrowing,
    retyping,       // Between a pointer and a number.
    address,        // The consumer points to the producer,
    pointerAddress, // which is or holds a pointer.
    contents,       // The producer points to memory that is read as the consumer.
    store,          // The producer is written where the consumer points.
    // The rest are facts about the producer. For the first two, the consumer is the key of a view, or 0.
    converted,
    viewed,
    punned, // It is handed to code that may take it as a pointer.
    added,
    overlaid, // It shares its bytes with a pointer.
    mangled,  // It is a pointer that may leave its object.
    untagged, // It is a copy of another word, but for the top bits.
    imported, // It is the result of a function that this unit does not define,
    defined,  // or that it does.
  };

  enum class Storage : std::uint8_t { none, field, elements };

  Key consumer, producer;
  Kind kind : 5;
  Storage storage : 2; // Of the producer.
  bool isChecked : 1;  // The operation is an exposure itself: the running program sees if its operand is an address.

  bool isFact() const { return kind >= Kind::converted; }
  static bool isStep(Kind kind) { return kind >= Kind::exclusiveOr && kind <= Kind::foreign; }
  bool isStep() const { return isStep(kind); }

  // The sources that the consumer gets, given the producer's.
  unsigned pass(unsigned sources) const {
    sources &= Fate::computed | Fate::pointsToPointers;
    switch (kind) {
    case Kind::copy:
    case Kind::sum:
    case Kind::mask:
      return sources;
    case Kind::addition:
    case Kind::difference:
      return sources | Fate::computed;
    case Kind::retyping:
      return sources & Fate::pointsToPointers;
    case Kind::pointerAddress:
      return Fate::pointsToPointers;
    default:
      return isStep() || kind == Kind::narrowing || kind == Kind::subtrahend ? Fate::computed : 0;
    }
  }

  // What the producer inherits. A fact needs nothing of the consumer.
  Fate inherit(Fate later, Fate own = {}) const {
    Fate fate = isChecked ? afterCheck(later, own) : compute(later, own);
    if (isStep() && kind != Kind::foreign) fate.view = later.view;
    const auto move = [&](unsigned from, unsigned to) { return fate.has(from) ? to : 0; };
    unsigned bits = fate.bits | (fate.bits ? later.bits & Fate::doubtful : 0);
    // An interpreter's arithmetic is on those of its words that are numbers.
    if (isChecked || own.isPointerOrNumber()) bits &= ~Fate::reworked;
    if (storage == Storage::none) return make(bits, fate.view);
    const unsigned shifts = Fate::shiftedDirect | Fate::shifted;
    // Bit sets and hashes share their place with every other array of words, and must not pass for a restoration.
    const bool isShared = storage == Storage::elements;
    const unsigned ended = Fate::direct | shifts | Fate::scaled | Fate::offset | (isShared ? Fate::storedInField : 0);
    return make((bits & ~ended) | move(Fate::direct, Fate::stored | (isShared ? 0 : Fate::storedInField)) |
                    move(shifts, Fate::shiftedAfterStore) | move(Fate::scaled, Fate::scaledAfterStore) |
                    move(Fate::offset, Fate::offsetAfterStore),
                fate.view);
  }

  // Whether a word with a tag on top may become a pointer by way of this.
  bool removesTag(Fate later, Fate own) const {
    if (kind == Kind::untagged) return own.has(Fate::kept | Fate::reaches);
    return (isStep() || kind == Kind::mask || kind == Kind::difference) && inherit(later, own).has(Fate::kept);
  }

private:
  static constexpr unsigned surely = Fate::hidden | Fate::certain, anyVerdict = surely | Fate::suspect;

  static Fate make(unsigned bits, Key view = 0) { return {bits, 0, view}; }

  // The check spares the operand's sources a verdict, but cannot see through an earlier step. Steps on what can only
  // be an address keep theirs, for the warning.
  Fate afterCheck(Fate later, Fate own) const {
    Fate fate = compute(later, own);
    if (kind == Kind::exclusiveOr) fate = fate | make(later.bits & Fate::kept, later.view); // It may only clear a tag.
    // Until the check has run, only a scan keeps the object.
    if (isStep() && fate.has(anyVerdict | Fate::reworked)) fate = fate | make(Fate::kept);
    const bool isPair = later.has(Fate::shiftedAfterStore | Fate::scaledAfterStore | Fate::hidden);
    if (!fate.has(anyVerdict) || (isStep() && isPair && !own.isFrom(Fate::computed))) return fate;
    return make((fate.bits & ~anyVerdict) | (fate.has(Fate::certain) ? Fate::shiftedAfterStore : Fate::shiftedDirect),
                fate.view);
  }

  Fate compute(Fate later, Fate own) const {
    const auto when = [&](unsigned any, unsigned bits) { return later.has(any) ? bits : 0; };
    const unsigned verdicts = later.bits & anyVerdict, converted = Fate::direct | Fate::storedInField;
    const unsigned offsets = later.bits & (Fate::offset | Fate::offsetAfterStore);
    const unsigned routes = later.bits & (Fate::reaches | Fate::stepped | Fate::adjusted);
    // With no arithmetic behind it, an operand that comes from a pointer is that pointer.
    const unsigned hides = isChecked || own.isFrom(Fate::computed) ? 0 : Fate::hidden;
    const unsigned step = when(Fate::reaches, Fate::stepped) | when(Fate::stepped, Fate::reworked);
    const unsigned afterAny = verdicts | routes | (later.bits & (Fate::shiftedDirect | Fate::shifted | Fate::scaled)) |
                              when(Fate::shiftedDirect | Fate::scaled, Fate::suspect) |
                              when(Fate::scaledAfterStore, Fate::suspect | Fate::certain);
    const unsigned afterShift = afterAny | when(Fate::direct, Fate::shiftedDirect) |
                                when(Fate::storedInField, Fate::shifted) | when(Fate::shiftedAfterStore, surely);
    const unsigned afterSum = later.bits | when(converted, Fate::offset) | when(Fate::reaches, Fate::adjusted);
    const unsigned adjustment = when(Fate::reaches, Fate::adjusted) | when(Fate::adjusted | Fate::stored, hides);
    const unsigned afterDifference = when(Fate::offsetAfterStore, surely);
    switch (kind) {
    case Kind::copy:
      return make(later.bits, later.view);
    case Kind::exclusiveOr:
      return make(afterShift | step | when(Fate::direct, surely) | when(Fate::storedInField, hides));
    case Kind::shift:
      return make(afterShift | step | offsets);
    case Kind::scaling:
      return make(afterAny | step | offsets | when(converted, Fate::scaled) |
                  when(Fate::shiftedAfterStore, Fate::suspect | Fate::certain));
    case Kind::foreign:
      if (later.isFrom(Fate::compiled)) return {};
      return make(verdicts | routes | step | when(Fate::stepped, Fate::suspect));
    case Kind::mask:
      return make(routes | (later.bits & Fate::kept), later.view);
    case Kind::sum:
      return make(afterSum, later.view);
    case Kind::addition:
      return make(afterSum | adjustment, later.view);
    case Kind::difference:
      return make(later.bits | adjustment | afterDifference | when(Fate::stepped | Fate::offset, hides), later.view);
    case Kind::subtrahend:
      return make(routes | when(Fate::reaches, Fate::negated) | when(Fate::negated, hides));
    case Kind::narrowing:
      return make(afterShift | when(Fate::reaches, Fate::stepped) | afterDifference | offsets);
    case Kind::retyping:
      return make(0, later.view);
    case Kind::address:
    case Kind::pointerAddress:
      return make(later.view && later.view != producer ? Fate::kept : 0);
    case Kind::contents:
      return make(0, later.has(Fate::kept) ? Fate::manyViews : 0);
    case Kind::store:
      return make(later.isFrom(Fate::pointsToPointers) ? Fate::kept | Fate::reaches : 0);
    case Kind::converted:
      return make(Fate::kept | Fate::direct | Fate::reaches, consumer);
    case Kind::viewed:
      return make(0, consumer);
    case Kind::punned:
      return make(Fate::kept | Fate::direct | Fate::reaches | Fate::doubtful);
    case Kind::added:
      return make(Fate::offset);
    case Kind::overlaid:
      return make(Fate::kept);
    case Kind::mangled:
      return make(surely);
    case Kind::untagged:
    case Kind::imported:
    case Kind::defined:
      break;
    }
    return {};
  }
};
static_assert(sizeof(Flow) == 9);

} // namespace gleaner::abi
