// Writes the heap in V8's .heapsnapshot format. include/gleaner/abi/snapshot.hpp has the layout.
#pragma once

#include "inspect/live_graph.hpp"

namespace gleaner::inspect {

class Snapshot {
public:
  Snapshot(const heap::Heap& heap, lifetimes::Lifetimes& lifetimes) : heap_(heap), lifetimes_(lifetimes) {}

  platform::ReplacedFile file;

  // In this order: before a pause, at the end of a full collection's, and after it.
  void loadSymbols() { symbols_.load(); }
  void writeGraph(collector::ForEachRoot forEachRoot);
  void writeNames();

private:
  void writeNodes(const LiveGraph& graph);
  void writeEdges(const LiveGraph& graph);
  void writeRow(std::initializer_list<std::size_t> numbers);
  void beginArray(std::string_view opening);
  Strings::Id nameOf(const heap::Cell& cell);
  Strings::Id nameOf(Labels::Id label);

  const heap::Heap& heap_;
  lifetimes::Lifetimes& lifetimes_;
  platform::Scratch<platform::Symbols> symbols_;
  platform::Scratch<Labels> labels_;
  Strings strings_;
  platform::Scratch<platform::AddressMap<Strings::Id>> objectNames_, labelNames_; // 0 until they are added.
  std::size_t rows_ = 0;                                                          // In the array being written.
  std::size_t promisedEdges_ = 0;                                                 // By the nodes.
};

} // namespace gleaner::inspect
