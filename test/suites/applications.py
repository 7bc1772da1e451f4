"""Whole programs, each built by its own build system, and part of its own tests."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from toolchain import Test, Toolchain, call


@dataclass(frozen=True)
class Application:
    package: str
    build: str
    check: str
    stress: int  # Allocations between two collections.


APPLICATIONS = [
    Application("perl", 'sh Configure -des -Dcc="$CC" -Doptimize=-O2 && make test_prep',
                "cd t && ./perl TEST base/*.t comp/*.t cmd/*.t op/[a-eghl-r]*.t re/pat.t re/subst.t", 1999),
    # Without its own pools, each object comes from malloc. One test needs SIGINT, which a background job ignores.
    Application("python3.11", "./configure --without-pymalloc OPT=-O2 && make",
                "env --default-signal=INT ./python -m test test_dict test_list test_set test_gc test_weakref "
                "test_generators test_json", 20011),
    # Its tests would preload another malloc.
    Application("git", 'make CC="$CC" CFLAGS=-O2 NO_CURL=1 NO_OPENSSL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_TCLTK=1 NO_PERL=1',
                "cd t && for each in t0000 t1300 t3200 t4013 t5300 t6402 t7810 t8002 t9300; do\n"
                "TEST_NO_MALLOC_CHECK=1 sh $each-*.sh || exit; done", 97),
    Application("tcl8.6", "cd unix && ./configure CFLAGS=-O2 && make tclsh tcltest",
                "cd unix && make test TESTFLAGS='-file \"dict.test list.test string.test regexp.test oo.test "
                "coroutine.test expr.test compile.test interp.test\"' | grep -P 'Passed\\t[1-9].*Failed\\t0$'", 4999),
    Application("ninja-build", "cmake -B build -DCMAKE_CXX_FLAGS=-O2 && cmake --build build",
                "cd build && ./ninja_test", 997),
]


def run(application: Application, root: Path, tools: Toolchain) -> str:
    folder = tools.empty_folder(application.package)
    shutil.copytree(root, folder, symlinks=True, dirs_exist_ok=True)
    call(["sh", "-c", application.build], folder, {"CC": tools.cc, "CXX": tools.cxx})
    call(["sh", "-c", application.check], folder, {"GLEANER_STRESS": str(application.stress)})
    shutil.rmtree(folder)
    return ""


def tests_of_applications(source_of: Callable[[str], Path]) -> list[Test]:
    return [Test(each.package, partial(run, each, source_of(each.package))) for each in APPLICATIONS]
