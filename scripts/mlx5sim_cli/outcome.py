# SPDX-License-Identifier: GPL-2.0-or-later
"""Judging a run: from what was observed to one outcome, with the kernel's lines as evidence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from . import driver_messages
from .double_fetches import Fetches
from .driver_messages import matches
from .errors import EXIT_BAD, EXIT_CANNOT_TELL
from .kernel_log import LEVEL_WARNING, Line, excerpt

# From best to worst.
OUTCOMES = ("clean", "accepted", "handled", "rejected", "not-fired",
            "failed", "warned", "hung", "crashed")

CRASH = re.compile(r"BUG: (?!workqueue lockup|sleeping function)|kernel BUG at|Oops[:\s]|"
                   r"general protection fault|Kernel panic|list_(add|del) (corruption|double add)|"
                   r"kernel tried to execute NX")
WARN = re.compile(r"WARNING: |UBSAN: |BUG: sleeping function")
DRIVER = re.compile(r"mlx5_|infiniband ")
IOMMU_FAULT = re.compile(r"DMAR: \[DMA (Read|Write)")


@dataclass
class Observations:
    # From the loading of the driver until the end, or until the guest was found to hang.
    log: list[Line] = field(default_factory=list)
    # Why the guest was found to hang, and the stacks that it gave then.
    hang: str | None = None
    stacks: list[Line] = field(default_factory=list)
    reset: bool = False
    command_status: int | None = None
    usable: bool = False
    hostile: bool = False
    # As QMP reports them.
    rules: list[dict[str, Any]] = field(default_factory=list)
    injections: int = 0
    # None unless the driver's loads were watched.
    fetches: Fetches | None = None

    @property
    def unfired(self) -> str | None:
        """Say what was asked of the device and never happened, if anything."""
        for rule in self.rules:
            if not rule["fired"]:
                return f"this rule never fired: {rule['rule']}"
        if self.hostile and not self.injections:
            return "the hostile device found nothing to forge"
        return None


@dataclass(frozen=True)
class Verdict:
    outcome: str
    summary: str
    evidence: Sequence[str] = ()
    check: str | None = None

    @property
    def label(self) -> str:
        return f"{self.outcome} (check {self.check})" if self.check else self.outcome


def _from_first(pattern: re.Pattern[str], log: Sequence[Line]) -> Sequence[Line]:
    return next((log[index:] for index, line in enumerate(log)
                 if line.from_kernel and pattern.match(line.text)), [])


def _from_first_unexpected_warn(log: Sequence[Line]) -> Sequence[Line]:
    excused = [warn for warn, companion in driver_messages.load().expected_warns
               if any(matches(companion, line.text) for line in log)]
    rest = _from_first(WARN, log)
    while rest and any(matches(warn, rest[0].text) for warn in excused):
        rest = _from_first(WARN, rest[1:])
    return rest


def driver_errors(log: Sequence[Line]) -> list[Line]:
    """Pick what the driver logged as a warning or worse, but not the frames of a backtrace."""
    harmless = driver_messages.load().harmless
    return [line for line in log if line.from_kernel and line.level <= LEVEL_WARNING
            and DRIVER.match(line.text) and not matches(harmless, line.text)]


def _rejection(log: Sequence[Line]) -> tuple[str | None, Sequence[Line]]:
    for index, line in enumerate(log):
        for name, patterns in driver_messages.load().checks.items():
            if line.from_kernel and matches(patterns, line.text):
                return name, log[index:]
    return None, []


def judge(seen: Observations) -> Verdict:
    """Return the worst outcome that applies. The IOMMU's faults come first in its evidence."""
    verdict = _judge_driver(seen)
    faults = excerpt([line for line in seen.log
                      if line.from_kernel and IOMMU_FAULT.match(line.text)], limit=5)
    if faults and verdict.outcome in ("clean", "accepted", "handled"):
        verdict = replace(verdict, outcome="handled",
                          summary="the IOMMU blocked an access, and the device works")
    return replace(verdict, evidence=[
        *(fault for fault in faults if fault not in verdict.evidence), *verdict.evidence])


def _judge_driver(seen: Observations) -> Verdict:
    check, rejection = _rejection(seen.log)
    errors = excerpt(driver_errors(seen.log))

    if crash := _from_first(CRASH, seen.log):
        return Verdict("crashed", "the kernel crashed", excerpt(crash, 40), check)
    if seen.reset:
        return Verdict("crashed", "the guest reset itself", excerpt(seen.log[-20:]), check)
    if seen.hang:
        return Verdict("hung", seen.hang, excerpt(seen.stacks, limit=200), check)
    if warning := _from_first_unexpected_warn(seen.log):
        return Verdict("warned", "the kernel gave an unexpected warning", excerpt(warning), check)
    if not seen.usable:
        return Verdict("failed", "the device is unusable", excerpt(seen.log, 1000)[-40:], check)
    if seen.unfired:
        return Verdict("not-fired", seen.unfired, errors, check)
    if check:
        return Verdict("rejected", f"hardening check {check} refused it, and the device works",
                       excerpt(rejection[:1]) + excerpt(driver_errors(rejection[1:])), check)
    # An error that goes only to the caller has been reported too.
    if errors or (seen.injections and seen.command_status):
        return Verdict("handled", "the driver reported an error, and the device works", errors)
    if seen.injections:
        return Verdict("accepted", "the driver carried on as if nothing had happened")
    return Verdict("clean", "nothing went wrong")


def exit_status(outcome: str, command_status: int | None) -> int:
    if outcome == "not-fired":
        return EXIT_CANNOT_TELL
    if OUTCOMES.index(outcome) >= OUTCOMES.index("failed") or command_status is None:
        return EXIT_BAD
    return command_status
