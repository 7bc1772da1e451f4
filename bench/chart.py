"""Draws benchmark results as SVG: for each workload, a bar of time and a bar of memory for each allocator."""

from collections.abc import Callable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from harness import Run

Results = dict[str, dict[str, Run]]  # By workload, and then by allocator.

NAMES = {"gleaner": "Gleaner", "boehm": "Boehm",
         "mimalloc": "mimalloc, freed manually", "glibc": "glibc, freed manually"}
PANELS: dict[str, tuple[Callable[[Run], float], str]] = {
    "Seconds": (lambda run: run.seconds, ".2f"),
    "Peak memory in MB": (lambda run: run.peak_megabytes, ".0f"),
}

# It has a background of its own, because a page's theme need not be the one that the browser prefers.
STYLE = """
svg { font: 13px system-ui, sans-serif; fill: #1f2328 }
.paper { fill: #ffffff; stroke: #d1d9e0 } .rule { stroke: #d1d9e0 }
.title { font-weight: 600 } .value { font-size: 11px }
.gleaner { fill: #0969da } .boehm { fill: #e08a00 } .mimalloc { fill: #59636e } .glibc { fill: #afb8c1 }
@media (prefers-color-scheme: dark) {
  svg { fill: #e6edf3 } .paper { fill: #0d1117; stroke: #3d444d } .rule { stroke: #3d444d }
  .gleaner { fill: #4493f8 } .mimalloc { fill: #afb8c1 } .glibc { fill: #656c76 }
}
"""

# In pixels.
MARGIN, LABELS, PANEL, LONGEST_BAR, TOP, ROW, GAP = 16, 120, 340, 285, 72, 13, 12


def add(parent: Element, tag: str, style: str = "", text: str | None = None, **geometry: float) -> None:
    attributes = {name: f"{value:.1f}" for name, value in geometry.items()}
    SubElement(parent, tag, attributes | ({"class": style} if style else {})).text = text


def add_legend(svg: Element, allocators: list[str]) -> None:
    x: float = MARGIN + LABELS
    for allocator in allocators:
        add(svg, "rect", allocator, x=x, y=MARGIN, width=12, height=12)
        add(svg, "text", text=NAMES[allocator], x=x + 18, y=MARGIN + 11)
        x += 48 + 6.6 * len(NAMES[allocator])


def draw(results: Results) -> str:
    allocators = list(next(iter(results.values())))
    pitch = len(allocators) * ROW + GAP
    width, height = MARGIN + LABELS + len(PANELS) * PANEL, TOP + len(results) * pitch + MARGIN - GAP
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", role="img", width=str(width), height=str(height),
                  viewBox=f"0 0 {width} {height}")
    add(svg, "title", text="Time and peak memory of each workload, on " + ", ".join(allocators))
    add(svg, "style", text=STYLE)
    add(svg, "rect", "paper", x=0.5, y=0.5, width=width - 1, height=height - 1, rx=6)
    add_legend(svg, allocators)
    for index, workload in enumerate(results):
        top = TOP + index * pitch
        add(svg, "line", "rule", x1=MARGIN, x2=width - MARGIN, y1=top - GAP / 2 - 0.5, y2=top - GAP / 2 - 0.5)
        add(svg, "text", text=workload, x=MARGIN, y=top + (pitch - GAP) / 2 + 4)

    for column, (title, (measure, precision)) in enumerate(PANELS.items()):
        left = MARGIN + LABELS + column * PANEL
        add(svg, "text", "title", f"{title} (less is better)", x=left, y=TOP - 14)
        scale = LONGEST_BAR / max(measure(run) for runs in results.values() for run in runs.values())
        for index, runs in enumerate(results.values()):
            for row, (allocator, run) in enumerate(runs.items()):
                top, length = TOP + index * pitch + row * ROW, measure(run) * scale
                add(svg, "rect", allocator, x=left, y=top, width=length, height=ROW - 2)
                add(svg, "text", "value", format(measure(run), precision), x=left + length + 4, y=top + ROW - 3)
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"
