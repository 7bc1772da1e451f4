"""Runs a program again and again under strace, with one of its system calls failing each time."""

import re
import subprocess
import sys
from collections import Counter

# All that the runtime makes, apart from those that only read a clock or a limit, or set the signal mask.
ERRORS = {
    "mmap": "ENOMEM", "mremap": "ENOMEM", "munmap": "ENOMEM", "mprotect": "ENOMEM", "madvise": "EAGAIN",
    "msync": "EBUSY", "openat": "EMFILE", "read": "EIO", "pread64": "EIO", "close": "EIO", "fcntl": "EMFILE",
    "newfstatat": "ENOMEM", "ioctl": "ENOMEM", "userfaultfd": "EPERM", "prctl": "EINVAL", "sysinfo": "ENOSYS",
    "sched_getaffinity": "EINVAL", "clone3": "EAGAIN", "rt_tgsigqueueinfo": "EAGAIN", "rt_sigaction": "EINVAL",
    "rt_sigpending": "EINVAL", "futex": "EINTR", "membarrier": "ENOMEM",
}
MOST_TURNS = 30


def run(*options: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["strace", "-f", "-qq", *options, sys.argv[1]], capture_output=True, text=True, timeout=100,
                          check=False)


# strace counts each thread's calls apart. Those before the runtime's first are the loader's.
trace = run("-e", "trace=" + ",".join(ERRORS)).stderr
loader, own = trace.split("sysinfo(", 1)
before, made = (Counter(re.findall(r"^(?:\[pid +\d+\] )?(\w+)\(", text, re.MULTILINE)) for text in (loader, own))
made["sysinfo"] += 1
assert {"mmap", "mprotect", "madvise", "openat", "rt_tgsigqueueinfo", "clone3", "membarrier"} <= set(made), made

outcomes: Counter[str] = Counter()
for call, count in made.items():
    # Each of the first calls, some of the later ones, and then all from each point on.
    turns = sorted({*range(1, min(count, MOST_TURNS // 2) + 1), *range(1, count + 1, count // MOST_TURNS * 2 + 1)})
    lasting = [f"{before[call] + turn}+" for turn in turns[::5] if ERRORS[call] not in ("EAGAIN", "EINTR")]
    for when in [str(before[call] + turn) for turn in turns] + lasting:
        done = run("-o", "/dev/null", "-e", f"trace={call}", "-e", f"inject={call}:error={ERRORS[call]}:when={when}")
        is_clear_error = re.search(r"^(gleaner: \w|.*libc|The futex facility)", done.stderr, re.MULTILINE)
        if "failed:" in done.stderr or not (done.returncode == 0 and done.stdout or is_clear_error):
            sys.exit(f"with {call} failing at {when}: status {done.returncode}\n{done.stdout}{done.stderr}")
        outcomes[(done.stdout or re.sub(r"\d+", "N", done.stderr)).strip()] += 1
print(*(f"{count}: {outcome}" for outcome, count in outcomes.most_common()), sep="\n")
