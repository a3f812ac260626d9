# SPDX-License-Identifier: GPL-2.0-or-later
"""perftest between two QPs of one device, beside Linux's rxe in the same guest."""

import time
from statistics import median

from ...vm.plan import Plan
from ..harness import PROFILED_SECONDS, Bench, Row, script

MESSAGE = 65536
IDLE_QPS = 60000
IDLE_TURNS = 15
MIB = 1 << 20

# The figure is a column of the one line that starts with the message's size.
PERFTEST = """
unset MLX5_POST_SEND_PREFER_BF
call() {
    column=$1 server=$2 && shift 2
    "$@" --CPU-freq --gid-index 1 "$server" | awk -v c="$column" '$1 ~ /^[0-9]+$/ { print $c }'
}
measure() {
    column=$1 && shift
    "$@" --CPU-freq --gid-index 1 >/dev/null &
    until ss -Hltn sport = 18515 | grep -q .; do sleep 0.1; done
    call "$column" localhost "$@"
    wait $!
}
"""
ONE_GUEST = f"""{PERFTEST}
modprobe -a dummy rdma_rxe
ip link add soft type dummy
ip address add 10.0.3.15/24 dev soft
ip link set soft up
rdma link add rxe0 type rxe netdev soft
for device in mlx5_0 rxe0; do
    [ $device = rxe0 ] && scale=1 || scale=40
    measure 4 ib_write_bw --ib-dev $device --noPeak --size {MESSAGE} --iters $((1000 * scale))
    measure 5 ib_send_bw --ib-dev $device --noPeak --size 64 --iters $((10000 * scale))
    measure 5 ib_read_lat --ib-dev $device --iters 1000
done
"""

# Apart, since the sampling costs time of its own.
PROFILED = f"""{PERFTEST}
echo writes
measure 4 ib_write_bw --noPeak --size {MESSAGE} --duration {PROFILED_SECONDS} >/dev/null
echo sends
measure 5 ib_send_bw --noPeak --size 64 --duration {PROFILED_SECONDS} >/dev/null
"""

# The two NICs take turns, so that a change in the host's load meets both alike.
CROWDED = f"""
unset MLX5_POST_SEND_PREFER_BF
mlx5sim-rc --mib 1 --idle-qps {IDLE_QPS} -- sh -ec '
    for turn in $(seq {IDLE_TURNS}); do
        for device in mlx5_0 mlx5_1; do mlx5sim-rc --device $device --mib 600; done
    done' | awk 'NR > 1 {{ print $(NF - 1) }}'
"""


def _two_guests(length: str, first: str = "") -> Plan:
    """With jumbo frames, RoCE takes its largest MTU."""
    writes = f"ib_write_bw --noPeak --size {MESSAGE} {length}"
    return Plan(script(f"""{PERFTEST}
        ip link set eth0 mtu 9000
        ssh guest1 'ip link set eth0 mtu 9000; {writes} --CPU-freq --gid-index 1' >/dev/null &
        ssh guest1 'until ss -Hltn sport = 18515 | grep -q .; do sleep 0.1; done'
        {first}
        call 4 guest1 {writes}
        wait $!
        """), timeout=300, guests=2)


def _shares(bench: Bench) -> list[Row]:
    return [*bench.device_shares(Plan(script(PROFILED), cpus=2, warm=True, timeout=300)),
            *bench.device_shares(_two_guests(f"--duration {PROFILED_SECONDS}",
                                             "echo writes between two; exec >/dev/null"))]


def _memcpy_rate() -> float:
    source, target = memoryview(bytearray(MESSAGE)), memoryview(bytearray(MESSAGE))
    copies = 20000
    began = time.perf_counter()
    for _ in range(copies):
        target[:] = source
    return copies * MESSAGE / MIB / (time.perf_counter() - began)


def measure(bench: Bench) -> list[Row]:
    output = bench.run(Plan(script(ONE_GUEST), cpus=2, timeout=900))
    write, send, read, rxe_write, rxe_send, rxe_read = map(float, output.split())
    memcpy = _memcpy_rate()
    between = float(bench.run(_two_guests("--iters 40000")))
    rates = [float(word) for word in bench.run(
        Plan(script(CROWDED), nics=2, memory_mib=2048, timeout=900)).split()]
    return [Row("64 KiB writes", "MiB/s", write, rxe_write, "rxe"),
            Row("64-byte sends", "messages/s", send * 1e6, rxe_send * 1e6, "rxe"),
            Row("read latency, median", "us", read, rxe_read, "rxe", lower_is_better=True),
            Row("64 KiB writes", "MiB/s", write, memcpy, "the host's memcpy"),
            Row("64 KiB writes between two QEMUs", "MiB/s", between, write, "within one"),
            Row(f"beside {IDLE_QPS:,} idle QPs", "MiB/s", median(rates[::2]), median(rates[1::2]),
                "no idle QP"),
            *([] if bench.comparing else _shares(bench))]
