// The heap snapshot, version 1: V8's .heapsnapshot format, which the runtime writes and the gleaner command reads.
//
//     {"snapshot": {"meta": {...}, "gleaner_format": 1, "node_count": N, "edge_count": E, ...},
//      "nodes": [type, name, id, self_size, edge_count, ...],
//      "edges": [type, name_or_index, to_node, ...],              each node's in turn; to_node is an offset in "nodes"
//      "strings": [...]}                                          what the names index
//
// Node 0 has an edge to each root, such as a variable or a stack. Roots have size 0, and the objects follow them. An
// edge with a field has that field's name, qualified if it belongs to a class inside the node. Others have an index.
#pragma once

#include <cstdint>
#include <string_view>

namespace gleaner::abi::snapshot {

inline constexpr unsigned version = 1;

inline constexpr std::size_t nodeFields = 5, edgeFields = 3;

// Positions in the lists below.
enum class NodeType : std::uint8_t { object = 3, synthetic = 9 };
enum class EdgeType : std::uint8_t { element = 1, property = 2, weak = 6 };

inline constexpr std::string_view meta =
    R"({"node_fields":["type","name","id","self_size","edge_count"],)"
    R"("node_types":[["hidden","array","string","object","code","closure","regexp","number","native","synthetic",)"
    R"("concatenated string","sliced string","symbol","bigint"],"string","number","number","number"],)"
    R"("edge_fields":["type","name_or_index","to_node"],)"
    R"("edge_types":[["context","element","property","internal","hidden","shortcut","weak"],)"
    R"("string_or_number","node"],)"
    R"("trace_function_info_fields":[],"trace_node_fields":[],"sample_fields":[],)"
    R"("location_fields":["object_index","script_id","line","column"]})";

// An edge's name ends in this, or is this, if the word may only look like a pointer.
inline constexpr std::string_view conservative = "(conservative)";

} // namespace gleaner::abi::snapshot
