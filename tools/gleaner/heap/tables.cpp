// `top` and `diff`: a row for each type.
#include <algorithm>
#include <cstdio>
#include <map>
#include <tuple>

#include "heap/commands.hpp"
#include "heap/retention.hpp"

namespace gleaner::command::heap {
namespace {

struct Tally {
  long count = 0, bytes = 0;

  void add(Tally other, int sign = 1) {
    count += sign * other.count;
    bytes += sign * other.bytes;
  }
};

struct Row {
  std::string type;
  Tally tally;
  long third; // What the last column of numbers shows.
};

std::vector<Tally> tallyByName(const Graph& graph) {
  std::vector<Tally> tallies(graph.names.size());
  for (const Node& node : graph.nodes)
    if (node.size > 0) tallies[node.name].add({1, static_cast<long>(node.size)});
  return tallies;
}

enum class Signs : bool { hidden, shown };

void printRow(const Row& row, Signs signs) {
  if (signs == Signs::shown)
    std::printf("%+12ld %+14ld", row.tally.count, row.tally.bytes);
  else
    std::printf("%12ld %14ld", row.tally.count, row.tally.bytes);
  std::printf(" %14ld  %s\n", row.third, row.type.c_str());
}

void printTable(const char* thirdTitle, const std::vector<Row>& rows, const Row& total, int mostRows, Signs signs) {
  std::printf("%12s %14s %14s  type\n", "count", "size", thirdTitle);
  const std::size_t shown = mostRows == 0 ? rows.size() : std::min<std::size_t>(mostRows, rows.size());
  for (const Row& row : std::span(rows).first(shown)) printRow(row, signs);
  if (shown < rows.size()) std::printf("%44s(%zu more: --rows 0 shows all)\n", "", rows.size() - shown);
  printRow(total, signs);
}

} // namespace

void showTop(const Query& query) {
  const Graph graph = readGraph(query.path);
  const std::vector<Tally> tallies = tallyByName(graph);
  const std::vector<std::uint64_t> retained = retainedByName(graph);
  std::vector<Row> rows;
  Tally total;
  for (std::size_t name = 0; name < tallies.size(); ++name) {
    if (tallies[name].count > 0) rows.push_back({graph.names[name], tallies[name], static_cast<long>(retained[name])});
    total.add(tallies[name]);
  }
  std::ranges::sort(rows, {}, [](const Row& row) { return std::tuple(-row.third, -row.tally.bytes, row.type); });
  printTable("retained", rows, {"(all)", total, total.bytes}, query.rows, Signs::hidden);
}

void showDiff(const Query& query) {
  std::map<std::string, Row> byType;
  Row total{"(all)", {}, 0};
  for (const int sign : {-1, 1}) {
    const Graph graph = readGraph(sign < 0 ? query.oldPath : query.path);
    const std::vector<Tally> tallies = tallyByName(graph);
    for (std::size_t name = 0; name < tallies.size(); ++name)
      for (Row* row : {&byType.try_emplace(graph.names[name], Row{graph.names[name], {}, 0}).first->second, &total}) {
        row->tally.add(tallies[name], sign);
        if (sign > 0) row->third += tallies[name].bytes;
      }
  }
  std::vector<Row> rows;
  for (const auto& [type, row] : byType)
    if (row.tally.count != 0 || row.tally.bytes != 0) rows.push_back(row);
  std::ranges::sort(rows, {}, [](const Row& row) { return std::tuple(-row.tally.bytes, row.type); });
  printTable("size now", rows, total, query.rows, Signs::shown);
}

} // namespace gleaner::command::heap
