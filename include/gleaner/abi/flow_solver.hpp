// Follows flows until each place has its fate. A program may load one library after another, so more flows cost time
// only for what they change. Those never take back what is known, which errs on the side of keeping objects.
#pragma once

#include <bit>

#include "flows.hpp"

namespace gleaner::abi {

// A Vector has push and pop. A Map gives an empty fate for a place that it lacks.
template <template <class> class Vector, class Map> class FlowSolver {
public:
  Vector<Flow> flows; // It may only grow.
  Map fates;

  // Calls visit(flow, later, own) for each flow that is new, or has news at either end.
  template <class Visit> void solve(Visit visit) {
    if (flows.size() > 2 * byProducer_.newest.size()) startAfresh();
    forEachNew([&](const Flow& flow) {
      byProducer_.add(flow.producer);
      byConsumer_.add(consumerOf(flow));
    });

    spread(byProducer_, [&](const Flow& flow) {
      if (flow.kind == Flow::Kind::defined) fates[flow.producer].sources |= Fate::compiled;
      if (!flow.isFact()) learn(flow.consumer, {0, flow.pass(known(flow.producer).sources)});
    });
    // What is kept has to be settled before the rest, which it may overrule.
    for (const unsigned wanted : {unsigned{Fate::kept}, ~0U})
      spread(byConsumer_, [&](const Flow& flow) {
        const Fate later = known(consumerOf(flow));
        if (later == Fate{} && !flow.isFact()) return;
        const Fate fate = flow.inherit(later, known(flow.producer));
        learn(flow.producer, {fate.bits & wanted, 0, fate.view});
      });

    forEachAffected([&](const Flow& flow) { visit(flow, known(consumerOf(flow)), known(flow.producer)); });
    solvedCount_ = flows.size();
    changed_.clear();
  }

private:
  static Key consumerOf(const Flow& flow) { return flow.isFact() ? 0 : flow.consumer; }

  // The flows by the place at one of their ends, in buckets. They count from 1.
  struct Index {
    bool isByProducer;
    Vector<std::uint32_t> newest{}, before{};

    std::uint32_t& bucketOf(Key place) { return newest[place & (newest.size() - 1)]; }
    void add(Key place) {
      before.push(bucketOf(place));
      if (place) bucketOf(place) = static_cast<std::uint32_t>(before.size());
    }
  };

  // This happens each time that their number has doubled, which also drops verdicts that no longer hold.
  void startAfresh() {
    for (Index* index : {&byProducer_, &byConsumer_}) {
      index->newest.clear();
      index->newest.resize(std::bit_floor(flows.size()));
      index->before.clear();
    }
    fates.clear();
    solvedCount_ = 0;
  }

  Fate known(Key place) const { return place ? fates.get(place) : Fate{}; }

  void learn(Key place, Fate news) {
    if (news == Fate{}) return;
    if (const Fate old = known(place); (old | news) != old) {
      fates[place] = old | news;
      pending_.push(place);
      if (solvedCount_ > 0) changed_.push(place);
    }
  }

  template <class Visit> void forEachAt(Index& index, Key place, Visit visit) {
    for (std::uint32_t next = index.bucketOf(place); next != 0; next = index.before[next - 1])
      if (const Flow& flow = flows[next - 1]; (index.isByProducer ? flow.producer : consumerOf(flow)) == place)
        visit(flow);
  }

  template <class Visit> void forEachNew(Visit visit) {
    for (std::size_t next = solvedCount_; next < flows.size(); ++next) visit(flows[next]);
  }

  template <class Visit> void forEachAffected(Visit visit) {
    for (std::size_t next = 0, count = changed_.size(); next < count; ++next)
      for (Index* index : {&byProducer_, &byConsumer_}) forEachAt(*index, changed_[next], visit);
    forEachNew(visit);
  }

  // Follows each such flow once, and any flow whenever there is news of the place at its near end.
  template <class Follow> void spread(Index& byNearEnd, Follow follow) {
    forEachAffected(follow);
    while (!pending_.empty()) forEachAt(byNearEnd, pending_.pop(), follow);
  }

  Index byProducer_{true}, byConsumer_{false};
  Vector<Key> pending_, changed_;
  std::size_t solvedCount_ = 0;
};

} // namespace gleaner::abi
