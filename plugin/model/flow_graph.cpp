#include "model/flow_graph.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <unordered_set>

#include "gleaner/abi/flow_solver.hpp"

namespace gleaner::model {
namespace {

using Edge = FlowGraph::Edge;
using Kind = FlowGraph::Kind;
using Edges = std::vector<Edge>;
using PlaceSet = std::unordered_set<Place, decltype([](Place place) { return std::size_t{place.key}; })>;

bool isLocal(Place place) { return place.kind == Place::Kind::local; }

abi::Flow::Storage storageOf(Place place) {
  using Storage = abi::Flow::Storage;
  if (place.kind == Place::Kind::field) return Storage::field;
  return place.kind == Place::Kind::elements ? Storage::elements : Storage::none;
}

using Test = std::function<bool(const Edge&)>;

bool isAny(const Edge&) { return true; }
bool isCopy(const Edge& edge) { return edge.kind == Kind::copy; }
bool isConversion(const Edge& edge) { return edge.kind == Kind::converted || edge.kind == Kind::punned; }
bool isFromExposure(const Edge& edge) { return edge.producer.kind == Place::Kind::exposure; }

// Whether an address may still look like one afterwards.
bool keepsAddress(const Edge& edge) {
  return !edge.consumer.isNarrow &&
         (isCopy(edge) || edge.kind == Kind::sum || edge.kind == Kind::addition || edge.kind == Kind::mask);
}

// The places that `reached` leads to, by way of the edges that `leadsOn` accepts.
PlaceSet reach(const Edges& edges, Place Edge::* near, Place Edge::* far, PlaceSet reached, const Test& leadsOn) {
  if (reached.empty()) return reached;
  std::vector<std::pair<Place, Place>> links;
  for (const Edge& edge : edges)
    if (edge.*near && edge.*far && leadsOn(edge)) links.emplace_back(edge.*near, edge.*far);
  std::ranges::sort(links);
  for (std::vector<Place> pending(reached.begin(), reached.end()); !pending.empty();) {
    const Place place = pending.back();
    pending.pop_back();
    for (const auto& link : std::ranges::equal_range(links, place, {}, &std::pair<Place, Place>::first))
      if (reached.insert(link.second).second) pending.push_back(link.second);
  }
  return reached;
}

PlaceSet before(const Edges& edges, PlaceSet places, const Test& leadsOn = isAny) {
  return reach(edges, &Edge::consumer, &Edge::producer, std::move(places), leadsOn);
}
PlaceSet after(const Edges& edges, PlaceSet places, const Test& leadsOn = isAny) {
  return reach(edges, &Edge::producer, &Edge::consumer, std::move(places), leadsOn);
}

PlaceSet endsOf(const Edges& edges, Place Edge::* end, const Test& test) {
  PlaceSet places;
  for (const Edge& edge : edges)
    if (test(edge)) places.insert(edge.*end);
  return places;
}

void settleCursors(Edges& edges, const std::vector<Place>& compared) {
  const PlaceSet cursors = before(edges, {compared.begin(), compared.end()}, [](const Edge& edge) {
    return (isLocal(edge.consumer) && (keepsAddress(edge) || edge.kind == Kind::difference)) ||
           (isCopy(edge) && isLocal(edge.producer) && edge.consumer.kind == Place::Kind::field);
  });
  for (Edge& edge : edges)
    if ((edge.kind == Kind::addition || isCopy(edge)) && edge.consumer.kind != Place::Kind::elements &&
        cursors.contains(edge.consumer))
      edge = {edge.consumer, edge.producer, isCopy(edge) ? Kind::copy : Kind::sum, edge.origin};
}

// An edge matters if it lies between places that other units see. Narrow numbers are everywhere and can only be parts
// of a mangled pointer, so theirs count only where this unit converts one, or shifts a whole word to or from them.
void dropDeadEnds(Edges& edges) {
  const auto isShift = [](const Edge& edge, Place word) { return edge.kind == Kind::shift && !word.isNarrow; };
  const PlaceSet consumed =
      before(edges, endsOf(edges, &Edge::producer, [](const Edge& edge) { return !isLocal(edge.consumer); }));
  const PlaceSet produced =
      after(edges, endsOf(edges, &Edge::consumer, [](const Edge& edge) { return !isLocal(edge.producer); }));
  std::erase_if(edges, [&](const Edge& edge) {
    return (isLocal(edge.consumer) && !consumed.contains(edge.consumer)) ||
           (isLocal(edge.producer) && !produced.contains(edge.producer));
  });
  const auto restores = [&](const Edge& edge) {
    return isConversion(edge) || edge.kind == Kind::added || isShift(edge, edge.consumer);
  };
  const auto exposes = [&](const Edge& edge) { return isFromExposure(edge) || isShift(edge, edge.producer); };
  const PlaceSet restored = before(edges, endsOf(edges, &Edge::producer, restores));
  const PlaceSet exposed = after(edges, endsOf(edges, &Edge::consumer, exposes));
  std::erase_if(edges, [&](const Edge& edge) {
    return (edge.consumer.isNarrow || edge.producer.isNarrow) && !restores(edge) && !exposes(edge) &&
           !restored.contains(edge.consumer) && !exposed.contains(edge.producer);
  });
}

// The fields, parameters and results that other units fill, and the local places that are only ever copies of them.
PlaceSet copiesOfShared(const Edges& edges) {
  const auto isLocalCopy = [](const Edge& edge) { return isCopy(edge) && isLocal(edge.consumer); };
  const PlaceSet computed = after(
      edges, endsOf(edges, &Edge::consumer, [](const Edge& edge) { return !isCopy(edge) && isLocal(edge.consumer); }),
      isLocalCopy);
  const auto isFromShared = [](const Edge& edge) {
    return edge.producer.kind == Place::Kind::field || edge.producer.kind == Place::Kind::shared;
  };
  return after(edges, endsOf(edges, &Edge::producer, isFromShared),
               [&](const Edge& edge) { return isLocalCopy(edge) && !computed.contains(edge.consumer); });
}

// A check costs time, so an operation keeps its own only if this unit shows that its operand may be an address: it
// comes from a pointer, or from where one is kept, or the result is worked on again and becomes a pointer. On any word
// from another unit, the first operation keeps its check too if it is a step, which is rare, or gives a call's result.
void settleChecks(Edges& edges, const std::vector<Place>& likelyAddresses) {
  const PlaceSet converted = endsOf(edges, &Edge::producer, isConversion);
  PlaceSet sources = before(edges, converted, isCopy);
  sources.merge(endsOf(edges, &Edge::producer, isFromExposure));
  sources.insert(likelyAddresses.begin(), likelyAddresses.end());
  const PlaceSet addresses = after(edges, std::move(sources), keepsAddress);

  PlaceSet restored, unknown;
  const PlaceSet converging = before(edges, endsOf(edges, &Edge::producer, [](const Edge& edge) {
                                       return isConversion(edge) || edge.kind == Kind::store;
                                     }));
  if (!converging.empty()) {
    restored = before(edges, endsOf(edges, &Edge::producer, [&](const Edge& edge) {
                        return !isCopy(edge) && converging.contains(edge.consumer);
                      }));
    unknown = after(edges, endsOf(edges, &Edge::producer, [](const Edge& edge) { return !isLocal(edge.producer); }),
                    keepsAddress);
  }

  const PlaceSet shared = copiesOfShared(edges);
  const PlaceSet returned =
      before(edges, endsOf(edges, &Edge::producer, [](const Edge& edge) { return edge.kind == Kind::defined; }),
             [](const Edge& edge) { return isCopy(edge) && isLocal(edge.producer); });

  Edges checks;
  for (Edge& edge : edges) {
    const bool isCheap = abi::Flow::isStep(edge.kind) || returned.contains(edge.consumer);
    const bool isWanted = edge.check && !edge.producer.isNarrow &&
                          (addresses.contains(edge.producer) || (isCheap && shared.contains(edge.producer)) ||
                           (restored.contains(edge.consumer) && unknown.contains(edge.producer)));
    // Rounding an address counts as a copy, but it too may lead out of the object.
    if (isWanted)
      checks.push_back(
          {edge.consumer, {edge.check, Place::Kind::exposure}, isCopy(edge) ? Kind::addition : edge.kind, edge.origin});
    if (!isWanted || isCopy(edge)) edge.check = 0;
  }
  edges.insert(edges.end(), checks.begin(), checks.end());
}

// These come late, so that they keep no dead end.
void addUntaggings(Edges& edges, const Edges& untaggings) {
  const PlaceSet used = endsOf(edges, &Edge::producer, isAny);
  std::ranges::copy_if(untaggings, std::back_inserter(edges),
                       [&](const Edge& fact) { return !isLocal(fact.producer) || used.contains(fact.producer); });
}

// Replaces a local place by the one other that it is a copy of, or that is a copy of it.
bool mergeCopies(Edges& edges, Place Edge::* merged, Place Edge::* other) {
  std::map<Place, const Edge*> only;
  for (const Edge& edge : edges)
    if (isLocal(edge.*merged))
      if (const auto [entry, isFirst] = only.emplace(edge.*merged, &edge); !isFirst) entry->second = nullptr;
  std::map<Place, Place> replacements;
  std::set<Place> targets;
  for (const auto [place, edge] : only) {
    if (!edge || edge->kind != Kind::copy || targets.contains(place) || replacements.contains(edge->*other)) continue;
    replacements[place] = edge->*other;
    targets.insert(edge->*other);
  }
  for (Edge& edge : edges)
    for (Place* place : {&edge.consumer, &edge.producer})
      if (const auto found = replacements.find(*place); found != replacements.end()) *place = found->second;
  return !replacements.empty();
}

void tidy(Edges& edges) {
  std::erase_if(edges, [](const Edge& edge) { return edge.kind == Kind::copy && edge.consumer == edge.producer; });
  std::ranges::sort(edges, {}, &Edge::identity);
  edges.erase(std::ranges::unique(edges, {}, &Edge::identity).begin(), edges.end());
}

template <class Item> struct Stack : std::vector<Item> {
  void push(Item item) { this->push_back(item); }
  Item pop() {
    const Item item = this->back();
    this->pop_back();
    return item;
  }
};

} // namespace

std::vector<abi::Flow> FlowGraph::summarise(std::vector<Origin>& origins) const {
  Edges edges = edges_;
  settleCursors(edges, compared_);
  dropDeadEnds(edges);
  settleChecks(edges, likelyAddresses_);
  addUntaggings(edges, untaggings_);
  tidy(edges);
  for (bool hasMerged = true; hasMerged;) {
    hasMerged = mergeCopies(edges, &Edge::consumer, &Edge::producer);
    tidy(edges);
    hasMerged = mergeCopies(edges, &Edge::producer, &Edge::consumer) || hasMerged;
    tidy(edges);
  }

  // Local places get keys that differ from those of other units, and yet do not depend on a file's path.
  constexpr abi::Key odd = 0x9e37'79b1;
  abi::Key salt = 0;
  for (const Edge& edge : edges) salt = (salt + edge.consumer.key) * odd + edge.producer.key;
  const auto keyOf = [&](Place place) {
    return isLocal(place) ? std::max<abi::Key>(salt + place.key * odd, 1) : place.key;
  };
  std::vector<abi::Flow> flows;
  flows.reserve(edges.size());
  for (const Edge& edge : edges) {
    flows.push_back({keyOf(edge.consumer), keyOf(edge.producer), edge.kind, storageOf(edge.producer), edge.check != 0});
    origins.push_back(edge.origin);
  }
  return flows;
}

FlowGraph::Fates FlowGraph::solve(std::vector<abi::Flow> flows) {
  abi::FlowSolver<Stack, Fates> solver;
  solver.flows.swap(flows);
  solver.solve([](const abi::Flow&, abi::Fate, abi::Fate) {});
  return std::move(solver.fates);
}

} // namespace gleaner::model
