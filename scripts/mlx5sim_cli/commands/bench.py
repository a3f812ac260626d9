# SPDX-License-Identifier: GPL-2.0-or-later
"""`bench`: run one of the modules in benchmarks/, and print its rows."""

import argparse
import importlib
import pkgutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from types import ModuleType

from ..bench import benchmarks
from ..bench.harness import Bench, Row, beside
from ..kernel import kernels
from ..util import outputs
from ..util.errors import EXIT_GOOD, UsageError, hint
from ..vm import qemu_arguments
from . import inputs, options

# Those in which the kernel, not the device, does most of the work.
KERNEL_BENCHMARKS = ("teardown", "tracer", "poll")


def _modules() -> dict[str, ModuleType]:
    return {found.name: importlib.import_module(f"{benchmarks.__name__}.{found.name}")
            for found in pkgutil.iter_modules(benchmarks.__path__)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?",
                        help="without one, list the benchmarks, or compare two kernels in "
                             + ", ".join(KERNEL_BENCHMARKS))
    parser.add_argument("--kernel", metavar="K", action="append", default=[],
                        help=f"the guest's kernel (default {kernels.DEFAULT}); a second one "
                             "becomes the peer")
    options.add_patches(parser)
    parser.add_argument("--adversarial", action="store_true",
                        help="switch the hardened mode on, in each kernel that has it")
    parser.add_argument("--repeat", metavar="N", type=options.integer(1, 100), default=1,
                        help="measure N times, and show the medians")
    parser.add_argument("--json", metavar="FILE", type=Path, help="write the rows here")
    options.add_qemu_source(parser)


def median_row(samples: Sequence[Row]) -> Row:
    peers = [row.peer for row in samples if row.peer is not None]
    return replace(samples[0], ours=median(row.ours for row in samples),
                   peer=median(peers) if peers else None)


def _figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(rows: Sequence[Row], compared: Sequence[str] = ()) -> str:
    lines = [("", "unit", *(compared or ("ours", "peer")), "ratio", ""),
             *((row.name, row.unit, _figure(row.ours), _figure(row.peer), _figure(row.ratio),
                f"peer: {row.peer_name}" if row.peer_name and not compared else "")
               for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join("  ".join(f"{cell:{align}{width}}" for cell, align, width
                               in zip(line, "<<>>><", widths)).rstrip() for line in lines)


def measure(module: ModuleType, benches: Sequence[Bench], repeat: int) -> list[Row]:
    samples: dict[tuple[str, str, str | None], list[Row]] = {}
    # Two kernels take turns, so that a change in the host's load meets both alike.
    for _ in range(repeat):
        ours, *other = [module.measure(bench) for bench in benches]
        for row in beside(ours, other[0], benches[1].kernel) if other else ours:
            samples.setdefault((row.name, row.unit, row.peer_name), []).append(row)
    return [median_row(each) for each in samples.values()]


def main(args: argparse.Namespace) -> int:
    modules = _modules()
    if args.name is not None or len(args.kernel) > 1:
        outputs.claim({"--json": args.json}, inputs.of_kernels(args.kernel, args.patch))
    if args.name is not None and args.name not in modules:
        raise UsageError(f"unknown benchmark '{args.name}'" + hint(args.name, modules))
    if len(args.kernel) > 2:
        raise UsageError("`bench` compares two kernels at most")
    comparing = len(args.kernel) == 2
    if args.name is None and not comparing:
        for name, module in modules.items():
            print(f"{name:10}{str(module.__doc__).splitlines()[0]}")
        return EXIT_GOOD
    builds_patches = getattr(modules.get(args.name), "BUILDS_PATCHES", False)
    # One kernel twice is of use too: it shows the noise, or with --patch, what that costs.
    choices = args.kernel or [kernels.DEFAULT]
    for choice in choices:
        kernels.check_choice(choice)
    if not builds_patches:
        choices[0] = options.with_patches(choices[0], args)
    options.check_adversarial(choices, args)
    benches = [Bench(choice, args.qemu_src, args.adversarial, comparing, args.patch)
               for choice in choices]
    names = [kernels.name(choice) for choice in choices]
    if args.name:
        rows = measure(modules[args.name], benches, args.repeat)
    else:
        rows = [replace(row, name=f"{name}: {row.name}") for name in KERNEL_BENCHMARKS
                for row in measure(modules[name], benches, args.repeat)]
    print(table(rows, names if comparing else ()))
    outputs.write_json(args.json, {
        "format": 1, "name": args.name, "kernel": names[0], "repeat": args.repeat,
        "accelerator": qemu_arguments.accelerator(), "rows": [row.to_json() for row in rows]})
    return EXIT_GOOD
