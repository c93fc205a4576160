import json
import random

from ansible_collections.kube.api.plugins.module_utils._input.documents import parse_value
from ansible_collections.kube.api.plugins.module_utils._input.scalars import WORDS

PIECES = [*"0011789_.-+eExXob:", "0x", "0o", "0b", "1e", "2024-03-05", "T10:00:00Z", "yes", "N", "null", "~", "F"]
EDGES = [
    "9223372036854775807",
    "-9223372036854775808",
    "!!str 1",
    "!!int '2'",
    "!!float 1",
    "!!binary aGk=",
    "!x 1",
    "1e400",
]


def test_plain_scalars_are_read_as_kubectl_reads_them(current):
    pick = random.Random(20).choices
    made_up = {"".join(pick(PIECES, k=size)) for size in (1, 2, 3, 4, 5) for _ in range(1500)}
    scalars = [*sorted(each for each in made_up if each != "-" and not each.endswith(":")), *WORDS, *EDGES]
    text = "apiVersion: x/v1\nkind: X\nmetadata: {name: a}\nspec:\n" + "".join(f"- {each}\n" for each in scalars)
    done = current.kubectl("label", "--local", "-f", "-", "a=b", "-o", "json", stdin=text)
    theirs, ours = json.loads(done.stdout)["spec"], parse_value(text, "x")["spec"]

    def comparable(value):
        # JSON has one kind of number.
        return (
            float(value)
            if type(value) is int and abs(value) >= 2**63
            else (value if type(value) is float else repr(value))
        )

    assert [
        (each, one, other)
        for each, one, other in zip(scalars, ours, theirs, strict=True)
        if comparable(one) != comparable(other)
    ] == []
