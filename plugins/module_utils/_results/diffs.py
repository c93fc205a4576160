"""The diffs that a task shows."""

from __future__ import annotations

import json
from collections.abc import Callable
from itertools import accumulate

from .._errors import printable
from .._input.yaml_text import pyyaml
from .._kinds.kinds import PODS, traits_of
from .._kinds.placeholders import without_placeholders
from .._kinds.secrets import masked
from .._objects import Object, content, controller_of, without_metadata
from .change import Change
from .counts import summary

# Ansible compares two sides with difflib, which gets slow beyond this many lines.
MOST_LINES = 3000
CUT = "... (the rest of this diff is left out, to keep the result small)\n"
# The most bytes that a diff takes in the result, apart from its text.
OVERHEAD = 400
# Masks further values on the two sides of one object's diff.
Redact = Callable[[Object, Object], tuple[Object, Object]]


def diffs(changes: list[Change], budget: int, redact: Redact | None = None) -> list[Object]:
    """A task's diff, in at most `budget` bytes.

    That of several objects starts with a summary, and has one line for each pod that goes.
    """
    if len(changes) == 1 or not any(change.changed for change in changes):
        return _object_diffs(changes, budget, redact)
    lines = [summary(changes), *sorted(_pod_line(change) for change in changes if _removes_a_pod(change))]
    overview = {"prepared": _cut("".join(f"{line}\n" for line in lines), budget // 2) + "\n"}
    others = [change for change in changes if not _removes_a_pod(change)]
    return [overview, *_object_diffs(others, budget - len(json.dumps(overview)), redact)]


def concise(change: Change) -> Change:
    """The change without what the server gave a new object: its status, its defaults and its placeholders."""
    if not (change.sent and change.after):
        return change
    from .defaults import without_defaults

    resource = change.address.resource
    after = without_placeholders(change.after, traits_of(resource.group, resource.kind), [change.sent]) or {}
    return change._replace(after=without_defaults(after, change.sent, is_custom=resource.custom))


def _removes_a_pod(change: Change) -> bool:
    resource = change.address.resource
    return (resource.group, resource.kind) == (PODS.group, PODS.kind) and change.action == "deleted"


def _pod_line(change: Change) -> str:
    owner = controller_of(change.before or {})
    line = f"- {change.address} ({owner['kind']} {owner['name']})" if owner else f"- {change.address}"
    return printable(line)


def _object_diffs(changes: list[Change], budget: int, redact: Redact | None) -> list[Object]:
    """A diff for each changed object.

    Ansible usually gets both sides and compares them. If those are too large, it gets a finished unified diff.
    """
    changed = [change for change in changes if change.changed and change.before is not change.after]
    shown, left_out = changed[: budget // OVERHEAD], changed[budget // OVERHEAD :]
    sides = [_sides(change, redact) for change in shown]
    is_short = all(each["before"].count("\n") <= MOST_LINES or not each["after"] for each in sides)
    if is_short and not left_out and len(json.dumps(sides)) <= budget:
        return sides
    texts = list(map(_unified, sides))
    share = _largest_share([len(json.dumps(text)) for text in texts], budget)
    rest = [f"... (and {len(left_out)} more objects)\n"] if left_out else []
    return [{"prepared": text} for text in (*(_cut(text, share) for text in texts), *rest)]


def compared(change: Change) -> tuple[Object, Object]:
    """Before and after, as a diff shows them."""
    before, after = (
        without_metadata(content(obj) or {}, "uid", "creationTimestamp") for obj in (change.before, change.after)
    )
    return masked(before), masked(after, before or None)


def _sides(change: Change, redact: Redact | None) -> Object:
    objects = redact(*compared(change)) if redact else compared(change)
    before, after = (_as_yaml(obj) if obj else "" for obj in objects)
    header = printable(f"{change.address} (recreated)" if change.is_recreated else str(change.address))
    return {"before_header": header, "after_header": header, "before": before, "after": after}


def _as_yaml(obj: Object) -> str:
    yaml = pyyaml()

    class Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
        def ignore_aliases(self, _: object) -> bool:
            return True

    # Text of several lines is written as a block, so that the diff of a file in a ConfigMap shows the changed line.
    Dumper.add_representer(
        str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)
    )
    return str(yaml.dump(obj, Dumper=Dumper, allow_unicode=True, width=2**30))


def _unified(sides: Object) -> str:
    from .unified import unified

    before, after = (sides[side].splitlines(keepends=True) for side in ("before", "after"))
    return unified(before, after, sides["before_header"])


def _largest_share(sizes: list[int], budget: int) -> int:
    """The size limit for one diff with which all fit the budget. For sizes 10, 80 and 90 in 110, it is 50."""
    left = budget
    for index, size in enumerate(sorted(sizes)):
        share = left // (len(sizes) - index)
        if size > share:
            return share
        left -= size
    return budget


def _cut(text: str, share: int) -> str:
    """The diff, cut to `share` bytes of JSON, in which a character can take twelve. The first line always stays."""
    if len(json.dumps(text)) <= share:
        return text
    first, *lines = text.splitlines(keepends=True)
    room = share - len(first) - len(CUT)
    sizes = accumulate(len(json.dumps(line)) - 2 for line in lines)
    return "".join([first, *(line for line, size in zip(lines, sizes) if size <= room), CUT])
