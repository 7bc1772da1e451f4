#include "model/flow_graph.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

namespace gleaner::model {
namespace {

using Edge = FlowGraph::Edge;
using Kind = FlowGraph::Kind;
using Edges = std::vector<Edge>;

bool isLocal(Place place) { return place.kind == Place::Kind::local; }

abi::Flow::Storage storageOf(Place place) {
  using Storage = abi::Flow::Storage;
  if (place.kind == Place::Kind::field) return Storage::field;
  return place.kind == Place::Kind::elements ? Storage::elements : Storage::none;
}

// The edges that lead on from those that `isStart` accepts, by way of their `far` ends.
std::vector<bool> reach(const Edges& edges, Place Edge::* near, Place Edge::* far, bool (*isStart)(const Edge&)) {
  std::vector<std::pair<Place, std::size_t>> byNear;
  std::vector<std::size_t> pending;
  std::vector<bool> reached(edges.size());
  for (std::size_t index = 0; index < edges.size(); ++index) {
    reached[index] = isStart(edges[index]);
    if (reached[index])
      pending.push_back(index);
    else
      byNear.emplace_back(edges[index].*near, index);
  }
  std::ranges::sort(byNear);
  while (!pending.empty()) {
    const Place place = edges[pending.back()].*far;
    pending.pop_back();
    for (const auto& next : std::ranges::equal_range(byNear, place, {}, &std::pair<Place, std::size_t>::first)) {
      if (!place || reached[next.second]) break;
      reached[next.second] = true;
      pending.push_back(next.second);
    }
  }
  return reached;
}

// An edge matters if it lies between places that other units see. Narrow numbers are everywhere and can only be parts
// of a mangled pointer, so theirs count only where this unit mangles or restores one.
Edges withoutDeadEnds(const Edges& edges) {
  const auto backwards = [&](bool (*isStart)(const Edge&)) {
    return reach(edges, &Edge::consumer, &Edge::producer, isStart);
  };
  const auto forwards = [&](bool (*isStart)(const Edge&)) {
    return reach(edges, &Edge::producer, &Edge::consumer, isStart);
  };
  const auto isConsumed = backwards([](const Edge& edge) { return !isLocal(edge.consumer); });
  const auto isProduced = forwards([](const Edge& edge) { return !isLocal(edge.producer); });
  const auto isRestored =
      backwards([](const Edge& edge) { return edge.kind == Kind::converted || edge.kind == Kind::added; });
  const auto isExposed = forwards([](const Edge& edge) { return edge.producer.kind == Place::Kind::exposure; });
  Edges kept;
  for (std::size_t index = 0; index < edges.size(); ++index) {
    const bool isNarrow = edges[index].consumer.isNarrow || edges[index].producer.isNarrow;
    if (isConsumed[index] && isProduced[index] && (!isNarrow || isRestored[index] || isExposed[index]))
      kept.push_back(edges[index]);
  }
  return kept;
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

} // namespace

std::vector<abi::Flow> FlowGraph::summarise(std::vector<Origin>& origins) const {
  Edges edges = withoutDeadEnds(edges_);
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
    flows.push_back({keyOf(edge.consumer), keyOf(edge.producer), edge.kind, storageOf(edge.producer)});
    origins.push_back(edge.origin);
  }
  return flows;
}

FlowGraph::Fates FlowGraph::solve(std::vector<abi::Flow> flows) {
  struct Stack : std::vector<abi::Key> {
    void push(abi::Key key) { push_back(key); }
    abi::Key pop() {
      const abi::Key key = back();
      pop_back();
      return key;
    }
  } pending;
  Fates fates;
  abi::solveFlows(flows, fates, pending);
  return fates;
}

} // namespace gleaner::model
