"""All that is wrong with an input is reported at once, and as early as it can be known."""

import json
import re

import pytest
import yaml

from tests.support.gateway import answer, first
from tests.support.objects import config_map, manifest, workload_spec


def deployment(name="web", **spec):
    return manifest("apps/v1", "Deployment", name, spec={**workload_spec(), **spec})


def documents_named(message):
    return [int(number) for number in re.findall(r"\(\d+\) definition, document (\d+)", message)]


def test_check_mode_reports_all_in_order_shows_the_rest_and_prunes_nothing(space):
    space.ok("apply", definition=[config_map("dropped"), config_map("changed")], apply_set="s")
    space.add("configmaps", "theirs", data={"a": "theirs"})
    documents = [
        deployment(replicaz=3, pauzed=True),
        config_map("changed", a="2"),
        manifest("v1", "ConfigMpa", "b"),
        config_map("theirs"),
        {"apiVersion": "v1", "kind": "ConfigMap"},
        {"apiVersion": "v1", "metadata": {"name": "c"}},
        manifest("v1", "Namespace", "Not_A_Name"),
        deployment("new"),
    ]
    result = space.run("apply", definition=yaml.safe_dump_all(documents), apply_set="s", check=True, diff=True)
    assert documents_named(result["msg"]) == [1, 3, 4, 5, 6, 7]
    for words in ("replicaz", "pauzed", "nearest kind", "belongs to", "no metadata.name", "no kind", "Not_A_Name"):
        assert words in result["msg"]
    assert [(each["name"], each["action"]) for each in result["objects"]] == [
        ("changed", "configured"),
        ("new", "created"),
    ]
    assert len(result["diff"][1:]) == 2


@pytest.mark.parametrize("bad", ["a: [", {"kind": "ConfigMap"}])
def test_a_document_that_cannot_be_read_prunes_and_deletes_nothing(space, bad):
    space.ok("apply", definition=[config_map("a"), config_map("b")], apply_set="s")
    before = space.get("configmaps")["items"]
    definition = [config_map("a", a="2"), bad]
    planned = space.run("apply", definition=definition, apply_set="s", check=True)
    assert (planned["failed"], [each["action"] for each in planned["objects"]]) == (True, ["configured"])
    space.fails("apply", definition=definition, apply_set="s")
    space.fails("apply", definition=definition, state="absent")
    assert space.get("configmaps")["items"] == before


@pytest.mark.parametrize("typo", [deployment(replicaz=3), manifest("v1", "Secret", "a", stringdata={"a": "hunter2"})])
def test_a_typo_is_a_bad_request(space, typo):
    result = space.run("apply", definition=typo, check=True)
    assert result["msg"].endswith("(400 BadRequest).")
    assert "field not declared in schema" in result["msg"]
    assert (result["status"]["code"], "hunter2" in json.dumps(result)) == (400, False)


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize("wrong", [{"token": "wrong"}, {"ca_file": None}])
def test_a_connection_that_fails_is_said_once(space, wrong, check):
    definition = [config_map(name) for name in "abc"]
    assert space.fails("apply", definition=definition, check=check, **wrong).count("Could not") == 1


def test_refusals_come_before_the_first_write(space):
    space.add("deployments", "web", spec=workload_spec(replicas=5))
    space.ok("apply", definition=config_map("full"))
    documents = [deployment(), manifest("v1", "ServiceAccount", "new"), manifest("v1", "ConfigMap", "full", data=None)]
    text = yaml.safe_dump_all(documents).replace("null", "")
    result = space.run("apply", definition=text, apply_set="s")
    assert (documents_named(result["msg"]), result["changed"]) == ([1, 3], False)
    assert "belongs to" in space.fails("apply", definition=deployment(), apply_set="s")
    assert (space.names("serviceaccounts"), space.names("configmaps")) == (["default"], ["full"])


def test_a_kind_that_is_no_longer_served_comes_before_the_first_write(space):
    space.fails("apply", definition=[config_map("a"), manifest("batch/v1beta1", "CronJob", "a", spec={})])
    assert space.names("configmaps") == []


def test_a_repeat_reads_each_object_once(space, gateway):
    definition = [manifest("v1", "ServiceAccount", "a"), config_map("a"), deployment()]
    space.ok("apply", definition=definition)
    assert not space.ok("apply", definition=definition, kube_api=gateway.url)["changed"]
    assert [seen.method for seen in gateway.seen] == ["GET"] * 3


def test_a_repeat_on_objects_of_others_costs_what_each_costs_alone(space, gateway):
    def requests_for(definition):
        gateway.seen.clear()
        assert not space.ok("apply", definition=definition, kube_api=gateway.url)["changed"]
        return sum("/namespaces/" in seen.path for seen in gateway.seen)

    space.add("configmaps", "a", data={"a": "1"})
    space.add("deployments", "web", spec=workload_spec())
    definition = [config_map("a"), deployment()]
    space.ok("apply", definition=definition)
    assert requests_for(definition) == sum(map(requests_for, definition))


def test_after_a_change_the_later_objects_are_read_again(space, gateway):
    space.ok("apply", definition=deployment())
    gateway.inject("PATCH", first(lambda: space.send("DELETE", "deployments/web")), path="configmaps")
    space.ok("apply", definition=[config_map("a"), deployment()], kube_api=gateway.url)
    assert space.names("deployments") == ["web"]


def test_a_read_that_an_earlier_wave_may_allow_is_no_refusal(space, gateway):
    gateway.inject("GET", answer(403, json.dumps({"kind": "Status", "message": "not yet"})), path="deployments")
    result = space.ok("apply", definition=[config_map("a"), deployment()], kube_api=gateway.url)
    assert ([each["action"] for each in result["objects"]], result.get("warnings")) == (["created"] * 2, None)
