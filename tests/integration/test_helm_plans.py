"""Check mode and diffs of a release."""

import json
import random

import pytest

from tests.support.ansible import task
from tests.support.gateway import answer
from tests.support.helm import RESTLESS, WEB
from tests.support.markers import GIVEN, assert_clean
from tests.support.objects import CRDS, config_map, crd, manifest
from tests.support.space import eventually, unique
from tests.support.switch import write


def shown(result):
    _summary, *objects = result["diff"]
    return {each["after_header"].split("/")[-1]: (each["before"], each["after"]) for each in objects}


def test_a_plan_on_an_empty_cluster_is_seen_by_later_tasks(helm, tmp_path):
    space, namespace, group = helm.space, unique("planned"), f"{unique('helm')}.example.com"
    widget = manifest(f"{group}/v1", "Widget", "w", spec={"size": 1})
    helm.edit({"crds/w.yaml": crd("Widget", group), "templates/w.yaml": widget, "templates/login.yaml": RESTLESS})
    (tmp_path / "run").mkdir()
    plan = {"check": True, "run_folder": tmp_path / "run", "namespace": namespace}
    assert "not found" in helm.fails(**plan | {"run_folder": tmp_path})
    installing = {**plan, "create_namespace": True, "values": {"password": GIVEN}}
    first = helm.ok(**installing, diff=True, is_registered=False)
    assert {"w", "login", "shop-settings"} < shown(first).keys()
    assert_clean(json.dumps(first), GIVEN)
    (warning,) = first["warnings"]
    assert "the CRD of Widget is only planned" in warning
    assert space.ok("k8s_info", **plan, api_version=f"{group}/v1", kind="Widget")["resources"][0]["spec"] == {"size": 1}
    assert space.ok("helm_info", **helm.release | plan)["status"]["status"] == "deployed"
    assert not helm.ok(**installing)["changed"]
    second = helm.ok(**installing | {"values": {"text": "next"}}, diff=True)
    assert ("text: next" in shown(second)["shop-settings"][1], second["status"]["revision"]) == (True, "2")
    assert helm.changes(**plan, state="absent") == [True, False]
    assert space.ok("k8s_info", **plan, kind="ConfigMap")["resources"] == []
    assert (space.get(f"/api/v1/namespaces/{namespace}"), space.get(f"{CRDS}/widgets.{group}")) == (None, None)


def test_the_plan_of_an_upgrade_and_a_removal_is_what_then_happens(helm, tmp_path):
    space, keep = helm.space, {"annotations": {"helm.sh/resource-policy": "keep"}}
    helm.edit(
        {"templates/web.yaml": WEB, "templates/old.yaml": config_map("old"), "templates/k.yaml": config_map("k", keep)}
    )
    helm.ok(values={"more": "dropped"})
    space.patch("configmaps/shop-settings", data={"theirs": "stays"})
    (helm.chart / "templates/old.yaml").unlink()
    helm.edit({"templates/new.yaml": config_map("new")})

    def state(**mode):
        kinds = ("ConfigMap", "Deployment")
        found = (each for kind in kinds for each in space.ok("k8s_info", kind=kind, **mode)["resources"])
        return {
            each["metadata"]["name"]: (each["metadata"].get("labels"), each.get("data"), each.get("spec"))
            for each in found
        }

    for step, (arguments, names) in enumerate(
        [
            ({"values": {"image": "web:2"}}, {"web", "shop-settings", "old", "new"}),
            ({"state": "absent"}, {"web", "shop-settings", "new"}),
        ]
    ):
        (folder := tmp_path / f"run{step}").mkdir()
        before, plan = state(), {"check": True, "run_folder": folder}
        assert (shown(helm.ok(**arguments, **plan, diff=True)).keys(), state()) == (names, before)
        planned = state(**plan)
        assert (shown(helm.ok(**arguments, diff=True)).keys(), state()) == (names, planned)
    assert space.names("configmaps") == ["k"]


@pytest.mark.parametrize(
    ("arguments", "staying"),
    [
        ({"state": "absent"}, {"capital", "lost", "other", "both"}),
        ({"values": {"none": True}}, {"live", "item", "both"}),
    ],
    ids=["removal", "upgrade"],
)
def test_the_resource_policy_counts_as_it_does_for_helm(helm, arguments, staying):
    def policy(word):
        return {"annotations": {"helm.sh/resource-policy": word}}

    words = {"both": "keep", "capital": "Keep", "lost": "keep", "other": "delete"}
    objects = [config_map("live"), *(config_map(name, policy(word)) for name, word in words.items())]
    # An uninstall that would delete an annotated object is refused.
    item = config_map("item", {} if "state" in arguments else policy("keep"))
    objects.append({"apiVersion": "v1", "kind": "List", "items": [item]})
    text = "\n---\n".join(map(json.dumps, objects))
    helm.edit({"templates/settings.yaml": f"{{{{ if not .Values.none }}}}\n{text}\n{{{{ end }}}}"})
    helm.ok()
    helm.space.patch("configmaps/live", metadata=policy(None if "state" in arguments else "keep"))
    helm.space.patch("configmaps/lost", metadata=policy(None))
    going = {*words, "live", "item"} - staying
    assert [shown(helm.ok(**arguments, check=check, diff=True)).keys() for check in (True, False)] == [going] * 2
    assert set(helm.space.names("configmaps")) == staying


def test_a_stored_object_whose_version_is_no_longer_served_stops_the_plan_and_the_removal(helm):
    space, group = helm.space, f"{unique('helm')}.example.com"
    definition = crd("Widget", group)
    helm.edit({"crds/w.yaml": definition, "templates/w.yaml": manifest(f"{group}/v1", "Widget", "w")})
    helm.ok()
    (old,) = definition["spec"]["versions"]
    versions = [{**old, "served": False}, {**old, "name": "v2", "storage": False}]
    space.patch(f"{CRDS}/widgets.{group}", spec={"versions": versions})
    eventually(lambda: space.get(f"/apis/{group}/v2") and not space.get(f"/apis/{group}/v1"))
    helm.edit({"templates/w.yaml": manifest(f"{group}/v2", "Widget", "w")})
    for check in (True, False):
        assert f"Widget in {group}/v1" in helm.fails(state="absent", check=check)
    assert ("current release manifest" in helm.fails(check=True), helm.history()) == (True, ["deployed"])


def test_going_back_adopts_no_strangers_object(helm):
    helm.edit({"templates/old.yaml": config_map("old", text="ours")})
    helm.ok()
    (helm.chart / "templates/old.yaml").unlink()
    helm.ok()
    theirs = helm.space.add("configmaps", "old", data={"text": "theirs"})
    for check in (True, False):
        assert "is not this release's" in helm.fails(chart_ref=None, revision=1, check=check)
    assert (helm.space.get("configmaps/old"), helm.history()) == (theirs, ["superseded", "deployed"])


def test_a_plan_shows_the_refusals_of_the_real_run(helm):
    space = helm.space
    helm.edit({"templates/web.yaml": WEB})
    space.add("configmaps", "shop-settings")
    assert "ownership" in helm.fails(check=True)
    space.send("DELETE", "configmaps/shop-settings")
    helm.ok()
    moved = json.loads(json.dumps(WEB))
    moved["spec"]["selector"]["matchLabels"]["new"] = moved["spec"]["template"]["metadata"]["labels"]["new"] = "x"
    helm.edit({"templates/web.yaml": moved})
    assert "immutable" in helm.fails(check=True)
    assert helm.history() == ["deployed"]
    assert "immutable" in helm.fails()
    assert helm.history() == ["deployed", "failed"]


def test_a_plan_foresees_a_conflict_of_helm_4(helm4):
    helm4.ok()
    helm4.space.patch("configmaps/shop-settings", data={"text": "edited"})
    assert "force_conflicts" in helm4.fails(values={"text": "next"}, check=True)
    assert "conflict" in helm4.fails(values={"text": "next"})
    assert helm4.ok(values={"text": "next"}, force_conflicts=True, check=True)["changed"]


def test_create_namespace_for_a_user_who_may_not_read_the_namespace(helm):
    user = helm.space.user(("get list watch create update patch delete", "secrets configmaps"))
    for check in (True, False):
        assert helm.ok(create_namespace=True, check=check, **user)["counts"]["created"] == 1
    assert helm.history() == ["deployed"]


def test_a_repository_with_a_check_mode_of_its_own_asks_about_the_real_state(helm4, ansible):
    arguments = {"name": "shop", "url": "https://127.0.0.1:1", "binary_path": str(helm4.program)}
    asking = task("helm_repository", arguments, check_mode=True)
    assert ansible(None).play([asking, asking]).changes == [True, True]


def test_after_a_failed_upgrade_the_next_starts_from_the_deployed_revision(helm):
    optional = f"{{{{ if .Values.extra }}}}\n{json.dumps(config_map('extra'))}\n{{{{ end }}}}"
    helm.edit(
        {"templates/extra.yaml": optional, "templates/a.yaml": config_map("a", {"labels": {"a": "{{ .Values.text }}"}})}
    )
    write(helm.folder, {"empty.yaml": ""})
    helm.ok(values={"extra": True})
    assert "must be" in helm.fails(values={"text": "no label"})
    assert (helm.history(), "extra" in helm.space.names("configmaps")) == (["deployed", "failed"], True)

    mended = {"values": {"text": "label"}}
    assert "would lose its value for extra" in helm.fails(**mended, values_files=[str(helm.folder / "empty.yaml")])
    reused = helm.ok(**mended, reuse_values=True, reset_values=False, check=True)
    assert reused["status"]["release_values"] == {"extra": True, "text": "label"}
    for check in (True, False):
        result = helm.ok(**mended, check=check, diff=True)
        assert (result["counts"]["deleted"], shown(result)["extra"][1]) == (1, "")
    assert "extra" not in helm.space.names("configmaps")


def test_a_release_just_below_the_size_limit_can_be_planned(helm4):
    text = "".join(random.Random(1).choices("бвгджзклмнптфцчшэюя", k=2_000_000))

    def install(length):
        revision = helm4.ok(values={"long": text[:length]})["status"]["revision"]
        return len(helm4.space.get(f"secrets/sh.helm.release.v1.shop.v{revision}")["data"]["release"]) * 3 / 4 / 2**20

    length = int(0.97 * 200_000 / install(200_000))
    assert 0.9 < install(length) < 1
    assert helm4.ok(values={"long": text[:length], "text": "next"}, check=True)["changed"]


def test_a_plan_renders_for_a_cluster_with_thousands_of_kinds(helm4, gateway, tmp_path):
    group = f"{unique('helm')}.example.com"
    helm4.edit({"crds/w.yaml": crd("Widget", group), "templates/w.yaml": manifest(f"{group}/v1", "Widget", "w")})
    listed = helm4.space.get("/apis/node.k8s.io/v1")
    (entry,) = listed["resources"]
    listed["resources"] += [
        {**entry, "name": f"many{index}s", "singularName": "", "kind": f"ManyWithALongKindName{index}"}
        for index in range(4000)
    ]
    gateway.inject("GET", answer(200, json.dumps(listed), Content_Type="application/json"), 9, path="/node.k8s.io/v1")
    assert helm4.ok(check=True, run_folder=tmp_path, kube_api=gateway.url)["counts"]["created"] == 3
