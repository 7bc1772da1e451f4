// Streams a snapshot into a Graph, and checks it so that the queries can trust every index.
#include <rapidjson/error/en.h>
#include <rapidjson/filereadstream.h>
#include <rapidjson/reader.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <optional>
#include <unordered_map>

#include "failure.hpp"
#include "heap/graph.hpp"
#include "heap/progress.hpp"

namespace gleaner::command::heap {
namespace {

namespace format = abi::snapshot;

// NOLINTBEGIN(readability-identifier-naming, bugprone-derived-method-shadowing-base-method): RapidJSON's names.
class Reader : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Reader> {
public:
  Reader(const std::string& path, std::FILE* file, std::size_t fileSize)
      : path_(path), file_(file), fileSize_(fileSize), stream_(file, buffer_.data(), buffer_.size()) {}

  Graph read() {
    const rapidjson::ParseResult result = rapidjson::Reader().Parse(stream_, *this);
    if (std::ferror(file_)) refuse(std::string("cannot be read: ") + std::strerror(errno));
    if (!result && hasBegun_ && std::feof(file_) && stream_.Peek() == '\0')
      refuse("is truncated: it ends after " + std::to_string(stream_.Tell()) + " bytes");
    if (!version_) refuseForeign();
    if (!result)
      refuseDamaged("at byte " + std::to_string(result.Offset()) + ": " + rapidjson::GetParseError_En(result.Code()));
    check();
    joinEqualNames();
    return std::move(graph_);
  }

  bool StartObject() { return enter(); }
  bool StartArray() { return enter(); }
  bool EndObject(rapidjson::SizeType) { return leave(); }
  bool EndArray(rapidjson::SizeType) { return leave(); }

  bool Key(const char* text, rapidjson::SizeType length, bool) {
    key_.assign(text, length);
    if (depth_ != 1) return true;
    hasBegun_ = hasBegun_ || key_ == "snapshot";
    part_ = key_ == "nodes"     ? Part::nodes
            : key_ == "edges"   ? Part::edges
            : key_ == "strings" ? Part::names
                                : Part::other;
    if (!hasBegun_ || (part_ != Part::other && !version_)) refuseForeign();
    return true;
  }

  bool Uint(unsigned number) { return Uint64(number); }
  bool Uint64(std::uint64_t number) {
    if (part_ == Part::other) return addToHeader(number);
    row_[filled_++] = number;
    if (part_ == Part::nodes && filled_ == format::nodeFields) addNode();
    if (part_ == Part::edges && filled_ == format::edgeFields) addEdge();
    return part_ != Part::names;
  }

  bool String(const char* text, rapidjson::SizeType length, bool) {
    if (part_ != Part::names) return Default();
    // Names go to a terminal.
    std::ranges::replace_if(
        graph_.names.emplace_back(text, length), [](unsigned char byte) { return byte < ' '; }, '?');
    return true;
  }

  bool Default() { return part_ == Part::other; }

private:
  enum class Part : std::uint8_t { other, nodes, edges, names };

  static constexpr int deepest = 8;

  bool enter() { return ++depth_ <= deepest; }
  bool leave() {
    --depth_;
    return filled_ == 0;
  }

  bool addToHeader(std::uint64_t number) {
    // Each row takes at least 6 bytes, so a false count cannot take much memory.
    const std::size_t plausible = std::min<std::size_t>(number, fileSize_ / 6);
    if (key_ == "gleaner_format") {
      if (number != format::version)
        refuse("has format " + std::to_string(number) + ", which needs a later Gleaner than this one");
      version_ = number;
    } else if (key_ == "node_count") {
      nodeCount_ = narrow(number);
      graph_.nodes.reserve(plausible);
    } else if (key_ == "edge_count") {
      edgeCount_ = narrow(number);
      graph_.edges.reserve(plausible);
    }
    return true;
  }

  void addNode() {
    const auto [type, name, id, size, edges] = row_;
    graph_.nodes.push_back({narrow(name, Graph::mostNames), narrow(promisedEdges_), size});
    promisedEdges_ += narrow(edges);
    endRow();
  }

  void addEdge() {
    const auto type = static_cast<format::EdgeType>(narrow(row_[0], 8));
    if (row_[2] % format::nodeFields != 0) refuseDamaged("an edge leads into the middle of a node");
    const Index name = type == format::EdgeType::element ? 0 : narrow(row_[1], Graph::mostNames);
    graph_.edges.push_back({narrow(row_[2] / format::nodeFields), name, type});
    endRow();
  }

  void endRow() {
    filled_ = 0;
    progress_.update(stream_.Tell(), fileSize_);
  }

  Index narrow(std::uint64_t number, std::uint64_t bound = UINT32_MAX) const {
    if (number >= bound) refuseDamaged("the number " + std::to_string(number) + " is past the limit for its place");
    return static_cast<Index>(number);
  }

  void check() const {
    if (nodeCount_ == 0 || graph_.nodes.size() != nodeCount_ || graph_.edges.size() != edgeCount_ ||
        promisedEdges_ != edgeCount_)
      refuseDamaged("it does not have as many nodes and edges as it says");
    const auto lacksName = [&](const auto& item) { return item.name >= graph_.names.size(); };
    if (std::ranges::any_of(graph_.nodes, lacksName) || std::ranges::any_of(graph_.edges, lacksName))
      refuseDamaged("a name is missing");
    if (std::ranges::any_of(graph_.edges, [&](Edge edge) { return edge.target >= nodeCount_; }))
      refuseDamaged("an edge leads to no node");
  }

  // A type has a string for each way in which it is allocated.
  void joinEqualNames() {
    std::unordered_map<std::string_view, Index> firstWith;
    std::vector<Index> first;
    first.reserve(graph_.names.size());
    for (const std::string& name : graph_.names) first.push_back(firstWith.emplace(name, first.size()).first->second);
    for (Node& node : graph_.nodes) node.name = first[node.name];
    for (Edge& edge : graph_.edges) edge.name = first[edge.name];
  }

  [[noreturn]] void refuse(const std::string& predicate) const { throw Failure("'" + path_ + "' " + predicate); }
  [[noreturn]] void refuseDamaged(const std::string& cause) const { refuse("is damaged: " + cause); }
  [[noreturn]] void refuseForeign() const {
    refuse(stream_.Tell() == 0 && stream_.Peek() == '\0' ? "is empty" : "is not a heap snapshot from Gleaner");
  }

  const std::string& path_;
  std::FILE* file_;
  std::size_t fileSize_; // 0 for a pipe.
  std::array<char, 1 << 16> buffer_{};
  rapidjson::FileReadStream stream_;
  Progress progress_{"Reading"};

  int depth_ = 0;
  std::string key_;
  Part part_ = Part::other;
  bool hasBegun_ = false;
  std::optional<std::uint64_t> version_;
  std::uint64_t nodeCount_ = 0, edgeCount_ = 0, promisedEdges_ = 0;
  std::array<std::uint64_t, format::nodeFields> row_{};
  std::size_t filled_ = 0;
  Graph graph_;
};
// NOLINTEND(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)

} // namespace

Graph readGraph(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0)
    throw Failure("cannot open '" + path + "': " + std::strerror(errno));
  return Reader(path, file.get(), status.st_size).read();
}

} // namespace gleaner::command::heap
