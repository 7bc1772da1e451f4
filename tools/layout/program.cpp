#include "program.hpp"

#include <algorithm>
#include <deque>

#include "heap/program_flows.hpp"
#include "model/flow_graph.hpp"

namespace gleaner::layout {
namespace {

using abi::Fate;
using abi::Flow;
using abi::StepKind;

// The runtime's own code says which numbers are scanned. This adds the line that is to blame.
class Widening {
public:
  explicit Widening(const std::vector<Unit>& units) {
    std::vector<Flow> flows;
    for (const Unit& unit : units)
      for (std::size_t index = 0; index < unit.flows.size(); ++index) {
        flows.push_back(unit.flows[index]);
        byProducer_.emplace(abi::Key{flows.back().producer}, Use{flows.back(), unit.origins[index]});
      }
    runtime_.add(flows);
    runtime_.solve();
    fates_ = model::FlowGraph::solve(std::move(flows));
  }

  bool isWidened(abi::Key key) const { return runtime_.isWidened(key); }
  bool isKept(abi::Key key) { return fates_[key].has(Fate::kept); }

  Verdict explain(abi::Key widened, const std::string& reason) {
    const abi::Key key = isKept(widened) ? widened : everyPlace;
    const auto [cause, isNew] = causes_.try_emplace(key);
    if (isNew) cause->second = key == everyPlace ? unknownCall() : conversionOf(key);
    constexpr const char* ofEveryPlace = "every number is scanned, as a pointer is made from the result of a function "
                                         "that was not compiled with the plugin";
    return {Kind::conservative, key == everyPlace ? ofEveryPlace : reason, cause->second};
  }

private:
  struct Use {
    Flow flow;
    Location origin;
  };

  static constexpr abi::Key everyPlace = 0;

  Fate partOfFate(abi::Key place, bool withKept, bool withView) {
    Fate fate = fates_[place];
    fate.bits &= withKept ? Fate::kept : 0;
    if (!withView) fate.view = 0;
    return fate;
  }

  // The nearest flow that needs nothing more to have the place kept. On the way there, what matters of a place is
  // either that it is kept or that it has a view.
  Location conversionOf(abi::Key start) {
    std::deque<std::pair<abi::Key, bool>> pending{{start, false}};
    for (std::set<std::pair<abi::Key, bool>> seen; !pending.empty(); pending.pop_front()) {
      if (!seen.insert(pending.front()).second) continue;
      const auto [place, needsView] = pending.front();
      for (auto [use, end] = byProducer_.equal_range(place); use != end; ++use) {
        const Flow& flow = use->second.flow;
        const abi::Key consumer = flow.consumer;
        const auto suffices = [&](bool withKept, bool withView) {
          const Fate fate = flow.inherit(partOfFate(consumer, withKept, withView));
          return needsView ? fate.view != 0 : fate.has(Fate::kept);
        };
        if (suffices(false, false)) return use->second.origin;
        if (suffices(true, false)) pending.emplace_back(consumer, false);
        if (suffices(false, true)) pending.emplace_back(consumer, true);
      }
    }
    return {};
  }

  Location unknownCall() {
    const auto defines = [](const auto& entry) { return entry.second.flow.kind == Flow::Kind::defined; };
    for (const auto& [key, use] : byProducer_)
      if (use.flow.kind == Flow::Kind::imported && isKept(key) &&
          std::none_of(byProducer_.lower_bound(key), byProducer_.upper_bound(key), defines))
        return use.origin;
    return {};
  }

  heap::ProgramFlows runtime_;
  model::FlowGraph::Fates fates_;
  std::multimap<abi::Key, Use> byProducer_;
  std::map<abi::Key, Location> causes_;
};

Verdict verdictOf(const Field& field, const std::vector<abi::Slot>& slots, AllocatedType& type, Widening& widening) {
  std::uint64_t pointerBytes = 0;
  bool isAmbiguous = false, isTraced = false;
  // A type that is reused has its fields widened too, and is the better explanation.
  const auto merit = [&](const abi::Slot& slot) { return std::pair(widening.isKept(slot.key), slot.size); };
  const abi::Slot* widened = nullptr;
  for (const abi::Slot& slot : slots) {
    if (slot.offset >= field.offset + field.size || field.offset >= slot.offset + slot.size) continue;
    if (slot.kind == StepKind::pointer)
      pointerBytes += slot.size;
    else if (slot.isAlwaysScanned())
      isAmbiguous = true;
    else if (slot.kind == StepKind::traced)
      isTraced = true;
    else if (widening.isWidened(slot.key) && (!widened || merit(slot) > merit(*widened)))
      widened = &slot;
  }
  if (pointerBytes >= field.size) return {Kind::pointer, {}, {}};
  if (isAmbiguous) return {Kind::conservative, field.whyAmbiguous, {}};
  if (widened) return widening.explain(widened->key, type.whyWidened[widened->key]);
  if (pointerBytes > 0) return {Kind::pointer, "it is a structure with pointers in it", {}};
  return {Kind::number, isTraced ? "a [[gc::trace]] function may report it" : field.whySkipped, {}};
}

// Sorts by offset, and makes one of neighbours that differ in nothing else, as the insides of a library's type do.
std::vector<Field> joined(const std::vector<Field>& fields) {
  std::multimap<std::uint64_t, const Field*> byOffset;
  for (const Field& field : fields) byOffset.emplace(field.offset, &field);
  std::vector<Field> result;
  for (const auto [offset, field] : byOffset)
    if (!result.empty() && result.back().name == field->name && result.back().type == field->type &&
        result.back().verdict == field->verdict)
      result.back().size = std::max(result.back().size, offset + field->size - result.back().offset);
    else
      result.push_back(*field);
  return result;
}

void judge(AllocatedType& type, Widening& widening) {
  std::vector<abi::Slot> slots;
  if (const auto descriptor = abi::Descriptor::parse(type.descriptor))
    descriptor->forEachSlot(1, [&](const abi::Slot& slot) { slots.push_back(slot); });
  for (Field& field : type.fields) field.verdict = verdictOf(field, slots, type, widening);
  type.fields = joined(type.fields);
}

} // namespace

std::vector<AllocatedType> judge(std::vector<Unit> units) {
  std::map<std::pair<std::string, std::string>, AllocatedType> distinct;
  for (Unit& unit : units)
    for (AllocatedType& type : unit.types)
      distinct.try_emplace({type.name, type.descriptor}, type).first->second.sites.merge(type.sites);
  Widening widening(units);
  std::vector<AllocatedType> types;
  for (auto& [identity, type] : distinct) {
    judge(type, widening);
    types.push_back(std::move(type));
  }
  return types;
}

} // namespace gleaner::layout
