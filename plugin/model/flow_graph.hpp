// One translation unit's flows, with nothing of Clang in them. gleaner/abi/flows.hpp says what they are for.
#pragma once

#include <compare>
#include <cstdint>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "gleaner/abi/flows.hpp"

namespace gleaner::model {

struct Place {
  enum class Kind : std::uint8_t {
    none,     // Flows to and from it are dropped.
    local,    // No other unit can name it.
    shared,   // A parameter or a result.
    field,    // Or a global.
    elements, // All that have one type.
    exposure, // A conversion from a pointer, or an operation that checks its operand.
  };

  abi::Key key = 0;
  Kind kind = Kind::none;
  bool isNarrow = false; // Too small for a pointer.

  Place widened() const { return {key, kind}; }
  explicit operator bool() const { return kind != Kind::none; }
  auto operator<=>(const Place&) const = default;
};

class FlowGraph {
public:
  using Kind = abi::Flow::Kind;
  struct Fates : std::unordered_map<abi::Key, abi::Fate> {
    abi::Fate get(abi::Key place) const {
      const auto found = find(place);
      return found == end() ? abi::Fate{} : found->second;
    }
  };

  // What in the source gives rise to the flows that are added from now on.
  using Origin = const void*;
  Origin origin = nullptr;

  Place newLocal(bool isNarrow = false) { return {++lastLocal_, Place::Kind::local, isNarrow}; }

  // An operation that can check its operand as the program runs gives the key of that exposure.
  void add(Kind kind, Place consumer, Place producer, abi::Key check = 0) {
    if (consumer && producer) edges_.push_back({consumer, producer, kind, origin, check});
  }
  void addFact(Kind kind, Place place, abi::Key view = 0) {
    if (place) edges_.push_back({{view}, place, kind, origin});
  }

  // A sum that is compared with a limit is a cursor: the program sees to it that it stays in its object.
  void addComparison(Place operand) {
    if (operand) compared_.push_back(operand);
  }

  // Arithmetic on it is checked, even if the unit has nothing to do with pointers.
  void addLikelyAddress(Place operand) {
    if (operand) likelyAddresses_.push_back(operand);
  }

  // The place may get a word whose top bits have been cleared or changed, by what counts as a copy.
  void addUntagging(Place result) {
    if (result && !result.isNarrow) untaggings_.push_back({{}, result, Kind::untagged, origin});
  }

  // Only what can matter to some program, with most local places merged away. Gives each flow an origin.
  std::vector<abi::Flow> summarise(std::vector<Origin>& origins) const;

  static Fates solve(std::vector<abi::Flow> flows);

  struct Edge {
    Place consumer, producer;
    Kind kind;
    Origin origin;
    abi::Key check = 0;

    auto identity() const { return std::tie(consumer, producer, kind, check); }
  };

private:
  std::vector<Edge> edges_, untaggings_;
  std::vector<Place> compared_, likelyAddresses_;
  abi::Key lastLocal_ = 0;
};

} // namespace gleaner::model
