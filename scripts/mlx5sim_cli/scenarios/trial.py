# SPDX-License-Identifier: GPL-2.0-or-later
"""One scenario on one kernel, run once or many times: a cell of `check`'s table."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from ..guest.boot_files import BootFiles
from ..run import session
from ..util.errors import SetupError
from ..vm.plan import Plan
from . import without_fault
from .expectation import Expectation
from .scenario import Scenario
from .without_fault import HonestRun, HonestRuns, Proof

PROOF_STATUSES = {"met": "failed", "undecided": "undecided"}
PROOF_CELLS = {"missed": "not without its fault", "delivered": "lie delivered",
               "no-fault": "has no fault", "met": "also without its fault",
               "undecided": "undecided without its fault"}


def _label(result: session.Result, status: str) -> str:
    """The kernel may have done no wrong, and the workload have failed by itself."""
    label, exited = result.outcome.label, result.seen.command_status
    blames_workload = status != "passed" and label == "clean" and exited
    return f"{label}, but the workload exited with {exited}" if blames_workload else label


@dataclass
class Trial:
    scenario: Scenario
    boot: BootFiles
    adversarial: bool
    # A reason not to run that is not the scenario's.
    skip: str | None = None
    results: list[session.Result] = field(default_factory=list)
    # Runs that gave no result, since the guest did not boot or QEMU died.
    errors: list[str] = field(default_factory=list)
    # Whether it must also miss its expectation without its fault, and that run, if it has a fault.
    needs_proof: bool = False
    honest: HonestRun | None = None

    @property
    def kind(self) -> str:
        return session.kind_of(self.adversarial)

    @property
    def expected(self) -> Expectation | str:
        """The expectation, or the reason to skip."""
        return self.skip or self.scenario.expectation(self.kind, self.boot.kernel)

    @property
    def plan(self) -> Plan:
        expected, plan = self.expected, self.scenario.plan
        read_once = isinstance(expected, Expectation) and bool(expected.read_once)
        return replace(plan, adversarial=self.adversarial,
                       double_fetches=plan.double_fetches or read_once)

    def record(self, run: Callable[[], session.Result]) -> None:
        try:
            self.results.append(run())
        except SetupError as error:
            self.errors.append(str(error))

    def demand_proof(self, runs: HonestRuns) -> None:
        self.needs_proof = True
        if not isinstance(self.expected, str) and without_fault.has_fault(self.plan):
            self.honest = runs.find(self.boot, self.plan)

    def _status_with_fault(self) -> tuple[str, str]:
        expected = self.expected
        if isinstance(expected, str):
            return "skipped", expected
        status, reason = expected.judge([(result.outcome, result.seen) for result in self.results])
        if self.errors and status != "failed":
            return "undecided", self.errors[0]
        return status, reason

    def proof(self) -> Proof | None:
        """Return None if none was asked for, or if there is no pass to prove."""
        expected = self.expected
        if (not self.needs_proof or isinstance(expected, str)
                or self._status_with_fault()[0] != "passed"):
            return None
        if not self.honest:
            return Proof("no-fault", "it has no fault")
        return self.honest.proof(expected, self.results)

    def status(self) -> tuple[str, str]:
        """Return `passed`, `failed`, `undecided` or `skipped`, and why, unless it passed."""
        proof = self.proof()
        if proof and proof.kind in PROOF_STATUSES:
            return PROOF_STATUSES[proof.kind], proof.reason
        return self._status_with_fault()

    def misses(self) -> list[session.Result]:
        expected = self.expected
        return [result for result in self.results if isinstance(expected, Expectation)
                and expected.miss(result.outcome, result.seen)]

    def evidence(self) -> list[session.Result]:
        """Return the runs that show why it did not pass."""
        if self.proof() and self.honest and self.honest.result and self.status()[0] != "passed":
            return [self.honest.result]
        return self.misses()

    def cell(self) -> str:
        status, _ = self.status()
        if status == "skipped":
            return status
        counts = Counter(["error"] * len(self.errors))
        counts.update(_label(result, status) for result in self.results)
        text = ", ".join(f"{label} {count}/{counts.total()}" if counts.total() > 1 else label
                         for label, count in counts.most_common())
        if proof := self.proof():
            text += f"; {PROOF_CELLS[proof.kind]}"
        return text if status == "passed" else f"FAIL: {text}"

    def to_json(self) -> dict[str, Any]:
        status, reason = self.status()
        proof = self.proof()
        return {"kernel": self.boot.kernel.name, "kind": self.kind, "status": status,
                "reason": reason or None, "hits": len(self.results) - len(self.misses()),
                "runs": [result.to_json() for result in self.results],
                "without_fault": proof and {"proof": proof.kind, "reason": proof.reason,
                                            "run": self.honest and self.honest.to_json()}}
