"""Reads JSON records, and indexes, sorts and writes them again."""

import json
import sys
import zlib
from collections import defaultdict
from operator import itemgetter
from pathlib import Path

text = Path(sys.argv[1]).read_text()
checksum = 0
for _ in range(4):
    records = json.loads(text)
    by_tag = defaultdict(list)
    for record in records:
        for tag in record["tags"]:
            by_tag[tag].append({**record, "words": record["text"].upper().split()})
    for tag in sorted(by_tag):
        checksum = zlib.crc32(json.dumps(sorted(by_tag[tag], key=itemgetter("score"))).encode(), checksum)
print(checksum)
