"""Checks a snapshot as strict JSON, and by the description of its fields that it carries for DevTools."""

import json
import sys

with open(sys.argv[1], encoding="utf-8") as file:
    data = json.load(file)
header, strings = data["snapshot"], data["strings"]


def rows(kind):
    fields, numbers = header["meta"][f"{kind}_fields"], data[f"{kind}s"]
    assert len(numbers) == header[f"{kind}_count"] * len(fields)
    for first in range(0, len(numbers), len(fields)):
        row = dict(zip(fields, numbers[first:first + len(fields)]))
        yield row | {"type": header["meta"][f"{kind}_types"][0][row["type"]]}


nodes, edges = list(rows("node")), list(rows("edge"))
assert list(data)[:3] == ["snapshot", "nodes", "edges"] and list(data)[-1] == "strings"
assert [node["type"] for node in nodes] == ["synthetic"] + ["object"] * (len(nodes) - 1)
assert len({node["id"] for node in nodes}) == len(nodes)
assert all(strings[node["name"]] for node in nodes[1:])
assert sum(node["edge_count"] for node in nodes) == len(edges)
assert all(edge["type"] == "element" or strings[edge["name_or_index"]] for edge in edges)
width = len(header["meta"]["node_fields"])
assert {edge["to_node"] for edge in edges} == set(range(width, len(nodes) * width, width))
