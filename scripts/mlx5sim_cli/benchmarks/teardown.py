# SPDX-License-Identifier: GPL-2.0-or-later
"""Closing a device with 256 DEVX QPs left, beside Linux 6.12, which destroys one at a time."""

import json
import re

from ..bench import Bench, Row, script
from ..plan import Plan, Rules

PEER = "6.12"
QPS = 256
HOLD_MS = 20

PLAN = Plan(script(f"""
    # The first run has QEMU translate the code.
    mlx5sim-devx --qps 16 >/dev/null
    mlx5sim-devx --qps {QPS}
    mlx5sim-signal slow
    mlx5sim-devx --qps {QPS}
    mlx5sim-qmp query-mlx5sim-commands
    """), (Rules(f"on cmd opcode=DESTROY_QP after=slow do hold for={HOLD_MS}ms", "bench"),),
    warm=True, timeout=120)


def _figures(bench: Bench, kernel: str) -> tuple[float, float, float]:
    """Return the milliseconds with the hold and without, and the most destroys in flight."""
    output = bench.run(PLAN, kernel)
    prompt, slow = map(float, re.findall(r"in ([\d.]+) ms", output))
    peaks = {each["name"]: each["peak"] for each in json.loads(output.splitlines()[-1])}
    return slow, prompt, peaks["DESTROY_QP"]


def measure(bench: Bench) -> list[Row]:
    slow, prompt, peak = zip(_figures(bench, bench.kernel), _figures(bench, PEER))
    peer = f"Linux {PEER}"
    return [Row(f"close, each destroy held {HOLD_MS} ms", "ms", *slow, peer, lower_is_better=True),
            Row("destroys in flight", "commands", *peak, peer),
            Row("close, nothing held", "ms", *prompt, peer, lower_is_better=True)]
