"""Checks docs/diagnostics.md against the plugin. Usage: check_diagnostics.py ROOT BUILD"""

import re
import subprocess
import sys
from pathlib import Path

root, build = map(Path, sys.argv[1:])
LITERALS = r'((?:"[^"]*"\s*)+)'


def compile_example(code):
    first = re.match(r"// (.*)", code)
    command = (first[1] if first else "gleaner-c++").replace("gleaner-c++", f"{build}/bin/gleaner-c++")
    command = command.replace("gcplugin.so", f"{build}/lib/gcplugin.so")
    return subprocess.run([*command.split(), "-fsyntax-only", "-xc++", "-"], input=code, text=True,
                          capture_output=True, check=False).stderr


def formats():
    table = (root / "plugin/checks/messages.hpp").read_text()
    found = re.findall(r"inline constexpr (?:Message \w+\{\s*\w+,|const char\* \w+ =)\s*" + LITERALS, table)
    assert len(found) == len(re.findall(r"inline constexpr (?!auto)", table)), "a message was not recognised"
    [host] = re.findall(r"fprintf\(stderr,\s*" + LITERALS, (root / "plugin/host_check.cpp").read_text())
    return ["".join(re.findall(r'"([^"]*)"', literals)) for literals in [*found, host]]


def as_pattern(text):
    return ".*".join(map(re.escape, re.split(r"%select\{.*?\}\d|%\w|\\n", text)))


shown = []
for section in (root / "docs/diagnostics.md").read_text().split("\n## ")[1:]:
    [(code, messages)] = re.findall(r"```cpp\n(.*?)```\n\n```\n(.*?)```", section, re.DOTALL)
    output = compile_example(code)
    for message in messages.splitlines():
        assert message in output, f"expected {message}\nbut got {output}"
        shown.append(message)

for text in formats():
    assert any(re.search(as_pattern(text), message) for message in shown), f"no section shows: {text}"
