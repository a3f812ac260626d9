# SPDX-License-Identifier: GPL-2.0-or-later
"""Where a running process spends its time, as perf samples it."""

import os
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..util import process
from ..util.errors import SetupError

NO_PERF = "perf is not installed; it is in Debian's linux-perf"
# QEMU has no frame pointers, so perf unwinds from a copy of the stack.
RECORD = ("perf", "record", "--quiet", "--event", "cpu-clock", "--freq", "499",
          "--call-graph", "dwarf", "--no-buildid", "--no-buildid-cache")


@dataclass
class Profile:
    # The functions on the stack, for each sample.
    stacks: list[list[str]] = field(default_factory=list)
    problem: str = "perf took no sample"

    def share(self, *prefixes: str) -> float:
        """Return the share of time in the functions whose names start so, and in all they call."""
        if not self.stacks:
            raise SetupError(self.problem)
        inside = sum(any(name.startswith(prefixes) for name in stack) for stack in self.stacks)
        return inside / len(self.stacks)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def own_qemus() -> list[int]:
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        # It may end meanwhile.
        with suppress(OSError):
            head, _, tail = path.read_text(errors="replace").rpartition(")")
            if "(qemu" in head and int(tail.split()[1]) == os.getpid():
                found.append(int(path.parent.name))
    return found


def parse_stacks(script: str) -> list[list[str]]:
    """Read `perf script`'s output: a thread's id, then one indented line for each frame."""
    return [[line.split()[-1] for line in sample.splitlines()[1:]]
            for sample in map(str.strip, script.split("\n\n")) if sample]


@contextmanager
def sampled(*pids: int) -> Iterator[Profile]:
    """Sample while the block runs. The profile is filled when it ends, if perf works here."""
    profile = Profile()
    if not shutil.which("perf"):
        profile.problem = NO_PERF
        yield profile
        return
    with tempfile.TemporaryDirectory() as scratch:
        data, log = Path(scratch, "perf.data"), Path(scratch, "log")
        with open(log, "wb") as file, \
                process.spawn([*RECORD, "--pid", ",".join(map(str, pids)), "--output", data],
                              stdout=file) as perf:
            yield profile
            perf.send_signal(signal.SIGINT)
            perf.wait()
        status, script = process.capture(["perf", "script", "--input", data, "--no-inline",
                                          "--fields", "tid,ip,sym"])
        profile.stacks = [] if status else parse_stacks(script)
        profile.problem = " ".join(log.read_text().split()[:40]) or profile.problem
