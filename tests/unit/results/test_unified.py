import re

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.kube.api.plugins.module_utils._results.unified import unified

TEXTS = st.lists(st.sampled_from(["a\n", "b\n", "c\n"]), max_size=40)


@given(TEXTS, TEXTS)
def test_the_diff_turns_one_text_into_the_other(before, after):
    result, position = [], 0
    for line in unified(before, after, "x").splitlines(keepends=True)[2:]:
        if hunk := re.match(r"@@ -(\d+),(\d+)", line):
            start = int(hunk[1]) - (hunk[2] != "0")
            result, position = result + before[position:start], start
            continue
        if line[0] != "+":
            assert before[position] == line[1:]
            position += 1
        if line[0] != "-":
            result.append(line[1:])
    assert result + before[position:] == after
