# SPDX-License-Identifier: GPL-2.0-or-later
"""The fuzzer's bookkeeping: targets, campaigns, findings and reports, with no guest."""

import json
import random
import shutil
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from unittest import mock

from cli_support import ScratchTest
from fuzz_support import IDENTITY, KERNEL, MODULES, TEXT, crash, record, symbols
from mlx5sim_cli.fuzzing import (afl, campaign, causes, chart, coverage, finding, menu, report,
                                 reproducer, target)
from mlx5sim_cli.kernel.symbols import Frame, Place
from mlx5sim_cli.scenarios import scenario

SAMPLE = Path(__file__).with_name("samples") / "campaign-1.json"
HOSTILE = '<script>alert("&")</script> """ \'\'\' \\ \x1b\x7f'


class Targets(ScratchTest):
    def test_all_load(self):
        self.assertEqual(target.names(),
                         ["cmd", "cqe", "eqe", "eswitch", "eth", "firmware", "first-use", "mad",
                          "odp", "probe", "queues", "race", "recovery", "tracer", "umr"])
        for name in target.names():
            self.assertIn("mlx5sim-exercise", target.load(name).workload)

    def test_the_menu_has_the_counts_of_an_honest_run(self):
        path = self.write("mine.toml", 'format = 1\ntitle = "t"\nworkload = "w"\n[[menu]]\n'
                                       'on = ["cqe", "time"]\ndo = "emit eqe"\n')
        self.assertEqual(menu.text(target.load(str(path)), {"cqe": ["cqe"]}, {"cqe": 8}),
                         "on cqe nth=11 after=go do emit eqe\non time at=0s after=go do emit eqe\n")

    def test_a_star_stands_for_each_opcode_and_code_for_each_function_that_was_seen(self):
        chosen = target.load(str(self.write(
            "mine.toml", 'format = 1\ntitle = "t"\nworkload = "w"\n[[menu]]\n'
                         'on = ["cmd opcode=*", "code", "fetch"]\ndo = "hold"\n')))
        events = menu.spelt_out(chosen, ["NOP", "ALLOC_PD", "ENABLE_HCA"], ["poll"])
        counts = dict(zip([each for listed in events.values() for each in listed], (0, 1, 4, 8)))
        self.assertEqual(menu.text(chosen, events, counts).splitlines(),
                         ["on cmd opcode=ALLOC_PD nth=2 after=go do hold",
                          "|on cmd opcode=ENABLE_HCA nth=6 after=go do hold",
                          'on code symbol="poll" nth=11 after=go do hold'])

    def test_operands_go_to_the_fields_that_were_lied_about(self):
        seen = record(rules=["r1: on cqe nth=2 do edit sop=1 byte[3]+=2 delay=1us"], operands=[37])
        seen["rules"].append({"text": "on cqe do edit qpn=1", "fired": 0})
        self.assertEqual(list(menu.of_operands(seen)), ["* 0x25", "byte[3] 0x25", "sop 0x25"])

    def test_a_finding_keeps_its_targets_rules_and_cpus(self):
        for name, rules, cpus in (("recovery", 2, 1), ("race", 1, 2)):
            text = reproducer.toml("t", "on cqe do drop\n", target.load(name), [],
                                   ["[expect.stock]", 'outcome = "hung"'])
            plan = scenario.load(self.write("found.toml", text), "found").plan
            self.assertEqual((plan.rules[0].text.count(" do "), plan.cpus), (rules, cpus))

    def test_mistakes_are_named(self):
        self.assertIn("did you mean 'umr'", self.refusal(target.load, "urm"))
        path = self.write("empty.toml", 'format = 1\ntitle = "t"\nworkload = "w"\n')
        self.assertIn("needs a [[menu]]", self.refusal(target.load, str(path)))
        path = self.write("half.toml", path.read_text() + '[[menu]]\non = "cqe"\ndo = "drop"\n'
                                                          '[[menu]]\non = "wqe"\n')
        self.assertIn("needs an 'on' and a 'do'", self.refusal(target.load, str(path)))
        path = self.write("lone.toml", path.read_text() + 'do = "drop"\n[device]\nlink = "ib"\n')
        self.assertIn("needs nics = 2", self.refusal(target.load, str(path)))
        for event, complaint in (("code symbol=poll", "just 'code'"), ("fetch", "another event")):
            path = self.write("odd.toml", 'format = 1\ntitle = "t"\nworkload = "w"\n[[menu]]\n'
                                          f'on = "{event}"\ndo = "hold"\n')
            self.assertIn(complaint, self.refusal(target.load, str(path)))


class Findings(ScratchTest):
    def test_a_cause_is_the_drivers_innermost_line_outside_headers(self):
        found = [finding.Finding("crashed", stack, "") for stack in (
            ["complete+0x8", "poll+0x21 [mlx5_ib]"], ["poll+0x20 [mlx5_ib]"],
            ["poll.cold+0x30 [mlx5_ib]"], ["process+0x4 [ib_core]"], [])]
        lines = {Place("poll", 0x20, "mlx5_ib"): [Frame("list_del", "include/list.h", 9),
                                                  Frame("poll_one", "cq.c", 7)]}
        with mock.patch.object(causes.kernel_symbols, "locate", lambda *_: lines):
            groups = causes.grouped(found, KERNEL)
        self.assertEqual({cause: len(group) for cause, group in groups.items()},
                         {"poll_one() at cq.c:7": 2, "poll()": 1, "process()": 1, "vmlinux()": 1})

    def test_the_stack_goes_from_the_fault_to_the_interrupt(self):
        found = finding.of_record(crash(), symbols())
        self.assertEqual(found.stack, ["poll+0x20 [mlx5_ib]", "process+0x8 [ib_core]",
                                       "handle_softirqs+0x5"])

    def test_groups_depend_on_the_place_and_on_nothing_else(self):
        def name(entry, shift=0):
            return finding.of_record(entry, symbols(shift)).name

        self.assertEqual(name(crash()), name(crash(shift=0x5000, below=TEXT + 0x410), 0x5000))
        self.assertNotEqual(name(crash()), name(crash(offset=0x24)))

    def test_a_wild_jump_is_blamed_on_its_origin(self):
        wild = record("crashed", stack=[TEXT + 5, TEXT + 0x105], place=MODULES + 0x304)
        self.assertEqual(finding.of_record(wild, symbols()).stack, ["process+0x4 [ib_core]"])

    def test_an_expected_warning_is_excused(self):
        self.assertEqual([fact["start"] for fact in symbols().facts() if "excuse" in fact],
                         [MODULES + 0x100])

    def scenario_of(self, boots):
        found = replace(finding.of_record(crash(), symbols()), boots=boots,
                        report=["it crashed", HOSTILE, 'ends with "'])
        path = self.write("found.toml", reproducer.scenario_text(found, target.load("tracer"),
                                                                 KERNEL, False))
        loaded = scenario.load(path, "found")
        self.assertEqual(loaded.plan.rules[0].text.strip(), found.rules.strip())
        self.assertEqual(loaded.plan.properties, {"fw-trace": "on"})
        return loaded.expectation("stock", KERNEL)

    def test_a_scenario_expects_what_the_cold_boots_showed(self):
        sure = self.scenario_of([("crashed", True)] * 3)
        self.assertEqual((sure.outcomes, sure.rate), (("crashed",), None))
        self.assertRegex("RIP: 0010:poll+0x20", sure.log[0])
        for other in (" ? poll+0x20", " __poll+0x20"):
            self.assertNotRegex(other, sure.log[0])
        racy = self.scenario_of([("crashed", True), ("accepted", False), ("crashed", False),
                                 ("hung", False)])
        self.assertEqual((racy.rate, racy.otherwise), (0.25, ("accepted", "crashed", "hung")))
        self.assertIn("does not always fire", self.scenario_of([("not-fired", False)]))
        self.assertIn("only the fuzzer has seen it", self.scenario_of([("accepted", False)]))

    def test_a_cold_boot_can_only_make_a_finding_worse(self):
        def is_hang(verdict, outcome):
            return finding.Finding(verdict, [], "", boots=[(outcome, True)]).is_hang

        self.assertEqual([is_hang("crashed", "hung"), is_hang("warned", "hung"),
                          is_hang("blocked", "crashed"), is_hang("blocked", "accepted")],
                         [False, False, False, True])


class Campaigns(ScratchTest):
    def open(self, identity=IDENTITY):
        return campaign.opened(self.scratch / "out", identity)

    def refused(self, identity=IDENTITY):
        return self.refusal(self.open(identity).__enter__)

    def test_a_campaign_resumes_with_all_that_it_knew(self):
        with self.open() as first:
            first.absorb(record(edges=[MODULES + 4, 1], code=[MODULES, MODULES + 6]), symbols())
            self.assertTrue(first.absorb(crash(), symbols()))
            first.save()
        with self.open() as second:
            self.assertEqual(vars(second), vars(first))
            # After another boot, the modules are elsewhere.
            self.assertFalse(second.absorb(crash(shift=0x9000), symbols(0x9000)))
            second.absorb(record(edges=[MODULES + 0x9004, 1]), symbols(0x9000))
            self.assertEqual((second.edges, second.executions), ({"mlx5_ib": {9}}, 4))

    def test_the_sample_of_format_1_loads(self):
        (self.scratch / "out").mkdir()
        shutil.copy(SAMPLE, self.scratch / "out/campaign.json")
        loaded = campaign.Campaign.load(self.scratch / "out")
        self.assertEqual((loaded.identity.target, loaded.executions, loaded.edge_count),
                         ("umr", 1000, 3))
        self.assertEqual([(each.name, each.rate) for each in loaded.findings.values()],
                         [("crash-mlx5_ib_poll_cq-f4ffd2", "crashed in 2 of 3 cold boots")])

    def test_what_a_killed_afl_had_queued_is_kept(self):
        self.write("out/.lock", "")
        self.write("out/afl/job0/queue/id:000001,src:000000", "on cqe do drop\n")
        self.write("out/afl/job0/queue/id:000002,src:000001", "")
        with self.open() as resumed:
            afl.gather_corpus(resumed)
            self.assertEqual({path.read_bytes() for path in resumed.corpus.iterdir()},
                             {afl.HONEST_INPUT, b"on cqe do drop\n"})

    def test_another_campaigns_folder_is_refused(self):
        with self.open() as first:
            first.check_layout(symbols())
            first.save()
            self.assertIn("is running already", self.refused())
            first.layout = "other"
            self.assertIn("another build of the mlx5", self.refusal(first.check_layout, symbols()))
        self.assertIn("with `--target umr --kernel 7.3`, not `--target eth --kernel 7.3`",
                      self.refused(replace(IDENTITY, target="eth")))
        self.assertIn("another build of kernel 7.3", self.refused(replace(IDENTITY, image="4")))

    def test_a_changed_target_is_refused_and_the_old_one_offered(self):
        original = target.load("umr")
        with self.open() as running:
            running.check_target(replace(original, workload="mistyped"))
            running.check_target(original)
            running.check_layout(symbols())
            running.check_target(replace(original, menu=()))
            self.assertIn(f"`--target {self.scratch}/out/umr.toml`",
                          self.refusal(running.check_target, replace(original, workload="other")))
        self.assertEqual(target.load(str(self.scratch / "out/umr.toml")).plan, original.plan)

    def test_a_new_campaign_may_have_seeds(self):
        seed = self.write("out/corpus/mine.rules", "on cqe after=go do drop\n")
        with self.open() as seeded:
            afl.gather_corpus(seeded)
            self.assertEqual([rules.source for rules in seeded.seeds()], [str(seed)])

    def test_other_folders_are_refused_and_left_alone(self):
        self.write("out/thesis.tex", "")
        self.assertIn("neither empty nor a campaign", self.refused())
        self.assertEqual([path.name for path in (self.scratch / "out").iterdir()], ["thesis.tex"])
        self.write("out/campaign.json", json.dumps({"format": 2}))
        self.assertIn("reads only format 1", self.refused())
        for damaged in ("", "[]", '{"format": 1}'):
            self.write("out/campaign.json", damaged)
            self.assertIn("is damaged", self.refused())

    def test_the_history_stays_small(self):
        with self.open() as running:
            for second in range(10000):
                running.seconds = second
                running.edges["mlx5_ib"] = range(second)
                running.note_progress()
        self.assertLessEqual(len(running.history), campaign.HISTORY_POINTS)
        self.assertEqual((running.history[0][0], running.history[-1][0]), (0, 9999))


class Reports(ScratchTest):
    def test_functions_get_exactly_the_covered_bytes(self):
        chance = random.Random(1)
        for _ in range(100):
            spans = [(start, start + chance.randint(1, 0x90))
                     for start in chance.sample(range(0x170), chance.randint(0, 6))]
            functions = coverage.by_function({"mlx5_ib": spans}, symbols())
            self.assertEqual({each.function.start - MODULES + offset for each in functions
                              for offset in range(each.size) if each.covers(offset)},
                             {offset for span in spans for offset in range(*span)})

    def test_lcov_has_lines_or_else_functions(self):
        functions = coverage.by_function({"ib_core": [(0, 4)]}, symbols())
        self.assertIn("SF:ib_core.ko\nFN:1,process\nFNDA:1,process\n", coverage.lcov(functions, {}))
        file = coverage.SourceFile({7: True, 9: False}, {"poll": {7, 9}})
        self.assertEqual(coverage.lcov(functions, {"drivers/cq.c": file}).split(),
                         ["SF:drivers/cq.c", "FN:7,poll", "FNDA:1,poll", "FNF:1", "FNH:1", "DA:7,1",
                          "DA:9,0", "LF:2", "LH:1", "end_of_record"])

    def test_ticks_span_their_range(self):
        for low, high in ((0, 0), (0, 0.3), (0, 300), (812, 812), (812, 1490), (0, 86400)):
            ticks = chart.ticks(low, high)
            self.assertTrue(ticks[0] <= low and high <= ticks[-1] and 2 <= len(ticks) <= 8, ticks)

    def test_kernel_text_stays_text(self):
        running = campaign.Campaign(self.scratch, replace(IDENTITY, kernel=HOSTILE,
                                                          adversarial=True))
        running.absorb(record("rejected", [HOSTILE], check="2"), symbols())
        found = running.absorb(crash(rules=[HOSTILE]), symbols())
        found.report, found.stack = [HOSTILE] * 2, [HOSTILE]
        running.note_progress()
        report.write(running, causes.of(running, KERNEL), HOSTILE, KERNEL, symbols(), None)
        page = report.path(running).read_text()
        tags, texts, parser = [], [], HTMLParser()
        parser.handle_starttag = lambda name, _: tags.append(name)
        parser.handle_data = texts.append
        parser.feed(page)
        self.assertNotIn("script", tags)
        self.assertEqual(sum(HOSTILE in text for text in texts), 10)
        self.assertIn("no debug information", page)
