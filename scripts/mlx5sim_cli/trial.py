# SPDX-License-Identifier: GPL-2.0-or-later
"""One scenario on one kernel, run once or many times: a cell of `check`'s table."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from . import session
from .errors import SetupError
from .expectation import Expectation
from .parts import Parts
from .plan import Plan
from .scenario import Scenario


@dataclass
class Trial:
    scenario: Scenario
    parts: Parts
    adversarial: bool
    # A reason not to run that is not the scenario's.
    skip: str | None = None
    results: list[session.Result] = field(default_factory=list)
    # Runs that gave no result, since the guest did not boot or QEMU died.
    errors: list[str] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return session.kind_of(self.adversarial)

    @property
    def expected(self) -> Expectation | str:
        """The expectation, or the reason to skip."""
        return self.skip or self.scenario.expectation(self.kind, self.parts.kernel)

    @property
    def plan(self) -> Plan:
        expected, plan = self.expected, self.scenario.plan
        read_once = isinstance(expected, Expectation) and bool(expected.read_once)
        return replace(plan, adversarial=self.adversarial,
                       double_fetches=plan.double_fetches or read_once)

    def run_once(self) -> None:
        try:
            self.results.append(session.run(self.parts, self.plan))
        except SetupError as error:
            self.errors.append(str(error))

    def status(self) -> tuple[str, str]:
        """Return `passed`, `failed`, `undecided` or `skipped`, and why, unless it passed."""
        expected = self.expected
        if isinstance(expected, str):
            return "skipped", expected
        fired = [result for result in self.results if result.verdict.outcome != "not-fired"]
        if problem := expected.problem([(result.verdict, result.seen) for result in fired]):
            return "failed", problem
        doubts = self.errors + [result.verdict.summary for result in self.results
                                if result.verdict.outcome == "not-fired"]
        return ("undecided", doubts[0]) if doubts else ("passed", "")

    def misses(self) -> list[session.Result]:
        expected = self.expected
        return [result for result in self.results if isinstance(expected, Expectation)
                and expected.miss(result.verdict, result.seen)]

    def cell(self) -> str:
        status, _ = self.status()
        if status == "skipped":
            return status
        counts = Counter(["error"] * len(self.errors))
        counts.update(result.verdict.label for result in self.results)
        text = ", ".join(f"{label} {count}/{counts.total()}" if counts.total() > 1 else label
                         for label, count in counts.most_common())
        return text if status == "passed" else f"FAIL: {text}"

    def to_json(self) -> dict[str, Any]:
        status, reason = self.status()
        return {"kernel": self.parts.kernel.name, "kind": self.kind, "status": status,
                "reason": reason or None, "hits": len(self.results) - len(self.misses()),
                "runs": [result.to_json() for result in self.results]}
