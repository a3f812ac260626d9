# SPDX-License-Identifier: GPL-2.0-or-later
"""iperf3 between two NICs on a hub, beside QEMU's igb in the same guest."""

from collections.abc import Iterable
from itertools import product
from statistics import median

from ...vm.plan import Plan
from ..harness import PROFILED_SECONDS, Bench, Row, script

ROUNDS = 5
SECONDS = 2
SERVERS = {"ours": "10.0.2.16", "igb": "10.0.3.16"}
# The shell functions that set all four NICs up, with what their rows are called.
SETTINGS = {"defaults": "", "tuned": ", tuned"}
DIRECTIONS = {"TCP send": "", "TCP receive": "--reverse"}

SET_UP = """
modprobe igb
mlx5sim-peer
ip link set eth3 netns peer
ip address add 10.0.3.15/24 dev eth2
ip link set eth2 up
mlx5sim-peer ip address add 10.0.3.16/24 dev eth3
mlx5sim-peer ip link set eth3 up
mlx5sim-peer iperf3 --server --daemon
until iperf3 --client 10.0.3.16 --bytes 1M >/dev/null 2>&1; do sleep 0.5; done
ours() { ethtool "$1" eth0 $2; mlx5sim-peer ethtool "$1" eth1 $2; }
igb() { ethtool "$1" eth2 $2; mlx5sim-peer ethtool "$1" eth3 $2; }
defaults() {
    ours -K "lro off"
    ours -C "adaptive-rx on adaptive-tx on"
    igb -C "rx-usecs 3 tx-usecs 3"
}
tuned() {
    ours -K "lro on"
    ours -C "adaptive-rx off adaptive-tx off rx-usecs 500 rx-frames 128 tx-usecs 500 tx-frames 128"
    igb -C "rx-usecs 500 tx-usecs 500"
}
measure() {
    sleep 0.3
    iperf3 --format m "$@" | awk '/receiver/ { print $(NF - 2) }'
}
"""


def _igb_pair() -> list[str]:
    return [word for number in range(2) for word in (
        "-netdev", f"hubport,hubid=1,id=igb{number}",
        "-device", f"pcie-root-port,id=igb{number},chassis={21 + number},addr={0x1a + number:x}",
        "-device", f"igb,netdev=igb{number},bus=igb{number},romfile=")]


def _plan(commands: Iterable[str]) -> Plan:
    return Plan(script(SET_UP + "\n".join(commands)), packages=("iperf3",), nics=2, timeout=600)


def _shares(bench: Bench) -> list[Row]:
    return bench.device_shares(_plan(
        f"echo {row}; measure --client {SERVERS['ours']} --time {PROFILED_SECONDS} {option} "
        ">/dev/null" for row, option in DIRECTIONS.items()), _igb_pair())


def measure(bench: Bench) -> list[Row]:
    # They take turns, so that a change in the host's load meets both alike.
    turns = list(product(range(ROUNDS), SETTINGS, DIRECTIONS, SERVERS))
    commands = [f"{setting}; measure --client {SERVERS[nic]} --time {SECONDS} {DIRECTIONS[row]}"
                for _, setting, row, nic in turns]
    plan = _plan(commands)
    rates = list(zip(turns, map(float, bench.run(plan, qemu_arguments=_igb_pair()).split()),
                     strict=True))

    def rate(*wanted: str) -> float:
        return median(value for turn, value in rates if turn[1:] == wanted)

    def igb_at_best(setting: str, row: str) -> float:
        return max(rate(setting, row, "igb"), rate("defaults", row, "igb"))

    rows = [Row(row + suffix, "Mbit/s", rate(setting, row, "ours"), igb_at_best(setting, row),
                "igb") for setting, suffix in SETTINGS.items() for row in DIRECTIONS]
    return rows if bench.comparing else rows + _shares(bench)
