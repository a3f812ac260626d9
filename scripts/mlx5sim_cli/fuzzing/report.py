# SPDX-License-Identifier: GPL-2.0-or-later
"""A campaign's report: one HTML page that needs nothing else, and an lcov file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..kernel import symbols as kernel_symbols
from ..kernel.kernels import PATCHED, Kernel
from ..run import driver_messages
from ..util import cache, markup
from ..util.markup import Html, details, join, table, tag
from ..util.progress import say
from . import causes, chart, coverage, reproducer
from .campaign import Campaign, merged
from .coverage import FunctionCoverage, SourceFile
from .engine import clock_text
from .finding import Finding
from .symbols import Symbols

PAGE, LCOV = "report.html", "coverage.lcov"
VERDICTS = {
    "accepted": "the workload noticed nothing", "handled": "the workload saw an error",
    "rejected": "a hardening check refused the input", "warned": "a WARN or a UBSAN report",
    "slow": "out of time, in a wait that has a time limit", "blocked": "out of time",
    "spinning": "out of instructions", "crashed": "an oops, a panic or a KASAN report",
    "invalid": "the input was not rules"}


def figures(campaign: Campaign) -> list[tuple[str, str]]:
    return [(clock_text(campaign.seconds), "of fuzzing"),
            (f"{campaign.executions:,}", "executions"), (f"{campaign.pace:,.0f}", "a second"),
            (f"{campaign.edge_count:,}", "edges"),
            *([(f"{campaign.stability:g}%", "stability")] if campaign.stability else [])]


def _finding(campaign: Campaign, finding: Finding) -> Html:
    scenario = reproducer.path(campaign, finding)
    parts = [tag("pre", finding.rules),
             tag("p", f"First seen at {clock_text(finding.seconds)}, with this stack:"),
             tag("pre", "\n".join(finding.stack))]
    if finding.report:
        parts += [tag("p", f"In a cold boot of {finding.confirmed_on}, {finding.report[0]}:"),
                  tag("pre", "\n".join(finding.report[1:]))]
    if scenario.exists():
        parts.append(tag("p", "Scenario: ", tag("code", scenario.relative_to(campaign.folder))))
    return details([tag("small", finding.rate), tag("b", finding.title), " ",
                    tag("code", " < ".join(frame.split()[0] for frame in finding.stack[:2]))],
                   *parts)


def _findings(campaign: Campaign, groups: causes.Groups) -> Html:
    return join(join([tag("h3", tag("code", cause)), *(_finding(campaign, each) for each in group)])
                for cause, group in groups.items()) if groups else tag("p", "None.")


def _checks(campaign: Campaign) -> Html:
    if not campaign.identity.adversarial:
        return tag("p", "The hardened mode was off.")

    def row(name: str) -> list[object]:
        if name not in campaign.check_examples:
            return [name, campaign.checks[name] or "never", "", ""]
        first, rules = campaign.check_examples[name]
        return [name, f"{campaign.checks[name]:,}", clock_text(first), tag("code", rules)]

    return table(["Check", "Fired", "First at", "An input"],
                 map(row, driver_messages.load().checks))


def _share(reached: int, total: int, unit: str) -> Html:
    return tag("small", f"{reached:,} of {total:,} {unit}", tag("meter", value=reached, max=total))


def _ranges(numbers: Iterable[int]) -> str:
    return ", ".join(str(start) if end == start + 1 else f"{start}-{end - 1}"
                     for start, end in merged((number, number + 1) for number in numbers)) or "none"


def _function_lines(file: SourceFile, function: str, text: Sequence[str]) -> Html:
    numbers = sorted(file.functions[function])
    if len(text) < numbers[-1]:
        return tag("p", "Reached: ", _ranges(line for line in numbers if file.lines[line]),
                   ". Missed: ", _ranges(line for line in numbers if not file.lines[line]), ".")
    marks = {True: ("ins", "+"), False: ("del", "-"), None: ("span", " ")}
    return tag("pre", *(tag(name, f"{sign}{line:5}  {text[line - 1].expandtabs()}\n")
                        for line in range(numbers[0], numbers[-1] + 1)
                        for name, sign in [marks[file.lines.get(line)]]))


def _source_file(name: str, file: SourceFile, source: Path | None) -> Html:
    text: list[str] = []
    with suppress(OSError):
        text = source.read_text(errors="replace").split("\n") if source else []
    functions = sorted(file.functions, key=lambda function: min(file.functions[function]))
    missed = [function for function in functions if not file.reached(function)[0]]
    return details([_share(*file.reached(), "lines"), tag("code", name)],
                   *(details([_share(*file.reached(function), "lines"), tag("code", function)],
                             _function_lines(file, function, text))
                     for function in functions if function not in missed),
                   *([tag("p", "Never entered: ", tag("code", ", ".join(missed)))] * bool(missed)))


def _modules(functions: Sequence[FunctionCoverage]) -> Iterator[Html]:
    for module in dict.fromkeys(each.function.module for each in functions):
        own = [each for each in functions if each.function.module == module]
        entered = sorted((each for each in own if each.spans), key=lambda each: each.function.name)
        yield details([_share(len(entered), len(own), "functions"), tag("code", module)],
                      table(["Function", "Bytes reached"],
                            ([tag("code", each.function.name),
                              f"{each.covered_bytes:,} of {each.size:,}"] for each in entered)))


def _coverage(functions: Sequence[FunctionCoverage], files: Mapping[str, SourceFile],
              sources: Mapping[str, Path | None]) -> Html:
    if not files:
        return join([tag("p", "There is no debug information for this kernel, so this shows "
                         "functions and not lines. --lines downloads Debian's."),
                     *_modules(functions)])
    return join([tag("p", "The driver's files that were entered after the checkpoint."),
                 *(_source_file(name, file, sources[name]) for name, file in files.items())])


def page(campaign: Campaign, found: causes.Causes, subject: str, covered: Html) -> str:
    identity = campaign.identity
    title = f"mlx5sim fuzz: {identity.target} on {identity.kernel}"
    marks = [(each.seconds, each.name) for each in campaign.listed(hangs=False)]
    body = [
        tag("h1", title),
        tag("p", f"Linux {identity.release}" + ", in the hardened mode" * identity.adversarial
            + ", without guidance" * identity.blind + f". The target is {subject}."),
        markup.figures(figures(campaign)),
        tag("h2", "Crashes and warnings"), _findings(campaign, found.findings),
        tag("h2", "Hangs"), tag("p", "Denial of service, which any device can cause."),
        _findings(campaign, found.hangs),
        tag("h2", "Hardening checks"), _checks(campaign),
        tag("h2", "Edges over time"),
        tag("p", "It starts at an honest device's edges. A dot is a new crash or warning."),
        *([chart.edges_over_time(campaign.history, marks)] if campaign.history else []),
        tag("h2", "Executions"),
        table(["Verdict", "Count", "Meaning"],
              ([name, f"{campaign.verdicts[name]:,}", meaning] for name, meaning in VERDICTS.items()
               if campaign.verdicts[name])),
        tag("h2", "Covered code"), covered]
    return markup.page(title, body)


def path(campaign: Campaign) -> Path:
    return campaign.folder / PAGE


def write(campaign: Campaign, found: causes.Causes, subject: str, kernel: Kernel,
          symbols: Symbols, source: Path | None) -> None:
    """Write the page and the lcov file."""
    say("writing the report" if kernel_symbols.files(kernel) else
        f"kernel {kernel.name} has no debug information here, so the report has functions, not "
        "lines; --lines downloads Debian's")
    functions = coverage.by_function(campaign.code, symbols)
    files = coverage.by_line(functions, kernel)
    # A build tree has its source with it.
    top = source or kernel.unstripped
    covered = _coverage(functions, files, {
        name: kernel.source(name) if kernel.choice.startswith(PATCHED) else top and top / name
        for name in files})
    cache.write_if_different(path(campaign),
                             page(campaign, found, subject, covered).encode(errors="replace"))
    cache.write_if_different(campaign.folder / LCOV,
                             coverage.lcov(functions, files).encode())
