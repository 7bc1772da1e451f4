"""Usage: check.py TABLE TEMPLATE[,TEMPLATE...] COMPILER...

Each row of the table fills the templates' $1, $2 and so on, and gives a program in which hidden objects must survive.
Cells are separated by ` @ `, and the first names headers."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

table, templates, *compiler = sys.argv[1:]
rows = [row for row in Path(table).read_text().splitlines() if row and not row.startswith("#")]
rows = rows[::4] if "QUICK" in os.environ else rows


def failure(index, row, *flags):
    headers, *cells = (cell.strip() for cell in re.split(r"(?:^| )@(?= |$)", row))
    sources, program = [], Path(f"row{index}")
    for template in map(Path, templates.split(",")):
        sources.append(Path(f"row{index}-{template.name}"))
        sources[-1].write_text("".join(f"#include <{header}>\n" for header in headers.split())
                               + re.sub(r"\$(\d)", lambda place: cells[int(place[1]) - 1], template.read_text()))
    subprocess.run([*compiler, "-w", f"-I{Path(__file__).parent}", *flags, *sources, "-o", program], check=True)
    done = subprocess.run([program.resolve()], capture_output=True, text=True, check=False)
    program.unlink()
    return done.returncode != 0 and f"{row}\n  {sources[0]}: status {done.returncode} {done.stderr}"


assert "intact" in failure(0, rows[0], "-DCONTROL")
with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    sys.exit("\n".join(filter(None, pool.map(failure, range(len(rows)), rows))) or 0)
