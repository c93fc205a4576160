import json

import pytest

from ansible_collections.kube.api.plugins.module_utils._cluster import listing
from tests.support.gateway import Gateway, answer, first
from tests.support.objects import GADGET, config_map

READ = "read_core_v1_namespaced_config_map"
LIST = "list_core_v1_namespaced_config_map"
EXPIRED = answer(410, json.dumps({"kind": "Status", "reason": "Expired", "message": "too old"}))


def names(result):
    return "".join(item["metadata"]["name"] for item in result["resources"])


@pytest.fixture
def five(monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 2)

    def add_to(space):
        for name in "abcde":
            space.add("configmaps", name, {"labels": {"name": name}}, data={"k": "v"})

    return add_to


def test_read(space):
    assert space.ok(READ, name="a", missing_ok=True)["resource"] is None
    assert space.run(READ, name="a")["status"]["reason"] == "NotFound"
    stored = space.add("configmaps", "a", data={"k": "v"})
    assert space.ok(READ, name="a", show_managed_fields=True, dry_run="All")["resource"] == stored
    assert "managedFields" not in space.ok(READ, name="a")["resource"]["metadata"]
    assert "export" in space.fails("read_core_v1_namespaced_service_account", name="default", export=True)


def test_all_pages_or_one(both, five):
    five(both)
    assert names(both.ok(LIST, label_selector="", limit="")) == "abcde"
    both.add("secrets", "moves-the-store-past-the-cache")
    page = both.ok(LIST, limit=3)
    assert (names(page), names(both.ok(LIST, **{"continue": page["continue"]}))) == ("abc", "de")
    # On this etcd, the server's cache of a kind reaches the page's version only with the next write to that kind.
    both.patch("configmaps/a", data={"k": "changed"})
    assert len(both.ok(LIST, resource_version=page["resource_version"])["resources"]) == 5


def test_an_expired_token_restarts_the_list_a_few_times(space, gateway, five):
    five(space)
    gateway.inject("GET", EXPIRED, path="continue=")
    assert names(space.ok(LIST, kube_api=gateway.url)) == "abcde"
    gateway.inject("GET", EXPIRED, 99, path="continue=")
    assert "410" in space.fails(LIST, kube_api=gateway.url)
    assert len(gateway.seen) < 20


def test_metadata_only(both, five):
    assert both.ok(LIST, metadata_only=True)["resources"] == []
    five(both)
    first = both.ok(LIST, metadata_only=True)["resources"][0]
    assert (first.keys(), first["kind"]) == ({"apiVersion", "kind", "metadata"}, "ConfigMap")


def test_selectors(both, five):
    five(both)
    expressions = {"matchExpressions": [{"key": "name", "operator": "In", "values": ["a", "c"]}]}
    assert names(both.ok(LIST, label_selector=expressions)) == "ac"
    assert names(both.ok(LIST, field_selector={"metadata.name": "a,metadata.name!=b"})) == ""
    assert "400" in both.fails(LIST, label_selector="a b c")
    assert "cannot be part of a label" in both.fails(LIST, label_selector={"name": "a,x!=y"})


def test_watch(both):
    version = both.add("configmaps", "a")["metadata"]["resourceVersion"]
    both.send("DELETE", "configmaps/a")
    events = both.ok(LIST, watch=True, resource_version=version, timeout_seconds=1)["events"]
    assert [(event["type"], event["object"]["metadata"]["name"]) for event in events] == [("DELETED", "a")]


def test_a_watch_starts_with_what_exists(both):
    both.add("configmaps", "a")
    both.add("secrets", "moves-the-store-past-the-cache")
    with Gateway(both.cluster) as gateway:
        gateway.inject("GET", first(lambda: both.patch("configmaps/a", data={"k": "v"})), path="watch=true")
        events = both.ok(LIST, watch=True, timeout_seconds=1, kube_api=gateway.url)["events"]
    assert [event["type"] for event in events] == ["ADDED", "MODIFIED"]


def test_a_watch_that_fails_after_200(space):
    assert "410" in space.fails("list_custom_object", **GADGET, watch=True, resource_version="1", timeout_seconds=1)


def test_any_kind(space):
    space.ok("create_custom_object", **GADGET, name="a", metadata={"labels": {"in": space.name}})
    everywhere = {**GADGET, "all_namespaces": True, "label_selector": {"in": space.name}}
    assert names(space.ok("list_custom_object", **everywhere, default_namespace="default")) == "a"
    assert names(space.ok("list_custom_object", **GADGET, namespace="default")) == ""
    assert "nearest kind is Deployment" in space.fails("list_custom_object", api_version="apps/v1", kind="Deploymnet")
    assert "not an API version" in space.fails("list_custom_object", api_version="../v1", kind="Pod")
    assert space.changes("delete_collection_custom_object", **GADGET, label_selector="in") == [True, False]


def test_request(space):
    assert space.ok("request", path="/healthz") == {"changed": False, "status_code": 200, "content": "ok"}
    create = {"method": "POST", "path": space.path("configmaps"), "body": config_map("a")}
    assert space.ok("request", **create, check=True)["skipped"]
    assert space.names("configmaps") == []
    assert space.ok("request", **create)["status_code"] == 201
    patch = {"method": "PATCH", "path": space.path("configmaps/a"), "body": "data: {a: '2'}"}
    assert space.changes("request", **patch) == [True, True]
    listed = space.ok("request", path=space.path("configmaps"), query={"fieldSelector": "metadata.name=a", "limit": 5})
    assert listed["resource"]["items"][0]["data"] == {"a": "2"}


@pytest.mark.parametrize(
    "arguments",
    [
        *(
            {"path": path}
            for path in ("api/v1", "//other/api", "/a/../b", "/a/%2e%2e", "/a/./b", "/a/", "/a//b", "/a/%2F", "/a?b")
        ),
        {"path": "/a", "query": {"dryRun": "All"}, "body": {}},
        {"path": "/a", "query": {"labelSelector": None}},
        {"path": "/a", "query": {"labelSelector": ""}},
    ],
)
def test_request_refuses_what_could_reach_further(space, gateway, arguments):
    space.fails("request", kube_api=gateway.url, method="DELETE", **arguments)
    assert gateway.seen == []
