"""Turns the JSON of gleaner layout into a line for each whole word of each field: offset, kind and type."""

import json
import sys

for allocated in json.load(sys.stdin)["types"]:
    for field in allocated["fields"]:
        for offset in range(field["offset"], field["offset"] + field["size"] - 7, 8):
            print(offset, field["kind"], allocated["name"])
