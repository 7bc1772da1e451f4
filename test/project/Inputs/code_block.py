"""Prints the code in one language under one heading of a page. Usage: code_block.py PAGE HEADING LANGUAGE"""

import re
import sys
import textwrap
from pathlib import Path

page, heading, language = sys.argv[1:]
section = None
blocks = []
for match in re.finditer(r"^#+ ([^\n]*)|^ *```(\w*)\n(.*?)^ *```", Path(page).read_text(), re.MULTILINE | re.DOTALL):
    section = match[1] or section
    if section == heading and match[2] == language:
        blocks.append(textwrap.dedent(match[3]))
if not blocks:
    sys.exit(f"{page} has no {language} under '{heading}'")
print(*blocks, sep="", end="")
