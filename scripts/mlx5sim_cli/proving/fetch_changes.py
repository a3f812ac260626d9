# SPDX-License-Identifier: GPL-2.0-or-later
"""The double fetches of all runs before and after the patch, and which of them it has brought."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..double_fetches import DoubleFetch
from ..session import Result
from .comparison import Row
from .marks import Marked


def _of(results: Iterable[Result]) -> Iterator[DoubleFetch]:
    return (each for result in results if result.seen.fetches for each in result.seen.fetches.twice)


def _distinct(found: Iterable[DoubleFetch]) -> list[DoubleFetch]:
    """Leave out what differs only in the queue, which the first stands for."""
    distinct: dict[tuple[object, ...], DoubleFetch] = {}
    for each in found:
        distinct.setdefault((each.entry, each.field, each.first, each.second), each)
    return list(distinct.values())


def _key(each: DoubleFetch) -> tuple[str, str | None, str]:
    """Offsets and line numbers shift with any patch; these do not."""
    return each.entry, each.field, each.function


def _is_on_added_line(each: DoubleFetch, marks: Marked) -> bool:
    return any(frame.line in marks.added.get(frame.file, ())
               for read in (each.first, each.second) for frame in read.frames)


def _is_in_patched_file(each: DoubleFetch, marks: Marked) -> bool:
    return any(read.frames and read.frames[-1].file in marks.added
               for read in (each.first, each.second))


@dataclass(frozen=True)
class FetchChanges:
    before: list[DoubleFetch]
    after: list[DoubleFetch]
    new: list[DoubleFetch]

    @staticmethod
    def of(rows: Sequence[Row], marks: Marked) -> "FetchChanges":
        before = _distinct(each for row in rows for each in _of(row.before))
        after = _distinct(each for row in rows for each in _of(row.after))
        old_fields = {(each.entry, each.queue, each.field)
                      for row in rows for each in _of(row.before)}
        old_keys = [_key(each) for each in before]
        new_keys = [_key(each) for each in after]
        touched = {function.function for function in marks.functions}
        # After a crash that the patch prevents, the driver goes on into code of its own.
        comparable = {_key(each) for row in rows if row.status == "same" for each in _of(row.after)}

        def is_new(each: DoubleFetch) -> bool:
            if _is_on_added_line(each, marks):
                return new_keys.count(_key(each)) > old_keys.count(_key(each))
            if touched.intersection([*each.first.functions[:1], *each.second.functions[:1]]):
                return _key(each) not in old_keys
            # An added call may bring a second reader. Other files' code was only not run before.
            return (_key(each) in comparable and _is_in_patched_file(each, marks)
                    and (each.entry, each.queue, each.field) not in old_fields)

        return FetchChanges(before, after, [each for each in after if each.field and is_new(each)])

    def to_json(self, copies: bool) -> dict[str, Any]:
        sides = {"before": self.before, "after": self.after} | ({} if copies else {"new": self.new})
        return {side: [each.to_json() for each in found if (not each.field) == copies]
                for side, found in sides.items()}
