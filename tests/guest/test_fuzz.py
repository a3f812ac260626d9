# SPDX-License-Identifier: GPL-2.0-or-later
"""The fuzzer on real kernels."""

import json
import os
import re
import signal
import socket
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest import mock

from guest_support import (COMMAND, HARDENED, QEMU, GuestTest, needs_full, needs_hardened,
                           prepare_boot)
from mlx5sim_cli.fuzzing import engine, executor, finding, symbols, target, tools
from mlx5sim_cli.qemu import source as qemu_source

FIRST = "on cqe queue=umr nth=1 after=go do"
NOTHING_NEW = {"edges": [], "code": [], "operands": []}
WARNS = "on time at=1us after=go do emit pages ec_function=0xfffe"
KERNEL_TEXT = 0xffffffff80000000


def descendants(pid):
    children = [int(word) for path in Path(f"/proc/{pid}/task").glob("*/children")
                for word in path.read_text().split()]
    return [*children, *(each for child in children for each in descendants(child))]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Fuzz(GuestTest):
    def setUp(self):
        super().setUp()
        if not tools.meson_options(qemu_source.find(QEMU)):
            self.skipTest("the fuzzer needs QEMU 11.1")

    def fuzz(self, *words):
        run = self.mlx5sim("fuzz", "--json", "report.json", "--seed", "1", *words)
        self.assertIsNotNone(run.json, run.stderr)
        return run

    def test_the_executor_gives_each_input_one_verdict(self):
        ready = prepare_boot()
        cases = [(f"{FIRST} edit qpn=0xdead", "crashed", "mlx5_ib_poll_cq"),
                 ("", "accepted", None),
                 (f"{FIRST} hold for=1ms", "accepted", None),
                 ("on wqe queue=umr nth=1 do fail", "handled", None),
                 (f"{FIRST} drop", "blocked", "mlx5r_umr_post_send_wait"),
                 # A later wait that has a time limit does not hide it.
                 (f"{FIRST} drop\non cmd nth=1 after=go do drop", "blocked",
                  "mlx5r_umr_post_send_wait"),
                 # This wait is for no completion.
                 (f"{FIRST} emit cqe queue=umr\non wqe queue=umr nth=1 after=go do fail",
                  "blocked", "mlx5r_umr_post_send_wait"),
                 ("on cmd nth=1 after=go do drop", "slow", None),
                 (f"{FIRST} drop\n{WARNS}", "warned", "pages_work_handler"),
                 ("on cqe do edit opcode=REQ_ERR syndrome=WR_FLUSH_ERR", "spinning", None),
                 ("on cqe do", "invalid", None)]
        with executor.start(executor.Setup(ready, tools.prepare(QEMU), target.load("umr"))) as one:
            one.boot()
            first, second = ([one.run(rules) for rules, _, _ in cases] for _ in range(2))
        for (rules, verdict, function), record, again in zip(cases, first, second):
            with self.subTest(rules):
                self.assertEqual(record["verdict"], verdict)
                self.assertEqual(again, record | NOTHING_NEW)
                if function:
                    self.assertEqual(finding.of_record(record, one.symbols).function, function)

    def repeat(self, name, *inputs):
        """Return the executor, and the record of each input, which must do the same again."""
        setup = executor.Setup(prepare_boot(), tools.prepare(QEMU), target.load(name))
        one = self.enterContext(executor.start(setup))
        one.boot()
        first, second = ([one.run(rules) for rules in inputs] for _ in range(2))
        self.assertEqual(second, [record | NOTHING_NEW for record in first])
        return one, first

    def test_a_held_cpu_lets_the_other_run_and_always_in_the_same_way(self):
        place = "on code symbol=mlx5_ib_reg_user_mr nth=1 do"
        crash = f"{place} emit cqe queue=umr qpn=0xdead"
        one, records = self.repeat("race", f"{place} hold for=8ms", f"{place} hold until=never",
                                   f"{place} hold until=never\n{crash}",
                                   "on fetch entry=cqe queue=umr field=qpn do edit sop^=1")
        self.assertEqual([record["verdict"] for record in records[:3]],
                         ["accepted", "slow", "crashed"])
        self.assertGreater(records[0]["nanoseconds"], one.honest["nanoseconds"] + 4e6)
        self.assertTrue(all(rule["fired"] for record in records for rule in record["rules"]))
        self.assertIn('on code symbol="mlx5_ib_poll_cq" nth=', one.menu)
        self.assertIn("on fetch entry=cqe queue=umr field=sop nth=4 after=go do edit sop^=1",
                      one.double_fetches())

    @needs_full
    def test_a_lie_reaches_the_probe_and_the_recovery(self):
        for name in ("probe", "recovery"):
            with self.subTest(name):
                one, [record] = self.repeat(name, "on cmd opcode=CREATE_EQ nth=1 do fail")
                self.assertEqual([rule["fired"] for rule in record["rules"]], [1])
                self.assertIn(record["verdict"], ("handled", "blocked"))
                self.assertIn("on reply opcode=MANAGE_PAGES nth=", one.menu)

    def test_neither_a_heartbeat_nor_a_reseed_changes_a_long_execution(self):
        setup = executor.Setup(prepare_boot(), tools.prepare(QEMU), target.load("umr"))
        with executor.start(setup) as one:
            one.boot()
            one.limit(200_000_000, idle_nanoseconds=30_000_000_000)
            records = [one.run(f"{FIRST} drop") for _ in range(3)]
        self.assertEqual([(record["verdict"], record["instructions"]) for record in records],
                         [("blocked", records[0]["instructions"])] * 3)

    @needs_full
    def test_no_limit_cuts_a_stack_short(self):
        setup = executor.Setup(prepare_boot(), tools.prepare(QEMU), target.load("umr"))
        with executor.start(setup) as one:
            one.boot()
            whole = one.run(WARNS)
            stacks = []
            for instructions in range(1000, whole["instructions"], 2000):
                one.limit(instructions)
                stacks.append(one.run(WARNS)["stack"])
        self.assertEqual({tuple(stack) for stack in stacks}, {(), tuple(whole["stack"])})

    @needs_full
    def test_memory_that_an_input_touched_is_given_back(self):
        def resident_mib():
            pages = int(Path(f"/proc/{one.guest.pid}/statm").read_text().split()[1])
            return pages * os.sysconf("SC_PAGE_SIZE") >> 20

        umr = target.load("umr")
        with executor.start(executor.Setup(prepare_boot(), tools.prepare(QEMU), umr)) as one:
            one.boot()
            before = resident_mib()
            one.scale_limits(300)
            one.run(f"{FIRST} drop\non time at=1us after=go do emit pages num_pages=50000")
            swollen = resident_mib()
            for _ in range(1000):
                one.run("")
            after = resident_mib()
        self.assertGreater(swollen - before, 100)
        self.assertLess(after - before, 40)

    @needs_full
    def test_a_triple_fault_is_a_crash_and_leaves_no_trace(self):
        ready = prepare_boot()
        umr = target.load("umr")
        timed_reset = replace(umr, workload="""
            echo triple >/sys/kernel/reboot/type
            MLX5SIM_BEFORE_GO="$MLX5SIM_BEFORE_GO (sleep 5; echo b >/proc/sysrq-trigger) &"
        """ + umr.workload)
        with executor.start(executor.Setup(ready, tools.prepare(QEMU), timed_reset)) as one:
            one.boot()
            one.scale_limits(100)
            before = one.run(f"{FIRST} edit qpn=0xdead")
            for _ in range(50):
                reset, after = one.run(f"{FIRST} drop"), one.run(f"{FIRST} edit qpn=0xdead")
                self.assertEqual((reset["verdict"], reset["stack"]), ("crashed", []))
                self.assertEqual(after, before | NOTHING_NEW)

    @needs_full
    def test_a_cpu_that_only_takes_exceptions_is_a_crash(self):
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), "qtest")
        setup = executor.Setup(prepare_boot(), tools.prepare(QEMU), target.load("umr"),
                               qemu_arguments=("-qtest", f"unix:{path},server=on,wait=off",
                                               "-qtest-log", "none"))
        facts = symbols.Symbols.facts

        def break_handlers(kernel):
            """Each then starts with a load from an address that is not canonical."""
            link.connect(str(path))
            for each in kernel.functions:
                if re.fullmatch("asm_exc_(invalid_op|general_protection|double_fault)", each.name):
                    link.sendall(b"write %d 9 0xa10000000000000080\n" % (each.start - KERNEL_TEXT))
                    self.assertEqual(link.recv(3), b"OK\n")
            return facts(kernel)

        with socket.socket(socket.AF_UNIX) as link, executor.start(setup) as one, \
                mock.patch.object(symbols.Symbols, "facts", break_handlers):
            one.boot()
            one.control.settimeout(engine.STALL_SECONDS)
            before, stuck, after = (one.run(rules) for rules in ("", WARNS, ""))
        self.assertEqual(stuck["verdict"], "crashed")
        self.assertEqual(after, before | NOTHING_NEW)

    def test_a_wrong_menu_or_seed_is_refused_before_the_boot(self):
        (self.scratch / "mine.toml").write_text(
            target.load("umr").path.read_text().replace('"fail"', '"flail"'))
        (self.scratch / "fuzz-umr/corpus").mkdir(parents=True)
        (self.scratch / "fuzz-umr/corpus/seed").write_text("on cqe do edit qpm=1")
        (self.scratch / "lone.toml").write_text(
            target.load("race").path.read_text().replace("cpus = 2", ""))
        for name, complaint in (("lone.toml", "holds a CPU only with cpus = 2"),
                                ("mine.toml", "mine.toml: `on wqe queue=umr do flail`"),
                                ("umr", "corpus/seed:1:16: unknown field 'qpm'")):
            run = self.mlx5sim("fuzz", "--target", name)
            self.assertEqual(run.status, 2)
            self.assertIn(complaint, run.stderr)
            self.assertNotIn("booting", run.stderr)

    @needs_full
    def test_a_campaign_finds_a_crash_that_its_scenario_repeats(self):
        run = self.fuzz("--time", "10", "--boots", "0")
        self.assertEqual(run.status, 1)
        self.assertGreaterEqual(run.json["stability"], 90)
        self.assertRegex(run.stdout, r"^0:00:10 of fuzzing, [\d,]+ executions")
        sure = next(each for each in run.json["findings"] if "qpn" in each["rules"]
                    and each["stack"][0].startswith("mlx5_ib_poll_cq"))
        self.assertEqual(self.mlx5sim("check", "--cold", sure["scenario"]).status, 0)
        self.assertIn(sure["stack"][0], (self.scratch / "fuzz-umr/report.html").read_text())
        other = self.mlx5sim("fuzz", "--target", "eqe", "--out", "fuzz-umr")
        self.assertEqual(other.status, 2)
        self.assertIn("is a campaign with `--target umr", other.stderr)

    def state(self):
        path = self.scratch / "fuzz-umr/campaign.json"
        return json.loads(path.read_text()) if path.exists() else {"verdicts": {}}

    def await_progress(self, child, executions=2000):
        enough = sum(self.state()["verdicts"].values()) + executions
        while sum(self.state()["verdicts"].values()) < enough:
            self.assertIsNone(child.poll())
            time.sleep(0.5)

    def long_campaign(self, *words):
        return subprocess.Popen([*COMMAND, "fuzz", "--time", "300", "--boots", "0", *words],
                                cwd=self.scratch, stderr=subprocess.DEVNULL)

    def stop_once_under_way(self, number):
        """Return the campaign's state, after a signal that must leave no process behind."""
        with self.long_campaign() as child:
            self.await_progress(child)
            helpers = descendants(child.pid)
            child.send_signal(number)
        self.assertEqual(len(helpers), 3)
        deadline = time.monotonic() + 30
        while any(map(is_alive, helpers)):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.1)
        return self.state()

    @needs_full
    def test_a_campaign_outlives_one_of_its_qemus(self):
        with self.long_campaign("--jobs", "2") as child:
            self.await_progress(child)
            qemus = [pid for pid in descendants(child.pid)
                     if "qemu" in Path(f"/proc/{pid}/comm").read_text()]
            os.kill(qemus[-1], signal.SIGKILL)
            self.await_progress(child)
            child.terminate()
        self.assertEqual(len(qemus), 2)
        self.assertEqual(len(list(self.scratch.glob("fuzz-umr/fatal/*.rules"))), 1)
        self.assertTrue((self.scratch / "fuzz-umr/report.html").exists())
        self.assertFalse((self.scratch / "fuzz-umr/afl").exists())

    @needs_full
    def test_a_stalled_campaign_restarts_and_does_not_count_the_stall(self):
        with subprocess.Popen([*COMMAND, "fuzz", "--time", "300", "--boots", "0"], text=True,
                              cwd=self.scratch, stderr=subprocess.PIPE) as child:
            for program in ("afl-fuzz", "qemu"):
                self.await_progress(child, 200)
                os.kill(next(pid for pid in descendants(child.pid)
                             if program in Path(f"/proc/{pid}/comm").read_text()), signal.SIGSTOP)
                before = self.state()["seconds"]
                self.assertTrue(any("the campaign has stalled" in line for line in child.stderr))
                self.assertLess(self.state()["seconds"] - before,
                                engine.SAVE_SECONDS + 2 * engine.QUIET_SECONDS)
            self.await_progress(child, 200)
            child.terminate()
            child.communicate()
        self.assertEqual(self.state()["stalls"], 2)

    @needs_full
    def test_a_killed_campaign_resumes(self):
        killed = self.stop_once_under_way(signal.SIGKILL)
        queued = {path.read_bytes() for path in self.scratch.glob("fuzz-umr/afl/*/queue/id*")}
        self.assertTrue(killed["findings"])
        # Guidance works only if AFL++ goes on from the first input to those it has found.
        self.assertGreater(len({path.name.split(",")[1][:10] for path
                                in self.scratch.glob("fuzz-umr/afl/*/queue/id*,src:*")}), 3)
        resumed = self.stop_once_under_way(signal.SIGINT)
        self.assertLessEqual(queued - {b""}, {path.read_bytes() for path
                                              in self.scratch.glob("fuzz-umr/corpus/*")})
        self.assertEqual([each["stack"] for each in killed["findings"]],
                         [each["stack"] for each in resumed["findings"]][:len(killed["findings"])])
        for module, edges in killed["edges"].items():
            self.assertLessEqual(set(edges), set(resumed["edges"][module]))
        self.assertTrue((self.scratch / "fuzz-umr/report.html").exists())

    @needs_full
    def test_each_target_goes_beyond_its_honest_run(self):
        for name in set(target.names()) - {"umr"}:
            with self.subTest(name):
                self.fuzz("--target", name, "--time", "10", "--boots", "0")
                state = json.loads((self.scratch / f"fuzz-{name}/campaign.json").read_text())
                self.assertGreater(state["history"][-1][2], state["history"][0][2])

    @needs_full
    def test_a_known_bug_is_found_from_nothing(self):
        run = self.fuzz("--target", "first-use", "--kernel", "7.3.4", "--time", "30", "--boots=0")
        self.assertIn("get_queue_stats", " ".join(each["name"] for each in run.json["findings"]))

    @needs_full
    @needs_hardened
    def test_hardening_checks_are_reached(self):
        run = self.fuzz(*HARDENED, "--time", "60", "--boots", "0")
        self.assertLessEqual({"2", "3", "4", "6"}, set(run.json["checks"]))
