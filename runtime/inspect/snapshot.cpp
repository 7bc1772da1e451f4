#include "inspect/snapshot.hpp"

#include <cerrno>
#include <charconv>

#include "gleaner/abi/snapshot.hpp"

namespace gleaner::inspect {
namespace {

namespace format = abi::snapshot;
using Kind = LiveGraph::Edge::Kind;

template <class Type> constexpr std::size_t number(Type type) { return static_cast<std::size_t>(type); }

constexpr std::size_t object = number(format::NodeType::object), element = number(format::EdgeType::element),
                      property = number(format::EdgeType::property);

} // namespace

void Snapshot::writeGraph(collector::ForEachRoot forEachRoot) {
  strings_.add({""});
  LiveGraph graph(heap_, strings_);
  graph.build(forEachRoot, symbols_, lifetimes_.callbacks);
  const std::size_t edgeCount = graph.roots().size() + graph.edgeCount();

  file.write(R"({"snapshot":{"meta":)");
  file.write(format::meta);
  for (const auto [key, value] : {std::pair<const char*, std::size_t>{R"(,"gleaner_format":)", format::version},
                                  {R"(,"node_count":)", 1 + graph.roots().size() + graph.cellCount()},
                                  {R"(,"edge_count":)", edgeCount},
                                  {R"(,"trace_function_count":)", 0}}) {
    beginArray(key);
    writeRow({value});
  }
  beginArray("},\n\"nodes\":[");
  writeNodes(graph);
  beginArray("],\n\"edges\":[");
  writeEdges(graph);
  // The kernel may be reading from a device into the heap.
  if (rows_ != edgeCount || promisedEdges_ != edgeCount) file.fail(EAGAIN, "the heap changed while it was written");
}

void Snapshot::writeNames() {
  file.write("],\n\"trace_function_infos\":[],\"trace_tree\":[],\"samples\":[],\"locations\":[],\n\"strings\":[");
  strings_.write(file);
  file.write("]}\n");
}

// An object has the same id in each snapshot of a process, which DevTools needs to compare them.
void Snapshot::writeNodes(const LiveGraph& graph) {
  const auto writeNode = [&](std::size_t type, Strings::Id name, std::size_t id, std::size_t size, std::size_t edges) {
    writeRow({type, name, id, size, edges});
    promisedEdges_ += edges;
  };
  writeNode(number(format::NodeType::synthetic), 0, 1, 0, graph.roots().size());
  for (const LiveGraph::Root& root : graph.roots()) writeNode(object, root.name, 2 * rows_, 0, root.targetCount);
  graph.cells().forEach([&](const heap::Cell& cell) {
    std::size_t edges = 0;
    graph.forEachEdgeOf(cell, [&](const LiveGraph::Edge&) { ++edges; });
    writeNode(object, nameOf(cell), (cell.begin - heap_.space.base()) / heap::granule * 2 + 1, cell.size, edges);
  });
}

void Snapshot::writeEdges(const LiveGraph& graph) {
  const Strings::Id conservative = strings_.add({format::conservative}), traced = strings_.add({"(traced)"}),
                    value = strings_.add({"value"}), target = strings_.add({"target"});
  const auto writeEdge = [&](std::size_t type, std::size_t name, Address cell) {
    writeRow({type, name, (1 + graph.roots().size() + graph.cells().indexOf(cell)) * format::nodeFields});
  };
  for (std::size_t root = 1; root <= graph.roots().size(); ++root) writeRow({element, root, root * format::nodeFields});
  for (const LiveGraph::Root& root : graph.roots())
    for (std::size_t index = 0; const Address cell : graph.targetsOf(root))
      root.isConservative ? writeEdge(property, conservative, cell) : writeEdge(element, index++, cell);

  const auto writeEdgeOf = [&](const heap::Type& type, const LiveGraph::Edge& edge) {
    if (edge.kind == Kind::weakTarget)
      writeEdge(number(format::EdgeType::weak), target, edge.target);
    else if (edge.kind != Kind::word)
      writeEdge(property, edge.kind == Kind::traced ? traced : value, edge.target);
    else if (const Labels::Id label = labels_.at(type, edge.offset); !labels_[label].field.name.empty())
      writeEdge(property, nameOf(label), edge.target);
    else if (labels_[label].isConservative)
      writeEdge(property, conservative, edge.target);
    else
      writeEdge(element, (edge.offset - type.cookie) / type.elementSize, edge.target);
  };
  graph.cells().forEach([&](const heap::Cell& cell) {
    graph.forEachEdgeOf(cell,
                        [&, &type = heap_.typeOf(cell)](const LiveGraph::Edge& edge) { writeEdgeOf(type, edge); });
  });
}

void Snapshot::beginArray(std::string_view opening) {
  file.write(opening);
  rows_ = 0;
}

void Snapshot::writeRow(std::initializer_list<std::size_t> numbers) {
  constexpr std::size_t mostDigits = 20;
  file.writeInPlace(numbers.size() * (mostDigits + 1) + 1, [&](char* next) {
    if (rows_++ > 0) *next++ = ',';
    for (const std::size_t number : numbers) {
      next = std::to_chars(next, next + mostDigits, number).ptr;
      *next++ = ',';
    }
    next[-1] = '\n';
    return next;
  });
}

Strings::Id Snapshot::nameOf(const heap::Cell& cell) {
  const heap::Type& type = heap_.typeOf(cell);
  const bool isMany = isArray(type, cell.size), isFreed = heap_.space.stateOf(cell) == heap::CellState::freed;
  Strings::Id& id = objectNames_[addressOf(&type) + (isMany ? 1 : 0) + (isFreed ? 2 : 0)];
  if (id == 0) {
    const ObjectName name = inspect::nameOf(type, isMany);
    id = strings_.add({name.type, name.suffix, isFreed && type.id != heap::Types::discarded ? " (freed)" : ""});
  }
  return id;
}

Strings::Id Snapshot::nameOf(Labels::Id label) {
  Strings::Id& id = labelNames_[label + 1];
  if (id == 0) {
    const auto& [field, type, isConservative] = labels_[label];
    const bool isInner = field.owner != heap_.types[type].name();
    id = strings_.add({isInner ? field.owner : "", isInner ? "::" : "", field.name, isConservative ? " " : "",
                       isConservative ? format::conservative : ""});
  }
  return id;
}

} // namespace gleaner::inspect
