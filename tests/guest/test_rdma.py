# SPDX-License-Identifier: GPL-2.0-or-later
"""RDMA programs on the device: alone, against another QEMU, and against Linux's rxe."""

import os
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from guest_support import GuestTest, needs_full
from mlx5sim_cli import host_packages, parts, session
from mlx5sim_cli.network import LOOPBACK, Network
from mlx5sim_cli.plan import Plan
from mlx5sim_cli.supervisor import Sinks

PROGRAMS = Path(__file__).with_name("verbs-programs.sh").read_text()
PROGRAM_COUNT = 10
TOOLS = "rdmacm-utils"

# Without mlx5_ib the port has no RoCE address, and passes RoCE frames up like any others.
BECOME_RXE = "rmmod mlx5_ib; modprobe rdma_rxe; rdma link add rxe0 type rxe netdev eth0"


class Rdma(GuestTest):
    def test_programs_on_one_device(self):
        run = self.boot(PROGRAMS + "each_program serve 10.0.2.15\n"
                        "run_sides 'ibv_xsrq_pingpong -g 1 -n 20' serve 10.0.2.15\n"
                        "run_sides 'rping -C 3 -V -a ::' serve fe80::5054:ff:fe15:b300%eth0",
                        "--with", TOOLS, "--timeout", "900")
        self.assert_ends(run, "clean", 0)
        self.assertEqual(run.stdout.count("passed:"), PROGRAM_COUNT + 2)

    @needs_full
    def test_a_gibibyte_arrives_over_a_bad_wire(self):
        faults = [word for action in ("drop", "emit", "hold for=1ms") for word in (
            "--fault", f"on packet dir=tx udp_dport=4791 prob=1% do {action}")]
        run = self.boot("mlx5sim-rc --mib 1024", *faults, "--timeout", "3000")
        self.assert_ends(run, "accepted", 0)
        self.assertIn("1024 MiB intact", run.stdout)

    @needs_full
    def test_rdma_cores_own_tests(self):
        run = self.boot("mlx5sim-verbs-tests 2>&1", "--with", "python3-pyverbs", "--cpus", "2")
        self.assertEqual(run.json["command_status"], 0, run.stdout)
        ran = int(re.search(r"^Ran (\d+) tests", run.stdout, re.MULTILINE)[1])
        skipped = int(re.search(r"^OK \(skipped=(\d+)\)", run.stdout, re.MULTILINE)[1])
        self.assertGreaterEqual(ran - skipped, 150)

    @needs_full
    def test_against_another_qemu_and_against_rxe(self):
        host_packages.require("tshark")
        [ready] = parts.prepare(qemu_source=os.environ.get("MLX5SIM_QEMU_SRC") or None,
                                packages=[TOOLS])
        with socket.create_server((LOOPBACK, 0)) as free:
            cable = f"{LOOPBACK}:{free.getsockname()[1]}"
        scripts = ("each_program serve; each_program serve; each_program 10.0.2.22",
                   f"each_program 10.0.2.21; {BECOME_RXE}; each_program 10.0.2.21\n"
                   "each_program serve; rdma link delete rxe0")
        networks = (Network(netdev=f"socket,listen={cable}", pcap=self.scratch / "frames"),
                    Network(netdev=f"socket,connect={cable}"))
        plans = [Plan(("sh", "-ec", f"{PROGRAMS}ip -4 address flush dev eth0\n"
                       f"ip address add 10.0.2.{21 + side}/24 dev eth0\n{scripts[side]}"),
                      properties={"mac": f"52:54:00:00:00:0{side + 1}"}, packages=(TOOLS,),
                      network=networks[side], timeout=900) for side in range(2)]
        outputs = bytearray(), bytearray()
        sinks = [Sinks(output.extend, output.extend) for output in outputs]
        with ThreadPoolExecutor() as threads, \
                session.supervised(ready, plans[0], sinks[0]) as guest:
            other = threads.submit(session.run, ready, plans[1], sinks[1])
            statuses = guest.finish().command_status, other.result().seen.command_status
        self.assertEqual((statuses, [output.count(b"passed:") for output in outputs]),
                         ((0, 0), [3 * PROGRAM_COUNT] * 2), b"\n".join(outputs).decode())

        opcodes = subprocess.check_output(
            ["tshark", "-r", self.scratch / "frames", "-Y", "udp.dstport == 4791", "-T", "fields",
             "-e", "infiniband.bth.opcode"], stderr=subprocess.DEVNULL, text=True).splitlines()
        self.assertNotIn("", opcodes)
        # RC's send, write, read, answers and fetch-and-add; UC's and UD's send.
        self.assertLessEqual({0, 1, 2, 6, 7, 8, 12, 13, 14, 15, 17, 18, 20, 32, 100},
                             set(map(int, opcodes)))
