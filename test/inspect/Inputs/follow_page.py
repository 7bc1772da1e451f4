"""Runs the commands in a page's console blocks, and compares their output. A line of dots stands for any lines."""

import re
import subprocess
import sys

with open(sys.argv[1], encoding="utf-8") as page:
    blocks = re.findall(r"^```console\n(.*?)^```", page.read(), re.MULTILINE | re.DOTALL)
assert blocks
for block in blocks:
    lines = block.splitlines(keepends=True)
    script = "".join(line[2:] for line in lines if line.startswith("$ "))
    expected = "".join("(.*\n)*" if line == "...\n" else re.escape(line) for line in lines if not line.startswith("$ "))
    done = subprocess.run(["sh", "-c", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=True)
    assert re.fullmatch(expected, done.stdout), done.stdout
