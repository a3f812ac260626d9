# SPDX-License-Identifier: GPL-2.0-or-later
"""Findings by cause: the driver's line from which each went wrong, however it got there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..kernel import symbols as kernel_symbols
from ..kernel.kernels import Kernel
from ..kernel.symbols import Place
from .campaign import Campaign
from .finding import Finding

DRIVER = ("mlx5_core", "mlx5_ib")

Groups = dict[str, list[Finding]]


@dataclass(frozen=True)
class Causes:
    findings: Groups
    hangs: Groups


def _place(finding: Finding) -> Place | None:
    """Return the innermost frame in the driver, or else the innermost of all."""
    frames = [place for place in map(Place.search, finding.stack) if place]
    depth = next((depth for depth, each in enumerate(frames) if each.module in DRIVER), 0)
    if not frames:
        return None
    # A caller's frame is the instruction after its call, which may be on the next line.
    return replace(frames[depth], offset=frames[depth].offset - bool(depth))


def grouped(findings: Sequence[Finding], kernel: Kernel) -> Groups:
    """Without debug information, a function stands for its lines."""
    places = [_place(each) for each in findings]
    located = kernel_symbols.locate(kernel, filter(None, places))
    groups: Groups = {}
    for finding, place in zip(findings, places):
        # Not a header's helper, which many places have inlined.
        line = next((each for each in (located.get(place, []) if place else [])
                     if each.file.endswith(".c")), None)
        name = place.function.partition(".")[0] if place else finding.function
        cause = f"{line.function}() at {line.file}:{line.line}" if line else f"{name}()"
        groups.setdefault(cause, []).append(finding)
    return groups


def of(campaign: Campaign, kernel: Kernel) -> Causes:
    return Causes(grouped(campaign.listed(hangs=False), kernel),
                  grouped(campaign.listed(hangs=True), kernel))
