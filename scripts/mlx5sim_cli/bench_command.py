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

from . import benchmarks, kernels, options, qemu_arguments, text_file
from .bench import Bench, Row
from .errors import EXIT_GOOD, UsageError, hint


def _modules() -> dict[str, ModuleType]:
    return {found.name: importlib.import_module(f"{benchmarks.__name__}.{found.name}")
            for found in pkgutil.iter_modules(benchmarks.__path__)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help="without one, list the benchmarks")
    parser.add_argument("--kernel", metavar="K", default=kernels.DEFAULT,
                        help="the guest's kernel (default %(default)s)")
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


def table(rows: Sequence[Row]) -> str:
    lines = [("", "unit", "ours", "peer", "ratio", ""),
             *((row.name, row.unit, _figure(row.ours), _figure(row.peer), _figure(row.ratio),
                f"peer: {row.peer_name}" if row.peer_name else "") for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join("  ".join(f"{cell:{align}{width}}" for cell, align, width
                               in zip(line, "<<>>><", widths)).rstrip() for line in lines)


def main(args: argparse.Namespace) -> int:
    modules = _modules()
    if args.name is None:
        for name, module in modules.items():
            print(f"{name:10}{str(module.__doc__).splitlines()[0]}")
        return EXIT_GOOD
    if args.name not in modules:
        raise UsageError(f"unknown benchmark '{args.name}'" + hint(args.name, modules))
    kernels.check_choice(args.kernel)
    text_file.check_writable(args.json)
    bench = Bench(args.kernel, args.qemu_src)
    samples = [modules[args.name].measure(bench) for _ in range(args.repeat)]
    rows = [median_row(each) for each in zip(*samples)]
    print(table(rows))
    text_file.write_json(args.json, {
        "format": 1, "name": args.name, "kernel": args.kernel, "repeat": args.repeat,
        "accelerator": qemu_arguments.accelerator(), "rows": [row.to_json() for row in rows]})
    return EXIT_GOOD
