"""Debian's own programs, each with an allocation-heavy input that is made in a scratch folder."""

import json
import random
import subprocess
from collections.abc import Callable
from pathlib import Path

from harness import ROOT

SCRIPTS = ROOT / "bench" / "unmodified"

# Takes the folder and a scale, of which 1 is the usual. Gives the command.
Prepare = Callable[[Path, float], list[str]]


def sentence(chance: random.Random, words: int) -> str:
    return " ".join(f"w{int(chance.paretovariate(0.4)) % 50_000:x}" for _ in range(words))


def write(path: Path, text: str) -> str:
    path.write_text(text)
    return str(path)


def records(folder: Path, count: float) -> str:
    chance = random.Random(1)
    return write(folder / "records.json", json.dumps([
        {"id": index, "score": chance.random(), "text": sentence(chance, 8),
         "tags": [f"tag{chance.randrange(200)}" for _ in range(2)]} for index in range(int(count))]))


def w3m(folder: Path, scale: float) -> list[str]:
    chance = random.Random(1)

    def section(index: int) -> str:
        rows = "".join(f"<tr><td><b>{row}</b><td>{sentence(chance, 12)}<td><a href='#s{row}'>{sentence(chance, 2)}</a>"
                       for row in range(8))
        return f"<h2>Section {index}</h2><p>{sentence(chance, 150)}<table border=1>{rows}</table>\n"

    page = "".join(map(section, range(int(3000 * scale))))
    return ["w3m", "-dump", "-cols", "100", write(folder / "page.html", page)]


def asymptote(_: Path, scale: float) -> list[str]:
    return ["asy", "-noV", "-u", f"size={int(800 * scale)}", str(SCRIPTS / "curves.asy")]


def nix(folder: Path, scale: float) -> list[str]:
    return ["nix-instantiate", "--eval", "--strict", "--readonly-mode", "--store", f"local?root={folder}/store",
            "--option", "substituters", "", "--option", "build-users-group", "",
            "--arg", "size", str(int(30_000 * scale)), str(SCRIPTS / "graphs.nix")]


def mmv(folder: Path, scale: float) -> list[str]:
    for index in range(int(60_000 * scale)):
        (folder / f"shelf{index % 100}").mkdir(exist_ok=True)
        (folder / f"shelf{index % 100}" / f"photo-{index}.jpeg").touch()
    return ["mmv", "-n", f"{folder}/shelf*/photo-*.jpeg", f"{folder}/shelf#1/#2.jpg"]


def jq(folder: Path, scale: float) -> list[str]:
    return ["jq", "--from-file", str(SCRIPTS / "report.jq"), records(folder, 25_000 * scale)]


def lua(_: Path, scale: float) -> list[str]:
    return ["lua5.4", str(SCRIPTS / "objects.lua"), str(int(2000 * scale))]


def sqlite(_: Path, scale: float) -> list[str]:
    return ["sqlite3", "-bail", ":memory:", f".parameter set @size {int(400_000 * scale)}",
            f".read '{SCRIPTS / 'orders.sql'}'"]


def python(folder: Path, scale: float) -> list[str]:
    return ["/usr/bin/python3", str(SCRIPTS / "records.py"), records(folder, 40_000 * scale)]


def cppcheck(folder: Path, scale: float) -> list[str]:
    source = "".join(f"""
        struct Item{index} {{ int count; char name[16]; Item{index}* next; }};
        int total{index}(Item{index}* first, int limit) {{
          int sum = 0, unused = {index};
          char* scratch = new char[limit];
          for (Item{index}* item = first; item; item = item->next)
            if (item->count > limit) return -1; else sum += item->count + item->name[{index % 20}];
          delete[] scratch;
          return sum;
        }}""" for index in range(int(500 * scale)))
    return ["cppcheck", "--quiet", "--enable=style", "--output-file=/dev/stdout", write(folder / "items.cpp", source)]


def git(folder: Path, scale: float) -> list[str]:
    chance = random.Random(1)
    files = [[sentence(chance, 8) for _ in range(400)] for _ in range(40)]
    stream = []
    for index in range(int(3000 * scale)):
        stream.append(f"commit refs/heads/main\ncommitter Test <test@example.org> {index} +0000\ndata 0\n")
        for number in chance.sample(range(len(files)), 2):
            files[number][chance.randrange(400)] = sentence(chance, 8)
            text = "\n".join(files[number]) + "\n"
            stream.append(f"M 644 inline file{number}\ndata {len(text)}\n{text}")
    subprocess.run(["git", "init", "--quiet", "--bare", folder], check=True)
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet"], input="".join(stream), text=True, check=True)
    return ["git", "-C", str(folder), "log", "--patch", "--stat", "--word-diff", "--unified=0", "main"]


def clang(folder: Path, scale: float) -> list[str]:
    source = "#include <map>\n#include <string>\n#include <vector>\n" + "".join(f"""
        struct Key{index} {{ int value; bool operator<(Key{index} other) const {{ return value < other.value; }} }};
        void add{index}(std::map<Key{index}, std::vector<std::string>>& map) {{ map[{{{index}}}].push_back("x"); }}
        """ for index in range(max(int(40 * scale), 1)))
    return ["clang++-22", "-O2", "-S", "-o", "-", write(folder / "maps.cpp", source)]


ON_BOEHM: dict[str, Prepare] = {"w3m": w3m, "asymptote": asymptote, "nix": nix, "mmv": mmv}
ON_MALLOC: dict[str, Prepare] = {"jq": jq, "lua": lua, "sqlite": sqlite, "python": python, "cppcheck": cppcheck,
                                 "git": git, "clang": clang}
PROGRAMS = ON_BOEHM | ON_MALLOC
