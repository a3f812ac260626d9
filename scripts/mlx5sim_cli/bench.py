# SPDX-License-Identifier: GPL-2.0-or-later
"""What a benchmark is given, and what it returns."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from . import outcome, parts, session
from .errors import SetupError
from .plan import Plan
from .supervisor import Sinks, Supervisor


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


@dataclass(frozen=True)
class Bench:
    kernel: str
    qemu_source: str | None

    @contextmanager
    def guest(self, plan: Plan, output: bytearray, kernel: str | None = None,
              qemu_arguments: Sequence[str] = ()) -> Iterator[Supervisor]:
        """Yield a paused guest to steer, then run it to its end. A run that fails is an error."""
        [ready] = parts.prepare([kernel or self.kernel], self.qemu_source, plan.packages)
        complaints = bytearray()
        with session.supervised(ready, plan, Sinks(output.extend, complaints.extend),
                                qemu_arguments=qemu_arguments) as supervisor:
            yield supervisor
            seen = supervisor.finish()
        verdict = outcome.judge(seen)
        if outcome.exit_status(verdict.outcome, seen.command_status):
            raise SetupError("\n  ".join([
                f"the benchmark's guest ended {verdict.outcome}, with status {seen.command_status}",
                *complaints.decode(errors="replace").splitlines()[-10:],
                f"logs: {supervisor.machine.folder}"]))

    def run(self, plan: Plan, kernel: str | None = None, qemu_arguments: Sequence[str] = ()) -> str:
        """Return what the plan's command prints. More devices need a plan that is not `warm`."""
        output = bytearray()
        with self.guest(plan, output, kernel, qemu_arguments):
            pass
        return output.decode(errors="replace")
