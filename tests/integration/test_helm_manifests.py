"""Check mode, drift, helm_info and uninstall accept each manifest that Helm accepts."""

import json

import pytest

from tests.support.objects import config_map


def format_config_map(name, metadata="", data="{a: b}"):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  {metadata}\ndata: {data}\n"


TEMPLATES = {
    "missing-separator": format_config_map("overwritten") + format_config_map("missing-separator"),
    "duplicate-key": format_config_map("duplicate-key", data="{first: a}") + "data: {a: first, a: last}\n",
    "tags": format_config_map("tags", data="\n  empty: !word\n  vault: !vault text\n  number: !!str 1\n  map: !x y"),
    "blank-namespace": format_config_map("blank-namespace", 'namespace: ""'),
    "null-namespace": format_config_map("null-namespace", "namespace:"),
    "null-label": format_config_map("null-label", "labels: {version: null, app: shop}"),
    "null-value": format_config_map("null-value", data="{a: null, b: c}"),
    "null-secret": "apiVersion: v1\nkind: Secret\nmetadata: {name: null-secret}\nstringData: {a: null, b: c}\n",
    "null-data": "apiVersion: v1\nkind: Secret\nmetadata: {name: null-data}\ndata: {a: null, b: Yw==}\n",
    "document-end": format_config_map("document-end") + "...\nignored: [\n",
    "json-stream": "\n".join(json.dumps(config_map(name)) for name in ("json-stream", "ignored")),
    "separator-comment": f"--- # comment\n{format_config_map('separator-comment')}---\n# empty\n---\nnull\n",
    "list": {"apiVersion": "v1", "kind": "List", "items": [config_map("list-item")]},
    "empty-list": "apiVersion: v1\nkind: List\nitems: []\n",
    "typed-list": {"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "typed-item"}}]},
}


def read_config_maps(space):
    items = space.get("configmaps")["items"]
    return {
        each["metadata"]["name"]: (each.get("data"), each["metadata"].get("labels"))
        for each in items
        if each["metadata"]["name"] != "kube-root-ca.crt"
    }


def test_unusual_manifests_are_planned_checked_repaired_and_removed(helm):
    space = helm.space
    helm.edit({f"templates/{name}.yaml": text for name, text in TEMPLATES.items()})
    space.add("configmaps", "overwritten", data={"owner": "bystander"})
    plan = space.run("helm", **helm.arguments, check=True)
    counts = helm.ok()["counts"]
    installed = read_config_maps(space)
    # One of the ConfigMaps is the bystander, and two of the created objects are Secrets.
    assert (plan.get("msg"), plan.get("counts"), counts["created"]) == (None, counts, len(installed) + 1)
    rerun = helm.ok()
    assert (rerun["changed"], rerun["drift"], rerun.get("warnings")) == (False, [], None)
    assert len(space.ok("helm_info", **helm.release)["status"]["manifest"]) == len(TEMPLATES) + 1

    for name in installed.keys() - {"overwritten"}:
        space.send("DELETE", f"configmaps/{name}")
    assert len(helm.ok(repair_drift=True)["drift"]) == len(installed) - 1
    assert read_config_maps(space) == installed
    assert helm.ok(values={"text": "new"}, check=True)["counts"]["configured"] == 1
    for check in (True, False):
        assert helm.ok(state="absent", check=check)["counts"]["deleted"] == len(installed) + 1
    assert read_config_maps(space).keys() == {"overwritten"}


def test_a_plan_knows_what_an_upgrade_does_with_a_null(helm, tmp_path):
    helm.ok()
    for index, values in enumerate([{"text": None}, {"text": None, "unused": 1}]):
        (directory := tmp_path / f"run{index}").mkdir()
        dry_run = {"check": True, "run_folder": directory}
        plan = helm.ok(values=values, **dry_run)
        planned = helm.space.ok(
            "k8s_info", kind="ConfigMap", name="shop-settings", namespace=helm.space.name, **dry_run
        )
        assert plan["counts"] == helm.ok(values=values)["counts"]
        assert planned["resources"][0].get("data") == helm.space.get("configmaps/shop-settings").get("data")


def test_an_uninstall_counts_only_the_objects_that_existed(helm4):
    helm4.edit({"templates/missing.yaml": config_map("missing")})
    helm4.ok()
    helm4.space.send("DELETE", "configmaps/missing")
    assert [helm4.ok(state="absent", check=check)["counts"]["deleted"] for check in (True, False)] == [1, 1]


def test_an_object_may_be_in_the_manifest_twice(helm):
    helm.ok()
    copies = [format_config_map("twice", data=f"{{a: {value}}}") for value in ("first", "last")]
    helm.edit({"templates/twice.yaml": copies[0]})
    helm.ok()
    helm.edit({"templates/twice.yaml": "---\n".join(copies)})
    assert [helm.ok(check=check)["counts"]["configured"] for check in (True, False)] == [1, 1]
    assert helm.space.get("configmaps/twice")["data"] == {"a": "last"}
    # An install by Helm 4 sends the copies concurrently, so either may be stored.
    for value, drift_count in (("last", 0), ("first", 0), ("edited", 1)):
        helm.space.patch("configmaps/twice", data={"a": value})
        assert len(helm.ok()["drift"]) == drift_count
    assert helm.changes(repair_drift=True) == [True, False]
    assert helm.ok(state="absent", check=True)["counts"]["deleted"] == 2


def test_an_object_with_generate_name_is_skipped(helm4):
    helm4.edit({"templates/generated.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {generateName: generated-}\n"})
    plan = helm4.space.run("helm", **helm4.arguments, server_side="false", check=True)
    assert helm4.ok(server_side="false")["counts"] == plan.get("counts"), plan
    rerun = helm4.ok(server_side="false", repair_drift=True)
    assert (rerun["changed"], rerun.get("warnings")) == (False, None)


@pytest.mark.parametrize("policy", ["keep", "null"])
def test_a_resource_policy_is_read_as_helm_reads_it(helm, policy):
    kept = format_config_map("kept", f"annotations: {{helm.sh/resource-policy: {policy}}}")
    helm.edit({"templates/kept.yaml": format_config_map("overwritten") + kept})
    helm.ok()
    assert [helm.ok(state="absent", check=check)["counts"]["deleted"] for check in (True, False)] == [1, 1]
    assert read_config_maps(helm.space).keys() == {"kept"}


def test_the_field_manager_does_not_depend_on_the_program_name(helm4):
    helm4.arguments["binary_path"] = str(helm4.program.rename(helm4.program.with_name("helm-4")))
    helm4.ok()
    assert helm4.ok(values={"text": "new"}, check=True)["changed"]
    helm4.space.patch("configmaps/shop-settings", data={"text": "edited"})
    helm4.ok(repair_drift=True)
    helm4.ok(values={"text": "new"})
    assert helm4.settings() == {"text": "new"}
