import json

from ansible_collections.kube.api.plugins.module_utils._kinds.address import Address
from ansible_collections.kube.api.plugins.module_utils._kinds.kinds import CONFIG_MAPS, PODS
from ansible_collections.kube.api.plugins.module_utils._results.change import Change
from ansible_collections.kube.api.plugins.module_utils._results.diffs import CUT, diffs


def test_the_summary_counts_what_the_budget_leaves_out():
    pods = [Change(Address(PODS, "shop", f"web-{number}"), {"kind": "Pod"}, None) for number in range(3000)]
    maps = [Change(Address(CONFIG_MAPS, "shop", f"c{number}"), None, {"data": "x\n" * 500}) for number in range(100)]
    shown = diffs([*pods, *maps], 30_000)
    assert shown[0]["prepared"].startswith("100 to create, 3000 to delete\n- Pod shop/web-0\n")
    assert CUT in shown[0]["prepared"]
    # The budget is for the texts. The list's own punctuation comes on top.
    assert sum(len(json.dumps(each["prepared"])) for each in shown) < 30_100
