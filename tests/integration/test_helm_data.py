"""A write to a release loses no data, and its outcome is verified."""

import json
import shutil

import pytest

from tests.support.helm import SUBCHART, chart_files
from tests.support.objects import CRDS, config_map, crd, manifest, workload_spec
from tests.support.space import eventually, unique

KEEP = {"annotations": {"helm.sh/resource-policy": "keep"}}
CLAIM_SPEC = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
CLAIM = manifest("v1", "PersistentVolumeClaim", "db", spec=CLAIM_SPEC)


def make_optional(*objects):
    documents = "\n---\n".join(map(json.dumps, objects))
    return {"templates/optional.yaml": f"{{{{ if .Values.enabled }}}}\n{documents}\n{{{{ end }}}}"}


def exists(space, path):
    stored = space.get(path)
    return bool(stored) and "deletionTimestamp" not in stored["metadata"]


def test_an_upgrade_or_a_rollback_deletes_data_only_with_prune_data(helm):
    name, space = unique("data"), helm.space
    group = f"{name}.example.com"
    volume = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/unused"}}
    policy = {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}
    objects = {
        "persistentvolumeclaims/db": CLAIM,
        f"/api/v1/persistentvolumes/{name}": manifest("v1", "PersistentVolume", name, spec=volume),
        f"/api/v1/namespaces/{name}": manifest("v1", "Namespace", name),
        f"{CRDS}/cogs.{group}": crd("Cog", group),
        "statefulsets/db": manifest("apps/v1", "StatefulSet", "db", spec=workload_spec() | policy),
    }
    helm.edit(make_optional(*objects.values(), crd("Empty", group)))
    helm.ok()
    helm.ok(values={"enabled": True})
    eventually(lambda: "Cog" in json.dumps(space.get(f"/apis/{group}/v1")))
    space.ok("apply", definition=manifest(f"{group}/v1", "Cog", "a"))
    for arguments in ({"values": {"enbaled": True}}, {"chart_ref": None, "revision": 1}):
        for check in (True, False):
            message = helm.fails(**arguments, check=check)
            assert all(obj["kind"] in message for obj in objects.values())
            assert ("prune_data" in message, "emptys" in message) == (True, False)
    assert (all(exists(space, path) for path in objects), len(helm.history())) == (True, 2)
    assert [helm.ok(prune_data=True, check=check)["counts"]["deleted"] for check in (True, False)] == [6, 6]
    assert not any(exists(space, path) for path in objects)


def test_a_claim_that_is_listed_or_kept_does_not_stop_an_upgrade(helm4):
    helm4.edit(make_optional(CLAIM))
    helm4.ok()
    helm4.commands()
    helm4.ok(values={"enabled": True})
    assert not any("--dry-run" in command for command in helm4.commands())
    helm4.ok(values={"enabled": True, "text": "next"})
    helm4.space.patch("persistentvolumeclaims/db", metadata=KEEP)
    assert (helm4.changes(), exists(helm4.space, "persistentvolumeclaims/db")) == ([True, False], True)


def test_an_uninstall_deletes_a_claim_but_not_one_that_is_annotated(helm):
    helm.edit({"templates/claim.yaml": CLAIM})
    helm.ok()
    helm.space.patch("persistentvolumeclaims/db", metadata=KEEP)
    for check in (True, False):
        assert f"PersistentVolumeClaim {helm.space.name}/db" in helm.fails(state="absent", check=check)
    assert (helm.history(), helm.settings()) == (["deployed"], {"text": "hello"})
    helm.space.patch("persistentvolumeclaims/db", metadata={"annotations": {"helm.sh/resource-policy": None}})
    assert (helm.changes(state="absent"), exists(helm.space, "persistentvolumeclaims/db")) == ([True, False], False)


def test_an_uninstall_keeps_the_namespace_of_a_kept_object(helm4):
    name = unique("own")
    kept = config_map("kept", {**KEEP, "namespace": name})
    helm4.edit({"templates/namespace.yaml": manifest("v1", "Namespace", name), "templates/kept.yaml": kept})
    helm4.ok()
    assert f"ConfigMap {name}/kept" in helm4.fails(state="absent")


def test_an_uninstall_keeps_what_another_release_has_adopted(helm):
    helm.edit({"templates/shared.yaml": config_map("shared")})
    helm.ok()
    helm.ok(name="successor", take_ownership=True)
    assert ("another release" in helm.fails(state="absent"), exists(helm.space, "configmaps/shared")) == (True, True)


def test_an_upgrade_or_a_rollback_keeps_what_another_release_has_adopted(helm):
    helm.edit(make_optional(config_map("shared")))
    helm.ok()
    helm.ok(values={"enabled": True})
    successor = {"meta.helm.sh/release-name": "successor"}
    helm.space.patch("configmaps/shared", metadata={"annotations": successor})
    for arguments in ({}, {"check": True}, {"prune_data": True}, {"chart_ref": None, "revision": 1}):
        assert "shared, which another release has adopted" in helm.fails(**arguments)
    helm.space.patch("configmaps/shared", metadata=KEEP)
    assert (helm.changes(), exists(helm.space, "configmaps/shared")) == ([True, False], True)


@pytest.mark.parametrize("is_upgrade", [False, True], ids=["install", "upgrade"])
def test_atomic_does_not_delete_an_adopted_claim(helm, is_upgrade):
    # The server refuses the second object, so Helm undoes the write.
    invalid = manifest("v1", "Service", "invalid", spec={"ports": [{"port": 0}]})
    helm.edit(make_optional(CLAIM, invalid))
    if is_upgrade:
        helm.ok()
    helm.space.add("persistentvolumeclaims", "db", spec=CLAIM_SPEC)
    arguments = {"values": {"enabled": True}, "atomic": True, "take_ownership": True, "timeout": "2s"}
    messages = [helm.fails(**arguments, check=check) for check in (True, False)]
    assert exists(helm.space, "persistentvolumeclaims/db")
    assert all("atomic would delete PersistentVolumeClaim" in message for message in messages)
    helm.edit(make_optional(CLAIM | {"metadata": {"name": "db", **KEEP}}, invalid))
    assert "atomic would delete" not in helm.fails(**arguments, check=True)


def test_an_uninstall_is_refused_if_a_crd_has_gone(helm):
    group = f"{unique('helm')}.example.com"
    helm.edit({"crds/w.yaml": crd("Widget", group), "templates/w.yaml": manifest(f"{group}/v1", "Widget", "w")})
    helm.ok()
    helm.space.send("DELETE", f"{CRDS}/widgets.{group}")
    eventually(lambda: group not in json.dumps(helm.space.get("/apis")))
    for check in (True, False):
        assert "No CRD defines Widget" in helm.fails(state="absent", check=check)
    assert helm.history() == ["deployed"]


def test_an_install_creates_only_the_missing_crds(helm, tmp_path):
    space, group = helm.space, f"{unique('helm')}.example.com"
    newer = crd("Widget", group)
    newer["spec"]["names"]["shortNames"] = ["wd"]
    space.ok("apply", definition=newer)
    before = space.get(f"{CRDS}/widgets.{group}")
    older = crd("Widget", group, schema={"type": "object"})
    helm.edit(
        {
            "crds/a.yaml": older,
            "crds/b.yaml": crd("Cog", group),
            "templates/c.yaml": manifest(f"{group}/v1", "Cog", "c"),
        }
    )
    arguments = {"namespace": unique("new"), "create_namespace": True, "force_conflicts": helm.major == 4}
    planned, real = helm.ok(**arguments, check=True, run_folder=tmp_path), helm.ok(**arguments)
    assert (planned["counts"], real["counts"]["created"]) == (real["counts"], 4)
    assert space.get(f"{CRDS}/widgets.{group}")["spec"] == before["spec"]


@pytest.mark.parametrize("chart_name", ["shop", "crds"])
def test_the_crds_are_those_of_enabled_subcharts_whatever_the_templates_do(helm, chart_name):
    group = f"{unique('helm')}.example.com"
    dependencies = [{"name": name, "version": "1.0.0", "condition": f"{name}.enabled"} for name in ("cache", "off")]
    guard = '{{ if not (lookup "v1" "Namespace" "" .Release.Namespace) }}{{ fail "No namespace" }}{{ end }}'
    helm.edit(
        {
            **SUBCHART,
            "Chart.yaml": chart_files(chart_name)["Chart.yaml"] | {"dependencies": dependencies},
            "charts/cache/crds/a.yaml": crd("First", group),
            "charts/cache/crds/b.yaml": crd("Second", group),
            "charts/cache/templates/guard.yaml": guard if chart_name == "shop" else "",
            "charts/off/Chart.yaml": chart_files("off")["Chart.yaml"],
            "charts/off/crds/off.yaml": crd("Disabled", group),
        }
    )
    helm.by_hand("package chart/charts/cache --destination chart/charts")
    shutil.rmtree(helm.chart / "charts/cache")
    helm.ok(values={"off": {"enabled": False}}, update_crds=True)
    assert [name for name in helm.space.names(CRDS) if name.endswith(group)] == [f"firsts.{group}", f"seconds.{group}"]
    assert helm.space.get("configmaps/shop-settings")["metadata"]["managedFields"][0]["manager"] == "helm"


def test_an_upgrade_fails_until_it_may_delete_a_dropped_object(helm):
    helm.edit(make_optional(manifest("v1", "ServiceAccount", "dropped")))
    helm.ok(values={"enabled": True})
    user = helm.space.user(("*", "secrets configmaps"), ("get list watch", "serviceaccounts"))
    for check in (True, False, False):
        assert "forbidden" in helm.fails(**user, check=check)
    assert (helm.changes(), helm.space.get("serviceaccounts/dropped")) == ([True, False], None)


def test_values_that_helm_has_not_stored_fail_the_task(helm4):
    helm4.program.write_text(f'#!/bin/sh\nexec {helm4.real} $(echo "$@" | sed "s/--values=[^ ]*//")\n')
    assert "text" in helm4.fails(values={"text": "dropped"})


@pytest.mark.parametrize("option", ["reuse_values", "reset_then_reuse_values"])
def test_values_are_reused_unless_the_task_resets_them(helm4, option):
    helm4.ok(values={"more": "stored"})
    result = helm4.ok(values={"text": "new"}, **{option: True})
    assert (helm4.values(), "warnings" in result) == ({"more": "stored", "text": "new"}, False)
    helm4.ok(values={"text": "new"}, reset_values=True, **{option: True})
    assert helm4.values() == {"text": "new"}
