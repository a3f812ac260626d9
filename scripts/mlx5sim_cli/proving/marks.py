# SPDX-License-Identifier: GPL-2.0-or-later
"""Marking the lines that a patch adds, and making its checks switchable, in the source itself.

A line table would not do: the compiler merges like lines, and moves others out of their branch.
A mark is a NOP with a number of its own, which it can do neither to. plugin/marks.c sees them run.
"""

import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .. import c_source, process
from ..c_source import Statement, Token
from ..errors import SetupError
from ..kernel_patched import Change

MARK_BASE = 0x6d350000
MOST_MARKS = 1 << 16
COMPILED_MARK = re.compile(rb"\x0f\x1f\x80(..)\x35\x6d", re.DOTALL)

# At a mutant's mark the plugin sets rax. A constant condition stays one, since the code that it
# rules out may not link. #line keeps each line's number.
PRELUDE = f"""\
#ifndef MLX5SIM_MARK
#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"
#define MLX5SIM_NOP(n) ".byte 0x0f, 0x1f, 0x80; .long {MARK_BASE:#x} + " #n
#define MLX5SIM_MARK(n) ({{ __asm__ __inline volatile(MLX5SIM_NOP(n) :); 1; }})
#define MLX5SIM_IS_MUTANT(n) \\
\t({{ long __is = 0; __asm__ __inline volatile(MLX5SIM_NOP(n) : "+a"(__is)); __is; }})
#define MLX5SIM_CHECK(n, ...) (__builtin_constant_p(!(__VA_ARGS__)) ? !!(__VA_ARGS__) : \\
\t(__VA_ARGS__) && !MLX5SIM_IS_MUTANT(n))
#endif
#line 1
"""

LEAVES = ("return", "goto", "break", "continue")
LOGS = re.compile(r"\w*_(err|warn|info|notice|crit|alert|emerg|dbg|debug|log)"
                  r"(_once|_rl|_ratelimited|_probe)?|printk\w*|WARN\w*|BUG|NL_SET_ERR_MSG\w*")
# These statements are evaluated by the compiler, or do nothing.
WITHOUT_CODE = re.compile(r";|static|extern|typedef|fallthrough|__label__|_?[sS]tatic_assert|"
                          r"BUILD_BUG\w*|compiletime_assert\w*")
KEYWORDS = (*LEAVES, "asm", "__asm__")


@dataclass(frozen=True)
class Line:
    mark: int
    file: str
    line: int
    function: str
    source: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass
class Marked:
    files: dict[str, bytes | None] = field(default_factory=dict)
    # The entries of the functions that the patch touches.
    functions: list[Line] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    # A check's mark is reached when the check is hit.
    checks: list[Line] = field(default_factory=list)
    # Every line that the patch adds, by file.
    added: dict[str, set[int]] = field(default_factory=dict)


def changed_lines(before: bytes, after: bytes) -> tuple[set[int], set[int]]:
    """Return the numbers of the lines that were removed, and of those that were added."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "a").write_bytes(before)
        Path(scratch, "b").write_bytes(after)
        status, listing = process.capture(
            ["diff", "--text", "--unchanged-line-format=", "--old-line-format=-%dn ",
             "--new-line-format=%dn ", "a", "b"], cwd=Path(scratch))
    if status > 1:
        raise SetupError(f"diff has failed: {listing}")
    numbers = [int(word) for word in listing.split()]
    return {-each for each in numbers if each < 0}, {each for each in numbers if each > 0}


def _has_code(own: Sequence[Token]) -> bool:
    words = [token.text for token in own]
    if not words or WITHOUT_CODE.fullmatch(words[0]):
        return False
    declares = (words[0].isidentifier() and words[0] not in KEYWORDS
                and (words[1].isidentifier() or words[1] == "*"))
    return not declares or "=" in words


def _leaves_or_logs(body: Statement) -> bool:
    while body.kind == "label" and body.inner:
        body = body.inner[0]
    if body.kind == "block":
        return any(map(_leaves_or_logs, body.inner))
    return body.kind == "simple" and (body.own[0].text in LEAVES
                                      or bool(LOGS.fullmatch(body.own[0].text)))


class _Marker:
    """Gathers what is to be inserted into one file."""

    def __init__(self, marked: Marked, name: str, text: str) -> None:
        self._marked = marked
        self._name = name
        self._text = text
        self._source = text.split("\n")
        self._added = marked.added[name]
        self._function = ""
        self._insertions: list[tuple[int, str]] = []

    def _note(self, where: list[Line], line: int, source: str | None = None) -> int:
        marked = self._marked
        mark = len(marked.functions) + len(marked.lines) + len(marked.checks)
        if mark == MOST_MARKS:
            raise SetupError(f"the patches need more than {MOST_MARKS:,} marks, which is the limit")
        shown = (source or self._source[line - 1]).encode("latin-1").decode(errors="replace")
        where.append(Line(mark, self._name, line, self._function, " ".join(shown.split())))
        return mark

    def mark_function(self, function: c_source.Function) -> None:
        self._function = function.name
        mark = self._note(self._marked.functions, function.lines.start)
        self._insertions.append((function.body.tokens[0].end, f" MLX5SIM_MARK({mark});"))
        self._mark(function.body, in_block=True)

    def _mark(self, statement: Statement, in_block: bool) -> None:
        own = statement.own if _has_code(statement.own) else ()
        # An operand of && or || on a line of its own may be passed over, so it is marked apart.
        cuts = [index for index in range(1, len(own)) if own[index - 1].text in ("&&", "||")
                and own[index].line > own[max(index - 2, 0)].line and own[index - 2].text != "="]
        first, *others = [next((token.line for token in own[start:end]
                                if token.line in self._added), None)
                          for start, end in zip([0, *cuts], [*cuts, len(own)])]
        closing = ""
        if first is not None:
            mark = f"MLX5SIM_MARK({self._note(self._marked.lines, first)})"
            if statement.kind == "do":
                self._insertions.append((own[1].end, f"{mark}, "))
            else:
                self._insertions.append((own[0].start, "{ " * (not in_block) + f"{mark}; "))
                closing = " }" * (not in_block)
        if statement.kind == "if" and (first or any(others)):
            self._make_switchable(statement, first or next(filter(None, others)))
        for cut, line in zip(cuts, others):
            if line is not None:
                operator = own[cut - 1].text
                self._insertions.append((
                    own[cut].start, "!" * (operator == "||")
                    + f"MLX5SIM_MARK({self._note(self._marked.lines, line)}) {operator} "))
        for inner in statement.inner:
            self._mark(inner, statement.kind == "block" or (statement.kind == "label" and in_block))
        self._insertions.append((statement.tokens[-1].end, closing))

    def _make_switchable(self, statement: Statement, line: int) -> None:
        own = statement.own
        refuses = [_leaves_or_logs(branch) for branch in statement.inner]
        if not any(refuses):
            return
        mark = self._note(self._marked.checks, line, self._text[own[0].start:own[-1].end])
        # If it is the `else` that refuses, taking the check out means never going there.
        negation = "" if refuses[0] else "!"
        self._insertions += [(own[1].end, f"{negation}MLX5SIM_CHECK({mark}, {negation}("),
                             (own[-1].start, "))")]

    def result(self) -> str:
        pieces, done = [PRELUDE], 0
        for place, insertion in sorted(self._insertions, key=lambda each: each[0]):
            pieces += [self._text[done:place], insertion]
            done = place
        return "".join([*pieces, self._text[done:]]) if self._insertions else self._text


def _mark_file(marked: Marked, name: str, before: bytes, after: bytes) -> bytes:
    removed, marked.added[name] = changed_lines(before, after)
    # One character for each byte, whatever the file's encoding.
    text = after.decode("latin-1")
    try:
        shrunk = {function.name for function in c_source.functions(before.decode("latin-1"))
                  if not removed.isdisjoint(function.lines)}
        functions = c_source.functions(text)
    except c_source.Unbalanced as error:
        raise SetupError(f"cannot find the functions of {name}: {error}") from error
    marker = _Marker(marked, name, text)
    for function in functions:
        if function.name in shrunk or not marked.added[name].isdisjoint(function.lines):
            marker.mark_function(function)
    return marker.result().encode("latin-1")


def mark(changes: Mapping[str, Change]) -> Marked:
    marked = Marked()
    for name, change in sorted(changes.items()):
        is_c = name.endswith((".c", ".h")) and not name.startswith(("scripts/", "tools/"))
        marked.files[name] = (_mark_file(marked, name, change.before or b"", change.after)
                              if is_c and change.after else change.after)
    return marked


def compiled(objects: Iterable[Path]) -> set[int]:
    """Find the marks that the configuration and the compiler have left in."""
    return {int.from_bytes(number, "little")
            for path in objects for number in COMPILED_MARK.findall(path.read_bytes())}
