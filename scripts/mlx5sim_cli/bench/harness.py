# SPDX-License-Identifier: GPL-2.0-or-later
"""What a benchmark is given, and what it returns."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

from ..guest import boot_files
from ..run import cluster, outcomes, session
from ..run.supervisor import Sinks, Supervisor
from ..util import process
from ..util.errors import SetupError
from ..util.progress import say
from ..vm.plan import Plan
from . import call_meter, profiler

# The calls that a figure from a CallMeter is the median of.
SAMPLES = 5
# The device's, and the one that is under all of the cable's work.
OUR_FUNCTIONS = ("mlx5", "take_turn")
# A workload that is profiled must get going within the first, and outlast both.
WARM_UP_SECONDS = 2
PROFILE_SECONDS = 2
PROFILED_SECONDS = WARM_UP_SECONDS + PROFILE_SECONDS + 1


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    ours: float
    peer: float | None = None
    peer_name: str | None = None
    lower_is_better: bool = False

    @property
    def ratio(self) -> float | None:
        """Above 1 is better."""
        if not self.ours or not self.peer:
            return None
        return self.peer / self.ours if self.lower_is_better else self.ours / self.peer

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "unit": self.unit, "ours": self.ours, "peer": self.peer,
                "peer_name": self.peer_name, "ratio": self.ratio}


def script(text: str) -> tuple[str, ...]:
    """Make a plan's command of a shell script."""
    return ("sh", "-ec", text)


def beside(rows: Sequence[Row], peers: Sequence[Row], peer_name: str) -> list[Row]:
    """Make the same benchmark's figures on another kernel the peers."""
    return [replace(row, peer=peer.ours, peer_name=peer_name) for row, peer in zip(rows, peers)]


def stack_row(function: str, depths: Sequence[int]) -> Row:
    # The median, since an interrupt at the deepest point adds its own frames.
    return Row(f"peak stack in {function}", "bytes", median(depths), lower_is_better=True)


def share_rows(profiles: Mapping[str, profiler.Profile]) -> list[Row]:
    try:
        return [Row(name, "%", 100 * profile.share(*OUR_FUNCTIONS), lower_is_better=True)
                for name, profile in profiles.items()]
    except SetupError as error:
        say(f"no profile: {error}")
        return []


def _profile() -> profiler.Profile:
    time.sleep(WARM_UP_SECONDS)
    with profiler.sampled(*profiler.own_qemus()) as profile:
        time.sleep(PROFILE_SECONDS)
    return profile


def _demand_success(seen: outcomes.Observations, complaints: bytearray, logs: Path) -> None:
    outcome = outcomes.judge(seen)
    if outcomes.exit_status(outcome.name, seen.command_status):
        raise SetupError("\n  ".join([
            f"the benchmark's guest ended {outcome.name}, with status {seen.command_status}",
            *complaints.decode(errors="replace").splitlines()[-10:], f"logs: {logs}"]))


@dataclass(frozen=True)
class Bench:
    kernel: str
    qemu_source: str | None
    adversarial: bool = False
    # Whether another kernel is the peer, so that the benchmark's own need not be measured.
    comparing: bool = False
    # What --patch names, for a benchmark that builds them itself.
    patches: Sequence[str] = ()

    def _prepare(self, plan: Plan, kernel: str | None) -> tuple[boot_files.BootFiles, Plan]:
        [ready] = boot_files.prepare([kernel or self.kernel], self.qemu_source, plan.all_packages)
        return ready, replace(plan,
                              adversarial=self.adversarial and ready.kernel.has_adversarial_mode)

    @contextmanager
    def guest(self, plan: Plan, output: Callable[[bytes], None], kernel: str | None = None,
              qemu_arguments: Sequence[str] = (), stdin: int | None = None) -> Iterator[Supervisor]:
        """Yield a paused guest to steer, then run it to its end. A run that fails is an error."""
        ready, plan = self._prepare(plan, kernel)
        complaints = bytearray()
        with session.supervised(ready, plan, Sinks(output, complaints.extend),
                                stdin, qemu_arguments) as supervisor:
            yield supervisor
            seen = supervisor.finish()
        _demand_success(seen, complaints, supervisor.machine.folder)

    def _run(self, plan: Plan, output: Callable[[bytes], None], kernel: str | None,
             qemu_arguments: Sequence[str]) -> None:
        if plan.guests == 1:
            with self.guest(plan, output, kernel, qemu_arguments):
                return
        ready, plan = self._prepare(plan, kernel)
        complaints = bytearray()
        for result in cluster.run(ready, [plan] * plan.guests, Sinks(output, complaints.extend)):
            _demand_success(result.seen, complaints, result.folder)

    def run(self, plan: Plan, kernel: str | None = None, qemu_arguments: Sequence[str] = ()) -> str:
        """Return what the plan's command prints. More devices need a plan that is not `warm`."""
        output = bytearray()
        self._run(plan, output.extend, kernel, qemu_arguments)
        return output.decode(errors="replace")

    def device_shares(self, plan: Plan, qemu_arguments: Sequence[str] = ()) -> list[Row]:
        """Profile each workload of the command, which prints its name first and nothing else."""
        if not shutil.which("perf"):
            say(f"no profile: {profiler.NO_PERF}")
            return []
        output = bytearray()
        started: list[Future[profiler.Profile]] = []
        with process.workers(2) as pool:
            def take(data: bytes) -> None:
                output.extend(data)
                started.extend([pool.submit(_profile) for _ in range(data.count(b"\n"))])

            self._run(plan, take, None, qemu_arguments)
        return share_rows({f"device's share of {name}": each.result() for name, each
                           in zip(output.decode(errors="replace").splitlines(), started)})

    @contextmanager
    def metered(self, function: str, warm_up: str, workload: str) -> Iterator[call_meter.CallMeter]:
        """Yield a meter on a kernel function, in a guest that is about to run the workload."""
        plan = Plan(script(f"""
            {{ {warm_up}; }} >/dev/null
            echo "$(awk '$3 == "{function}" {{ print $1 }}' /proc/kallsyms)"
            read -r _
            {workload}
            """), warm=True, timeout=120)
        output = bytearray()
        reader, writer = os.pipe()
        with open(reader, "rb"), open(writer, "wb", buffering=0) as go, \
                self.guest(plan, output.extend, stdin=reader) as guest:
            guest.run_until(lambda: b"\n" in output)
            address = re.fullmatch(rb"(f[0-9a-f]{15})\n", output)
            if not address:
                raise SetupError(f"kernel {self.kernel} did not get as far as showing {function} "
                                 f"in /proc/kallsyms; logs: {guest.machine.folder}")
            with call_meter.attached(guest, function, int(address[1], 16)) as meter:
                go.write(b"\n")
                go.close()
                yield meter
