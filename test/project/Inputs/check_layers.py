"""Lists every include that points from a folder to one above it, or from a folder to code that it must not see."""

import re
import sys
from pathlib import Path

RUNTIME = ["base", "platform", "heap", "roots", "lifetimes", "collector", "inspect", "api", "interpose", "boehm"]
PLUGIN = ["model", "analysis", "checks", "emit"]
COMPILER = ["clang", "llvm"]

FORBIDDEN = {
    **{f"runtime/{layer}": RUNTIME[index + 1:] + PLUGIN + COMPILER for index, layer in enumerate(RUNTIME)},
    **{f"plugin/{layer}": PLUGIN[index + 1:] + RUNTIME for index, layer in enumerate(PLUGIN)},
    "plugin/model": PLUGIN[1:] + RUNTIME + COMPILER,
    "include": RUNTIME + PLUGIN + COMPILER,
}

root = Path(sys.argv[1])
faults = [
    f"{file.relative_to(root)} includes {included}"
    for folder, forbidden in FORBIDDEN.items()
    for file in (root / folder).rglob("*.[ch]*")
    for included in re.findall(r'#include ["<](.*)[">]', file.read_text())
    if included.split("/")[0] in forbidden
]
print("\n".join(faults))
sys.exit(bool(faults))
