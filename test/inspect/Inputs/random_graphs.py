"""Checks `gleaner heap` on seeded random graphs, against answers from the definitions. Usage: GLEANER SCRATCH_FILE"""

import json
import random
import subprocess
import sys

GLEANER, PATH = sys.argv[1:]
PROPERTY, WEAK = 2, 6
NAMES = ["", "root", "field", "A", "B", "C", "A"]


def distances(edges, without=None):
    found = {0: 0}
    queue = [0]
    for node in queue:
        for kind, target in edges[node]:
            if kind != WEAK and target not in found and target != without:
                found[target] = found[node] + 1
                queue.append(target)
    return found


def ask(*arguments):
    return subprocess.run([GLEANER, "heap", *arguments], capture_output=True, text=True, check=True).stdout.splitlines()


for seed in range(150):
    pick = random.Random(seed)
    count = pick.randint(3, 60)
    names = [0, 1] + [pick.randint(3, 6) for _ in range(count - 2)]
    sizes = [0, 0] + [pick.randint(1, 1000) for _ in range(count - 2)]
    edges = [[(PROPERTY, 1)]] + [[] for _ in range(count - 1)]
    for node in range(2, count):
        edges[pick.randint(max(1, node - 4), node - 1)].append((PROPERTY, node))
    for _ in range(pick.randint(0, count)):
        edges[pick.randrange(1, count)].insert(0, (pick.choice([PROPERTY] * 3 + [WEAK]), pick.randrange(2, count)))
    with open(PATH, "w", encoding="utf-8", newline="\r\n") as file:
        json.dump({
            "snapshot": {"gleaner_format": 1, "node_count": count, "edge_count": sum(map(len, edges))},
            "nodes": [item for node, out in enumerate(edges) for item in (3, names[node], node, sizes[node], len(out))],
            "edges": [value for out in edges for kind, target in out for value in (kind, 2, target * 5)],
            "strings": NAMES}, file, indent=1)

    rows = {row.split()[3]: [int(number) for number in row.split()[:3]] for row in ask("top", PATH)[1:]}
    reached = distances(edges)
    for name in {NAMES[index] for index in names[2:]}:
        members = [node for node in range(count) if NAMES[names[node]] == name]
        lost = set().union(*(reached.keys() - distances(edges, member).keys() for member in members))
        expected = [len(members), sum(sizes[node] for node in members), sum(sizes[node] for node in lost)]
        assert rows[name] == expected, (seed, name, rows[name], expected)
    steps = ask("why", PATH, name)[0].split(" -> ")[:-1]
    length = sum(int(step.split("(")[1].split()[0]) if "(" in step else 1 for step in steps)
    assert length + 1 == min(reached[member] for member in members), (seed, steps)
