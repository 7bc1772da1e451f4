"""What the benchmark commands share: options, building, measuring and tables."""

import argparse
import mmap
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    output: str
    errors: str

    def describe(self) -> str:
        return f"{self.seconds:.2f} / {self.cpu_seconds:.2f} / {self.peak_megabytes:.0f}"


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def make_parser(description: str | None, runs: int, peers: list[str] | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="Gleaner's build folder")
    parser.add_argument("--runs", type=positive, default=runs, help="measured runs of each; the median is shown")
    if peers:
        parser.add_argument("--peers", nargs="*", choices=["boehm", "mimalloc", "glibc"], default=peers)
    return parser


def build_programs(build: Path, names: list[str]) -> dict[str, str]:
    """Builds programs such as trees.boehm, and returns their paths."""
    if not (build / "bench").is_dir():
        sys.exit(f"{build} has no benchmarks: run tools/build")
    done = subprocess.run(["cmake", "--build", build, "--target", *names], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stdout + done.stderr)
    return {name: str(build.resolve() / "bench" / name) for name in names}


def measure(command: list[str], environment: dict[str, str] | None = None) -> Run:
    # GNU time measures the peak, because a child of Python would start from Python's.
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        done = subprocess.run(["/usr/bin/time", "-o", usage.name, "-f", "%U %S %M", *command],
                              capture_output=True, text=True, env=os.environ | (environment or {}), check=False)
        seconds = time.perf_counter() - start
        if done.returncode != 0:
            sys.exit(f"{' '.join(command)} failed with status {done.returncode}:\n{done.stderr}")
        user, system, kilobytes = map(float, usage.read().split())
    return Run(seconds, user + system, kilobytes / 1024, done.stdout, done.stderr)


def touch_memory(megabytes: float) -> None:
    """A virtual machine's host takes back idle memory, and the first program to touch it again would pay for that."""
    with mmap.mmap(-1, int(megabytes) + 64 << 20, flags=mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        memory[::mmap.PAGESIZE] = bytes(len(memory) // mmap.PAGESIZE)


def interleave(commands: dict[str, list[str]], runs: int, warm_up: int = 1,
               environment: dict[str, str] | None = None) -> dict[str, list[Run]]:
    """Runs the commands in turn, so that the machine's noise falls on all alike."""
    results: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(warm_up + runs):
        for name, command in commands.items():
            touch_memory(1.25 * max((run.peak_megabytes for run in results[name]), default=0))
            results[name].append(measure(command, environment))
    return {name: each[warm_up:] for name, each in results.items()}


def median(runs: list[Run]) -> Run:
    return Run(statistics.median(run.seconds for run in runs), statistics.median(run.cpu_seconds for run in runs),
               statistics.median(run.peak_megabytes for run in runs), runs[0].output, "")


class Table:
    """A Markdown table, printed a row at a time."""

    def __init__(self, header: list[str], widths: list[int]) -> None:
        self.widths = [max(len(cell), width) for cell, width in zip(header, widths + [0] * len(header))]
        self.row(header)
        self.row(["-" * width for width in self.widths])

    def row(self, cells: list[str]) -> None:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(cells, self.widths)) + " |", flush=True)
