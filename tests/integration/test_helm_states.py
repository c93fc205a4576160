"""A release that is pending, superseded, uninstalling or uninstalled."""

import base64
import gzip
import json

import pytest

from tests.support.helm import hook
from tests.support.objects import config_map

FINALIZERS = {"finalizers": ["example.com/backup"]}


def set_status(helm, status, revision=1):
    path = f"secrets/sh.helm.release.v1.shop.v{revision}"
    record = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(helm.space.get(path)["data"]["release"]))))
    record["info"]["status"] = status
    encoded = base64.b64encode(base64.b64encode(gzip.compress(json.dumps(record).encode()))).decode()
    helm.space.patch(path, metadata={"labels": {"status": status}}, data={"release": encoded})


@pytest.mark.parametrize("status", ["pending-install", "uninstalling"])
def test_a_locked_release_gives_its_age_and_can_be_unlocked(helm, status):
    helm.ok()
    set_status(helm, status)
    helm.space.send("DELETE", "configmaps/shop-settings")
    for arguments in ({}, {"unlock_after": 600}):
        assert all(words in helm.fails(**arguments) for words in (f"{status} for ", " s, ", "unlock_after"))
    assert (helm.ok(unlock_after=0, check=True)["changed"], helm.history()) == (True, [status])
    assert (helm.changes(unlock_after=0), helm.history()[-1]) == ([True, False], "deployed")
    assert helm.settings() == {"text": "hello"}


def test_an_uninstall_waits_for_a_pending_upgrade(helm):
    helm.ok()
    set_status(helm, "pending-upgrade")
    for check in (True, False):
        assert "unlock_after" in helm.fails(state="absent", check=check)
    assert helm.settings() == {"text": "hello"}
    assert (helm.changes(state="absent", unlock_after=0), helm.space.names("configmaps")) == ([True, False], [])


@pytest.mark.parametrize("status", ["superseded", "uninstalling"])
def test_an_uninstall_removes_a_release_without_a_deployed_revision(helm, status):
    helm.ok()
    set_status(helm, status)
    assert helm.ok(state="absent", check=True)["counts"]["deleted"] == 1
    assert (helm.changes(state="absent"), helm.history(), helm.space.names("configmaps")) == ([True, False], [], [])


def test_a_superseded_release_is_upgraded_from_its_manifest(helm):
    helm.edit({"templates/old.yaml": config_map("old")})
    helm.ok()
    set_status(helm, "superseded")
    (helm.chart / "templates/old.yaml").unlink()
    assert [helm.ok(check=check)["counts"]["deleted"] for check in (True, False)] == [1, 1]
    assert helm.space.names("configmaps") == ["shop-settings"]


def test_an_uninstall_purges_a_history_that_was_kept(helm):
    helm.ok()
    helm.ok(state="absent", purge=False)
    bystander = helm.space.add("configmaps", "shop-settings")
    assert (helm.ok(state="absent", check=True)["changed"], helm.history()) == (True, ["uninstalled"])
    assert (helm.changes(state="absent", wait=True), helm.history()) == ([True, False], [])
    assert helm.space.get("configmaps/shop-settings") == bystander


def test_an_uninstall_fails_until_its_objects_have_gone(helm):
    helm.ok()
    helm.space.patch("configmaps/shop-settings", metadata=FINALIZERS)
    for timeout in ("1s", "1ms"):
        assert "example.com/backup" in helm.fails(state="absent", wait=True, timeout=timeout)
    helm.space.patch("configmaps/shop-settings", metadata={"finalizers": None})
    assert (helm.changes(state="absent", wait=True), helm.history()) == ([True, False], [])


def test_a_helm_that_fails_early_leaves_anothers_pending_revision_alone(helm):
    helm.ok()
    # This server has no controllers, so the other upgrade's hook never ends.
    helm.edit({"templates/hook.yaml": hook("pre-upgrade", "web")})
    real = f"{helm.real} -n {helm.space.name}"
    other = f"{real} upgrade shop {helm.chart} &\nuntil {real} status shop --revision 2; do sleep 0.1; done"
    passed_on = f'case "$*" in *dry-run*|version*|package*) exec {helm.real} "$@";; esac'
    helm.program.write_text(f"#!/bin/sh\n{passed_on}\n{other}\nkill -9 $!; echo Error: parse error >&2; exit 1\n")
    result = helm.space.run("helm", **helm.arguments, values={"text": "ours"})
    assert ("parse error" in result["msg"], result["changed"]) == (True, False)
    assert helm.history() == ["deployed", "pending-upgrade"]
