"""Fails if a page links to a file or a heading that does not exist."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
for page in [*root.glob("*.md"), *root.glob("docs/*.md")]:
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), f"{page.name} links to {path}"
        if not anchor:
            continue
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
        anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
        assert anchor in anchors, f"{page.name} links to {path}#{anchor}"
