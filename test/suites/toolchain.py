"""Compiling and running a test, with Gleaner or with plain Clang."""

import os
import shutil
import subprocess
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Command = Sequence[str | Path]


class Failure(Exception):
    pass


def call(command: Command, folder: Path, environment: dict[str, str] | None = None) -> tuple[str, str]:
    """Returns the command's output and its errors."""
    try:
        done = subprocess.run(command, cwd=folder, env=os.environ | (environment or {}), stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, errors="replace", timeout=600, check=False)
    except subprocess.TimeoutExpired as error:
        raise Failure(f"{command[0]} did not end") from error
    if done.returncode != 0:
        raise Failure(f"{command[0]} {environment or ''} gave {done.returncode}: {(done.stdout + done.stderr)[-1500:]}")
    return done.stdout, done.stderr


@dataclass
class Toolchain:
    cc: str
    cxx: str
    work: Path
    collects: bool
    built: dict[str, list[Path]] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)

    @staticmethod
    def gleaner(build: Path, work: Path) -> "Toolchain":
        return Toolchain(str(build / "bin/gleaner-cc"), str(build / "bin/gleaner-c++"), work, True)

    @staticmethod
    def plain(work: Path) -> "Toolchain":
        return Toolchain("clang-22", "clang++-22", work, False)

    def empty_folder(self, name: str) -> Path:
        folder = self.work / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def compile(self, arguments: Command, folder: Path) -> None:
        is_cxx = any(str(argument).endswith((".cc", ".cpp")) for argument in arguments)
        call([self.cxx if is_cxx else self.cc, "-w", "-fverify-intermediate-code", *arguments], folder)

    def objects(self, name: str, arguments: Command) -> list[Path]:
        """Compiles what a suite's tests share, once."""
        with self.lock:
            if name not in self.built:
                folder = self.empty_folder(name)
                self.compile(["-c", *arguments], folder)
                self.built[name] = sorted(folder.glob("*.o"))
            return self.built[name]

    def run(self, command: Command, folder: Path) -> str:
        """Collects more and more often, until a run has had some hundreds of collections."""
        if not self.collects:
            return call(command, folder)[0]
        outputs = set()
        for period in 100_003, 1009, 11, 1:
            output, log = call(command, folder, {"GLEANER_STRESS": str(period), "GLEANER_LOG": "1"})
            outputs.add(output)
            if log.count("gleaner: collection") > (100 if period == 11 else 10):
                break
        return outputs.pop() if len(outputs) == 1 else "".join(outputs)


@dataclass(frozen=True)
class Test:
    name: str
    run: Callable[[Toolchain], str]
    compares_output: bool = False
