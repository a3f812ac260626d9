# SPDX-License-Identifier: GPL-2.0-or-later
"""The real driver formats what the firmware tracer sends."""

import json
import random
import string

from guest_support import GuestTest

LAPS = 4
STRINGS_PER_LAP = 250
MAX_RECORDS = 7
TEXT = string.ascii_letters + string.digits + " .,:;#=()[]'+-*/"
CONVERSIONS = ("%d", "%i", "%u", "%x", "%X", "%08x", "%#x", "%5d", "%.3u", "%c", "%llx")

# Three of these fill a block. The ring has 1,024, and a lap's strings take about 44, so after each
# run of filler they straddle the ring's end.
FILLER = {"format": "%x%x%x%x%x%x%x", "parameters": [0] * 7}
FILLER_LINE = "0" * 7
FILLER_COUNTS = (3 * 1002, *[3 * 980] * (LAPS - 1))


def printed(conversion, value):
    """Format one parameter by the driver's rules."""
    if conversion == "%llx":
        # It becomes %x%x, so the low half loses its leading zeros.
        return f"{value >> 32:x}{value & 0xffffffff:x}"
    return conversion % (value - (value >> 31 << 32) if conversion[-1] in "di" else value)


def random_message(chance):
    """Return a format, its parameters, and the line that the driver should make of them."""
    def text():
        return "".join(chance.choices(TEXT, k=chance.randrange(8)))

    template = line = "> " + text()
    parameters = []
    records = chance.randint(0, MAX_RECORDS)
    while records:
        conversion = chance.choice(CONVERSIONS[:-1] if records == 1 else CONVERSIONS)
        bits = 64 if conversion == "%llx" else 32
        value = (ord(chance.choice(TEXT)) if conversion == "%c" else
                 chance.getrandbits(chance.choice((1, 8, bits - 1, bits))))
        between = text() + chance.choice(("", "", "% "))
        template += conversion + between.replace("%", "%%")
        line += printed(conversion, value) + between
        parameters.append(value)
        records -= bits // 32
    return template, parameters, line


def trace(message):
    return f"mlx5sim-qmp mlx5sim-trace '{json.dumps(message)}' >/dev/null\n"


class Tracer(GuestTest):
    def test_1000_random_strings_across_ring_wraps(self):
        chance = random.Random(1)
        messages = [random_message(chance) for _ in range(LAPS * STRINGS_PER_LAP)]
        (self.scratch / "rules").write_text("".join(
            f'on time at=0s after=lap{index // STRINGS_PER_LAP} do emit trace "{template}" '
            f'{" ".join(map(str, parameters))}\n'
            for index, (template, parameters, _) in enumerate(messages)))
        (self.scratch / "send").write_text("".join(
            trace(FILLER | {"count": count}) + f"mlx5sim-signal lap{lap}\n"
            for lap, count in enumerate(FILLER_COUNTS)))
        total = len(messages) + sum(FILLER_COUNTS)

        run = self.boot(f"mlx5sim-fw-trace --lines {total} -- sh -e send",
                        "--rules", "rules", "--warm")
        self.assert_ends(run, "accepted", 0)
        lines = run.stdout.splitlines()
        self.assertEqual([line for line in lines if line != FILLER_LINE],
                         [line for _, _, line in messages])
        self.assertEqual((len(lines), run.json["device"]["traces"]), (total, total))

    def test_firmware_traces_its_own_work_and_the_dump_keeps_it(self):
        run = self.boot("mlx5sim-umr --rounds 1 || true\n"
                        + trace({"format": "mine at %llx", "parameters": [0xffff8000beef]})
                        + "sleep 1; devlink health dump show pci/0000:01:00.0 reporter fw",
                        "--fw-trace", "--warm",
                        "--fault", "on wqe queue=umr nth=1 do edit umr_mkey=0xdead00")
        self.assert_ends(run, "handled", 0)
        for pattern in ("INIT_HCA: object 0x0, status 0x0", r"QP 0x\w+ goes from state 2 to 3",
                        "UMR on key 0xdead00 failed", "injection 1,"):
            self.assertRegex(run.stderr, r"(?m)^0000:01:00.0 \[0x\w+\] 0 \[0x40\] " + pattern)
            self.assertRegex(run.stdout, "msg: " + pattern)
        self.assertIn("mine at ffff8000beef", run.stderr)
