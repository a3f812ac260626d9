# SPDX-License-Identifier: GPL-2.0-or-later
"""Firmware traces that the driver formats in a second, and the device's share of the work."""

import json
import time

from ...run.supervisor import Supervisor
from ...vm.machine import FIRST_NIC
from ...vm.plan import Plan
from .. import profiler
from ..harness import SAMPLES, Bench, Row, script, share_rows, stack_row

LINES = 1_000_000
MESSAGE = {"format": "QP 0x%x at %llx: %u bytes", "parameters": [0x1234, 0xffff0000beef, 4096]}
FUNCTION = "mlx5_fw_tracer_handle_traces"
# The first has the driver load the string.
ONE_LINE = f"mlx5sim-fw-trace --lines 1 -- mlx5sim-qmp mlx5sim-trace '{json.dumps(MESSAGE)}'"


def _plan(floods: int) -> Plan:
    """The guest ends once the tracepoint has counted every line, so a lost one shows as a hang."""
    return Plan(script(f"""
        {ONE_LINE} >/dev/null
        echo loaded
        until awk '/^(entries|overrun|read events):/ {{ n += $NF }}
                   END {{ exit n <= {floods * LINES} }}' \\
            /sys/kernel/tracing/per_cpu/cpu0/stats; do sleep 1; done
        """), warm=True, timeout=300)


def _flood(guest: Supervisor) -> tuple[float, float]:
    """Send the lines; return the seconds that took, on the clock and of QEMU's CPU time."""
    def written() -> int:
        guest.read_counters()
        return guest.counters["traces"]

    goal = written() + LINES
    began, cpu_began = time.monotonic(), profiler.cpu_seconds(guest.machine.pid)
    guest.machine.monitor.execute("mlx5sim-trace", {**FIRST_NIC, **MESSAGE, "count": LINES})
    guest.run_until(lambda: written() >= goal)
    return time.monotonic() - began, profiler.cpu_seconds(guest.machine.pid) - cpu_began


def _stack(bench: Bench) -> Row:
    with bench.metered(FUNCTION, ONE_LINE, f"{ONE_LINE}\n" * SAMPLES) as meter:
        return stack_row(FUNCTION, [meter.stack_bytes() for _ in range(SAMPLES)])


def measure(bench: Bench) -> list[Row]:
    output = bytearray()
    profile = None
    with bench.guest(_plan(1 if bench.comparing else 2), output.extend) as guest:
        guest.run_until(lambda: bool(output))
        seconds, cpu_seconds = _flood(guest)
        if not bench.comparing:
            # Apart, since the sampling costs time of its own.
            with profiler.sampled(guest.machine.pid) as profile:
                _flood(guest)
    rows = [Row("lines formatted", "lines/s", LINES / seconds),
            Row("lines formatted, by QEMU's CPU time", "lines/s", LINES / cpu_seconds),
            _stack(bench)]
    return rows + share_rows({"device's share of QEMU's time": profile} if profile else {})
