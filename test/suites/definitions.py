"""Where each suite comes from, and how its tests are built."""

import re
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from applications import tests_of_applications
from toolchain import Failure, Test, Toolchain, call

HERE = Path(__file__).resolve().parent


def unpack(archive: Path, folder: Path, members: str = "*") -> Path:
    """Returns the archive's top folder."""
    if not folder.exists():
        partial_folder = folder.with_suffix(".partial")
        partial_folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "-xf", archive, "-C", partial_folder, "--wildcards", members], check=True)
        partial_folder.rename(folder)
    return next(folder.iterdir())


def debian_source(package: str, sources: Path, release: str = "$(RELEASE)") -> Path:
    """Fetches a source package from the machine's own mirror, and leaves apt's settings alone."""
    apt = sources / "apt"
    if not list(apt.glob(f"{package}_*.orig.tar.?z")):
        (apt / "lists/partial").mkdir(parents=True, exist_ok=True)
        targets = subprocess.run(["apt-get", "indextargets", "--format", f"deb-src $(REPO_URI) {release} main",
                                  "Label: Debian"], capture_output=True, text=True, check=True).stdout
        (apt / "sources.list").write_text("\n".join(sorted(set(targets.splitlines()))) + "\n")
        command = ["apt-get", "-o", f"Dir::Etc::sourcelist={apt}/sources.list", "-o", "Dir::Etc::sourceparts=-",
                   "-o", f"Dir::State::lists={apt}/lists", "-o", f"Dir::Cache={apt}"]
        call([*command, "update"], apt)
        call([*command, "source", "--tar-only", package], apt)
    return unpack(next(apt.glob(f"{package}_*.orig.tar.?z")), sources / package)


def options_of(test_text: str) -> list[str]:
    """What a test of libstdc++ asks for in its directives."""
    standards = re.findall(r"dg-do run.*target[ {]+c\+\+(2[36])", test_text)
    options = " ".join(re.findall(r'dg-(?:additional-)?options "([^"]*)"', test_text)).split()
    # The runtime needs a dynamically linked glibc.
    return [*(f"-std=gnu++{year}" for year in standards), *(option for option in options if option != "-static")]


def libstdcxx(version: int, sources: Path) -> list[Test]:
    """Debian 12 has the tests of 12 as a package. Those of 16 are in the source of a later Debian."""
    archives = Path("/usr/src/gcc-12") if version == 12 else debian_source(f"gcc-{version}", sources, "forky")
    tests = "libstdc++-v3/testsuite"
    root = unpack(next(archives.glob("gcc-*.tar.xz")), sources / f"libstdc++{version}", f"*/{tests}") / tests
    # The helpers of 12 need its own headers, and Clang accepts those of 16 only from C++23.
    flags = ["-O2", "-pthread", f"-I{root}/util",
             "--gcc-install-dir=/usr/lib/gcc/x86_64-linux-gnu/12" if version == 12 else "-std=gnu++23"]

    def run(file: Path, tools: Toolchain) -> str:
        support = tools.objects(f"libstdc++{version}-support", [
            *flags, *(root / f"util/testsuite_{part}.cc" for part in ("hooks", "allocator", "character"))])
        folder = tools.empty_folder(f"libstdc++/{file.relative_to(root)}")
        options = options_of(file.read_text(errors="replace"))
        tools.compile([*flags, *options, file, *support, "-latomic", "-o", "test"], folder)
        output = tools.run(["./test"], folder)
        shutil.rmtree(folder)
        return output

    files = [file for part in ("20_util", "21_strings", "23_containers", "30_threads")
             for file in sorted((root / part).rglob("*.cc"))]
    is_not_run = re.compile(r"dg-do (compile|link|preprocess)|xfail \*")
    return [Test(str(file.relative_to(root)), partial(run, file)) for file in files
            if not is_not_run.search(file.read_text(errors="replace"))]


def googletest(_: Path) -> list[Test]:
    root = Path("/usr/src/googletest")
    flags = ["-O1", *(f"-I{root}/google{part}/{folder}" for part in ("test", "mock") for folder in (".", "include"))]

    def run(file: Path, tools: Toolchain) -> str:
        *libraries, main = tools.objects("googletest-support", [
            *flags, root / "googletest/src/gtest-all.cc", root / "googlemock/src/gmock-all.cc",
            root / "googletest/src/gtest_main.cc"])
        folder = tools.empty_folder(f"googletest/{file.stem}")
        has_main = re.search(r"^int main\(", file.read_text(), re.MULTILINE)
        tools.compile([*flags, file, *libraries, *([] if has_main else [main]), "-o", file.stem], folder)
        # Death tests and others compare what is written to standard error, so there can be no log.
        for period in ("10007", "101") if tools.collects else ("0",):
            call([folder / file.stem], folder, {"GLEANER_STRESS": period})
        return ""

    return [Test(file.name, partial(run, file)) for file in sorted(root.glob("google*/test/*test.cc"))
            if not file.stem.endswith("all_test")]


def libiberty(sources: Path) -> list[Test]:
    root = unpack(next(Path("/usr/src/binutils").glob("binutils-*.tar.xz")), sources / "binutils")

    def run(tools: Toolchain) -> str:
        folder = tools.empty_folder("libiberty")
        call([root / "libiberty/configure", f"CC={tools.cc}", "CFLAGS=-O2 -w -std=gnu11"], folder)
        call(["make"], folder)
        output = call(["make", "check"], folder, {"GLEANER_STRESS": "3"})[0]
        return "\n".join(re.findall(r"^(?:PASS|FAIL).*|\d+ tests, \d+ failures", output, re.MULTILINE))

    return [Test("make check", run, compares_output=True)]


def uthash(sources: Path) -> list[Test]:
    root = debian_source("uthash", sources)

    def run(file: Path, tools: Toolchain) -> str:
        folder = tools.empty_folder(f"uthash/{file.stem}")
        tools.compile(["-O2", f"-I{root}/src", file, "-o", "test"], folder)
        return tools.run([folder / "test"], root / "tests")

    files = sorted((root / "tests").glob("test*.c"))
    return [Test(file.name, partial(run, file), compares_output=True) for file in files]


def lua(sources: Path) -> list[Test]:
    root = debian_source("lua5.4", sources)

    def run(tools: Toolchain) -> str:
        folder = tools.empty_folder("lua")
        files = [file for file in (root / "src").glob("*.c") if file.name != "luac.c"]
        tools.compile(["-O2", "-DLUA_USE_POSIX", *files, "-lm", "-o", "lua"], folder)
        return tools.run(["./lua", HERE / "workout.lua"], folder)

    return [Test("workout.lua", run, compares_output=True)]


def sqlite(sources: Path) -> list[Test]:
    root = debian_source("sqlite3", sources)
    if not (root / "sqlite3.c").exists():
        call(["./configure", "--disable-tcl"], root)
        call(["make", "sqlite3.c"], root)

    def run(test_set: str, tools: Toolchain) -> str:
        objects = tools.objects("sqlite-support", ["-O2", "-DSQLITE_ENABLE_RTREE", f"-I{root}", root / "sqlite3.c",
                                                   root / "test/speedtest1.c"])
        folder = tools.empty_folder(f"sqlite/{test_set}")
        tools.compile([*objects, "-lm", "-o", "speedtest"], folder)
        output = tools.run(["./speedtest", "--memdb", "--verify", "--size", "10", "--testset", test_set], folder)
        if not (hashes := set(re.findall(r"Verification Hash: .*", output))):
            raise Failure("it printed no hash")
        return " ".join(hashes)

    return [Test(name, partial(run, name), compares_output=True) for name in ("main", "cte", "orm", "fp", "rtree")]


def pugixml(sources: Path) -> list[Test]:
    root = debian_source("pugixml", sources)

    def run(flags: list[str], tools: Toolchain) -> str:
        folder = tools.empty_folder(f"pugixml{''.join(flags)}")
        (folder / "tests").symlink_to(root / "tests")
        files = [file for file in (root / "tests").glob("*.cpp") if not file.name.startswith("fuzz_")]
        tools.compile(["-O1", *flags, *files, root / "src/pugixml.cpp", "-o", "test"], folder)
        return tools.run(["./test"], folder)

    return [Test("default", partial(run, [])), Test("compact", partial(run, ["-DPUGIXML_COMPACT"]))]


SUITES: dict[str, Callable[[Path], list[Test]]] = {
    "uthash": uthash, "libiberty": libiberty, "lua": lua, "sqlite": sqlite, "pugixml": pugixml,
    "googletest": googletest, "libstdc++12": partial(libstdcxx, 12), "libstdc++16": partial(libstdcxx, 16),
    "applications": lambda sources: tests_of_applications(partial(debian_source, sources=sources)),
}
