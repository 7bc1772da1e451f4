"""Configures lit. Parameters: build (Gleaner's build folder), variant (how test programs are compiled), and quick."""

import os
import shutil

import lit.formats

VARIANTS = {"O0": "-O0", "O2": "-O2", "thinlto": "-O2 -flto=thin -fuse-ld=lld -Qunused-arguments"}

tests = os.path.dirname(__file__)
build = os.path.abspath(lit_config.params["build"])
variant = lit_config.params.get("variant", "O2")

config.name = f"gleaner-{variant}"
config.test_format = lit.formats.ShTest()
config.suffixes = [".c", ".cpp", ".test"]
config.excludes = ["Inputs", "runtime", "suites", "fuzz"]
lit_config.maxIndividualTestTime = 400
config.test_source_root = tests
config.test_exec_root = f"{build}/test/{variant}"

# A quick run leaves out the tests that require `long`. each-mode, each-way and the routes then take a sample.
if "quick" in lit_config.params:
    config.environment["QUICK"] = "1"
else:
    config.available_features.add("long")

with open("/proc/cpuinfo") as processors:
    config.available_features |= {"avx512f"} & set(processors.read().split())

# FileCheck, not and split-file are beside the compiler.
llvm_tools = os.path.dirname(os.path.realpath(shutil.which("clang-22")))
config.environment["PATH"] = os.pathsep.join([llvm_tools, config.environment["PATH"]])

flags = (f"{VARIANTS[variant]} -g -fverify-intermediate-code -Wall -Wextra -Werror"
         f" -I{tests}/conformance/cases -I{tests}/conformance/Inputs -I{tests}/process/Inputs -I{tests}/real/Inputs")
# The other variants differ only in the generated code, which one mode is enough to check.
each_mode = f"{tests}/each-mode" if variant == "O2" else "timeout 120 env GLEANER_VERIFY=1 GLEANER_STRESS=100000"
config.recursiveExpansionLimit = 3
config.substitutions += [
    ("%control", "%gxx -DCONTROL %s -o %t.control && not env GLEANER_STRESS=100000 %t.control 2>&1"
                 " | grep 'failed: .*intact'"),
    ("%each-way", f"{tests}/each-way"),
    ("%each-mode", each_mode),
    ("%only-pointers", f"{tests}/only-pointers"),
    ("%gxx", f"{build}/bin/gleaner-c++ -std=c++20 {flags}"),
    ("%gcc", f"{build}/bin/gleaner-cc {flags}"),
    ("%plain-cxx", f"clang++-22 -std=c++20 -I{build}/include {flags}"),
    ("%with-plugin", f"clang++-22 -std=c++20 -fplugin={build}/lib/gcplugin.so"),
    ("%code-block", f"python3 {tests}/project/Inputs/code_block.py"),
    ("%layout", f"{build}/lib/gleaner/gleaner-layout"),
    ("%build", build),
    ("%llvm", os.path.dirname(llvm_tools)),
    ("%root", os.path.dirname(tests)),
]
