"""A unified diff in linear time. difflib's own search is cubic on a long text with many equal lines."""

from __future__ import annotations

from difflib import Match, SequenceMatcher

# After a difference, the texts are back in step where this many lines agree.
AGREEMENT = 3


def unified(before: list[str], after: list[str], name: str) -> str:
    lines = [f"--- before: {name}\n", f"+++ after: {name}\n"]
    for hunk in _Matcher(before, after).get_grouped_opcodes():
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        lines.append(f"@@ -{_span(old_start, old_end)} +{_span(new_start, new_end)} @@\n")
        for tag, old_start, old_end, new_start, new_end in hunk:
            lines += [(" " if tag == "equal" else "-") + line for line in before[old_start:old_end]]
            if tag != "equal":
                lines += ["+" + line for line in after[new_start:new_end]]
    return "".join(lines)


class _Matcher(SequenceMatcher):  # type: ignore[type-arg]
    def __init__(self, before: list[str], after: list[str]) -> None:
        super().__init__()
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[Match]:
        before, after = self._before, self._after
        blocks, old, new = [], 0, 0
        while old < len(before) and new < len(after):
            size = 0
            while old + size < len(before) and new + size < len(after) and before[old + size] == after[new + size]:
                size += 1
            blocks.append(Match(old, new, size))
            old, new = self._next_agreement(old + size, new + size)
        return [*blocks, Match(len(before), len(after), 0)]

    def _next_agreement(self, old: int, new: int) -> tuple[int, int]:
        """The next positions at which the texts agree.

        It looks ahead in both texts at the same pace, so the work is in proportion to the lines that are skipped.
        """
        seen_before: dict[tuple[str, ...], int] = {}
        seen_after: dict[tuple[str, ...], int] = {}
        for ahead in range(max(len(self._before) - old, len(self._after) - new)):
            old_lines = tuple(self._before[old + ahead : old + ahead + AGREEMENT])
            new_lines = tuple(self._after[new + ahead : new + ahead + AGREEMENT])
            seen_before.setdefault(old_lines, old + ahead)
            seen_after.setdefault(new_lines, new + ahead)
            if old_lines and old_lines in seen_after:
                return old + ahead, seen_after[old_lines]
            if new_lines and new_lines in seen_before:
                return seen_before[new_lines], new + ahead
        return len(self._before), len(self._after)


def _span(start: int, end: int) -> str:
    return f"{start + 1 if end > start else start},{end - start}"
