"""Behind a proxy whose cache may lag, such as an Ansible operator's, writes and waits go by what the server has."""

import pytest

from ansible_collections.kube.api.plugins.module_utils._changes.commit import PINNED_ATTEMPTS
from tests.support.ansible import Ansible, task
from tests.support.gateway import OperatorProxy, answer, first, relay
from tests.support.histories import add_revisions, by_kubectl
from tests.support.kubeconfig import save
from tests.support.objects import GADGET, config_map, manifest, workload_spec
from tests.support.space import Space, unique
from tests.support.waits import READY, gadget, soon

DELETE = "delete_core_v1_namespaced_config_map"
# For each way of writing: the module, and its options for an object of that name and value.
WRITERS = {
    "k8s": ("k8s", lambda name, value: {"definition": config_map(name, k=value)}),
    "k8s-apply": ("k8s", lambda name, value: {"definition": config_map(name, k=value), "apply": True}),
    "apply": ("apply", lambda name, value: {"definition": config_map(name, k=value)}),
    "apply-set": ("apply", lambda name, value: {"definition": config_map(name, k=value), "apply_set": "set"}),
    "config_map": ("config_map", lambda name, value: {"name": name, "data": {"k": value}}),
}
any_writer = pytest.mark.parametrize("writer", WRITERS)


SERVER_SIDE = {"apply": True, "server_side_apply": {"field_manager": "operator"}}
WAYS_TO_CREATE = {"plain": {}, "apply": {"apply": True}, "server-side": SERVER_SIDE, "force": {"force": True}}
WAIT = {"wait": True, "wait_timeout": 20}


@pytest.fixture
def proxied(space, gateway):
    gateway.cache = {}
    space.connection["kube_api"] = gateway.url
    return space


def present(space, writer, value="1"):
    module, options = WRITERS[writer]
    return space.ok(module, **options("a", value))["changed"]


def absent(space, writer):
    module, options = WRITERS[writer]
    if module == "config_map":
        return space.ok(DELETE, name="a")["changed"]
    return space.ok(module, **options("a", "1"), state="absent")["changed"]


@any_writer
@pytest.mark.parametrize("cache_has_it", [True, False])
def test_present_absent_present(proxied, gateway, writer, cache_has_it):
    assert present(proxied, writer)
    if cache_has_it:
        gateway.cache.clear()
    assert not present(proxied, writer)
    for _ in range(2):
        assert absent(proxied, writer)
        assert proxied.get("configmaps/a") is None
        assert present(proxied, writer)
        assert proxied.get("configmaps/a")["data"] == {"k": "1"}


@any_writer
def test_back_to_the_value_that_the_cache_still_shows(proxied, gateway, writer):
    present(proxied, writer)
    gateway.cache.clear()
    assert [present(proxied, writer, value) for value in "12211"] == [False, True, False, True, False]
    assert proxied.get("configmaps/a")["data"] == {"k": "1"}


@pytest.mark.parametrize("module", ["apply", "k8s"])
def test_a_cached_list_does_not_stand_in_for_reads(proxied, gateway, module):
    maps = [config_map(f"c{number:02}") for number in range(12)]
    proxied.ok(module, definition=maps)
    gateway.cache.clear()
    assert not proxied.ok(module, definition=maps)["changed"]
    proxied.send("DELETE", "configmaps/c03")
    assert proxied.ok(module, definition=maps)["changed"]
    assert len(proxied.names("configmaps")) == 12


def test_create_makes_what_only_the_cache_still_has(proxied):
    proxied.add("configmaps", "a", data={"k": "1"})
    create = {"name": "a", "data": {"k": "1"}}
    assert not proxied.ok("create_core_v1_namespaced_config_map", **create)["changed"]
    proxied.send("DELETE", "configmaps/a")
    assert proxied.ok("create_core_v1_namespaced_config_map", **create)["changed"]
    assert proxied.get("configmaps/a")["data"] == {"k": "1"}


def test_a_lease_is_released_although_the_cache_shows_it_free(proxied):
    proxied.add("leases", "lock", spec={})
    assert proxied.ok("lease", name="lock", holder="me")["changed"]
    assert proxied.ok("lease", name="lock", holder="me", state="released")["changed"]
    assert "holderIdentity" not in proxied.get("leases/lock")["spec"]


@pytest.mark.parametrize("chosen", [{"name": "web"}, {"label_selectors": ["app=web"]}], ids=str)
def test_k8s_scale_goes_back_to_the_count_that_the_cache_still_shows(proxied, chosen):
    proxied.add("deployments", "web", {"labels": {"app": "web"}}, spec=workload_spec())
    for replicas in (0, 1):
        assert proxied.ok("k8s_scale", kind="Deployment", **chosen, replicas=replicas, wait=False)["changed"]
        assert proxied.get("deployments/web")["spec"]["replicas"] == replicas


def test_a_dry_run_and_a_read_write_nothing(proxied, gateway, tmp_path):
    stored = proxied.add("configmaps", "a", data={"k": "1"})
    proxied.ok("k8s_info", kind="ConfigMap", name="a")
    assert {seen.method for seen in gateway.seen} == {"GET"}
    changes = proxied.changes("k8s", definition=config_map("a", k="2"), check=True, run_folder=tmp_path)
    assert (changes, proxied.get("configmaps/a")) == ([True, False], stored)


def test_without_the_right_to_patch_the_cache_has_to_do(proxied):
    proxied.add("configmaps", "a")
    result = proxied.ok(DELETE, name="a", **proxied.user(("get delete", "configmaps")))
    assert "may be out of date" in result["warnings"][0]
    assert proxied.get("configmaps/a") is None


def test_after_a_conflict_the_server_is_read_again(proxied, gateway):
    proxied.add("leases", "lock", spec={})
    gateway.inject("PATCH", first(lambda: proxied.patch("leases/lock", metadata={"labels": {"theirs": "1"}})))
    proxied.ok("lease", name="lock", holder="me")
    assert (proxied.get("leases/lock")["spec"]["holderIdentity"], gateway.count("PATCH")) == ("me", 2)


def test_a_takeover_ends_the_old_claims_after_a_conflict(proxied, gateway):
    by_kubectl("apply")(proxied, [config_map("a", k="1")])
    gateway.inject("PATCH", relay, 2)
    gateway.inject("PATCH", first(lambda: proxied.patch("configmaps/a?fieldManager=rival", data={"theirs": "1"})))
    assert present(proxied, "apply", "2")
    entries = proxied.get("configmaps/a")["metadata"]["managedFields"]
    assert sorted(each["manager"] for each in entries) == ["ansible-apply", "rival"]


def test_a_deletion_by_selector_removes_what_was_made_anew(proxied):
    for _ in range(2):
        proxied.add("configmaps", "a", {"labels": {"app": "web"}})
        assert proxied.ok("k8s", kind="ConfigMap", label_selectors=["app=web"], state="absent")["changed"]
        assert proxied.get("configmaps/a") is None


def test_a_set_that_the_cache_does_not_know_yet_is_told_of_its_loss(proxied):
    # This leaves the record's absence in the cache.
    proxied.ok("apply", definition=config_map("a"), apply_set="other")
    result = proxied.ok("apply", definition=config_map("a"), apply_set="set")
    assert f"belonged to the apply_set {proxied.name}/other" in result["warnings"][0]


def test_a_shared_set_does_not_forget_what_the_cache_does_not_know_yet(proxied, tmp_path):
    for name in "ab":
        proxied.ok("apply", definition=config_map(name), apply_set="set", run_folder=tmp_path)
    assert '"a"' in proxied.get("configmaps/kube-api-set-set")["data"]["objects"]


def test_a_takeover_of_a_busy_object_reads_the_server(proxied, gateway):
    old, new = (manifest("apps/v1", "Deployment", "web", spec=workload_spec(image=image)) for image in "12")
    by_kubectl("apply")(proxied, [old])
    rival = first(lambda: proxied.patch("deployments/web", metadata={"labels": {"theirs": unique("n")}}))
    gateway.inject("PATCH", rival, PINNED_ATTEMPTS)
    assert proxied.ok("apply", definition=new)["changed"]


def test_k8s_rollback_goes_back_to_the_revision_that_the_cache_still_shows(proxied):
    web = {"api_version": "apps/v1", "kind": "Deployment", "name": "web"}
    proxied.add("deployments", "web", spec=workload_spec(image="1"))
    proxied.ok("k8s_info", **web)
    add_revisions(proxied, proxied.patch("deployments/web", spec=workload_spec(image="2")), images="12")
    assert proxied.ok("k8s_rollback", **web)["changed"]


def test_a_namespace_stays_for_an_object_that_the_cache_does_not_know_yet(proxied):
    namespace = manifest("v1", "Namespace", name := unique("shared"))
    proxied.ok("apply", definition=[config_map("a"), namespace], apply_set="set")
    proxied.ok("apply", definition=config_map("inside", {"namespace": name}), apply_set="other")
    result = proxied.ok("apply", definition=config_map("a"), apply_set="set", prune_data=True)
    assert "/other still needs it" in result["warnings"][0]


def behind_an_operator(space, folder):
    """Gives the space the kubeconfig of a role that reconciles the Gadget `owner`."""
    gadget(space, "owner")
    with OperatorProxy(space.cluster) as proxy:
        space.connection = {"kubeconfig": save(folder / "operator", proxy.kubeconfig(space.get("gadgets/owner")))}
        yield space


@pytest.fixture
def operated(space, tmp_path):
    yield from behind_an_operator(space, tmp_path)


@pytest.fixture
def operated_live(live, tmp_path):
    yield from behind_an_operator(live, tmp_path)


def play_role(space, folder, tasks):
    return Ansible(folder, {"K8S_AUTH_KUBECONFIG": space.connection["kubeconfig"]}).play(tasks)


def owners(obj):
    return [each["name"] for each in obj["metadata"].get("ownerReferences", ())]


@pytest.mark.end_to_end
def test_an_object_that_an_operators_role_posts_keeps_its_owner(operated, tmp_path):
    elsewhere, here = Space(operated.cluster), {"namespace": operated.name}
    methods = {name: WAYS_TO_CREATE[name] for name in ("plain", "apply")}
    tasks = [
        task("k8s", {"namespace": space.name, "definition": config_map(name, k="{{ item }}"), **options}, loop=[*"abb"])
        for name, options in methods.items()
        for space in (operated, elsewhere)
    ]
    tasks.append(task("k8s_service", {**here, "name": "web", "ports": [{"port": 80}]}))
    assert all(play_role(operated, tmp_path, tasks).changes)
    assert owners(operated.get("services/web")) == ["owner"]
    for name in methods:
        near, far = (space.get(f"configmaps/{name}") for space in (operated, elsewhere))
        assert (owners(near), near["data"]) == (["owner"], {"k": "b"}), name
        assert far["metadata"]["annotations"]["operator-sdk/primary-resource"] == f"{operated.name}/owner", name


@pytest.mark.parametrize("way", WAYS_TO_CREATE)
def test_an_operator_does_not_adopt_what_it_only_changes(operated, way):
    operated.add("configmaps", "theirs")
    for name in ("theirs", "new"):
        assert operated.ok("k8s", namespace=operated.name, definition=config_map(name), **WAYS_TO_CREATE[way])[
            "changed"
        ]
    expected_owners = [] if way == "server-side" else ["owner"]
    assert [owners(operated.get(f"configmaps/{name}")) for name in ("theirs", "new")] == [[], expected_owners]


@pytest.mark.parametrize("options", [SERVER_SIDE, {"force": True}], ids=["server-side", "force"])
def test_server_side_apply_and_replace_store_no_owner(operated, options):
    """kubernetes.core sends a PATCH or a PUT here, and the proxy injects the owner only into a POST."""
    other_space = Space(operated.cluster)
    for space in (operated, other_space):
        operated.ok("k8s", namespace=space.name, definition=config_map("bystander"))
        for value in "12":
            operated.ok("k8s", namespace=space.name, definition=config_map("a", k=value), **options)
        assert not {"ownerReferences", "annotations"} & space.get("configmaps/a")["metadata"].keys()
    assert owners(operated.get("configmaps/bystander")) == ["owner"]


@pytest.mark.parametrize("way", WAYS_TO_CREATE)
def test_an_operators_cache_loses_no_write(operated, way):
    def write(value, **options):
        definition = config_map("a", {"namespace": operated.name}, k=value)
        return operated.ok("k8s", definition=definition, **WAYS_TO_CREATE[way], **options)["changed"]

    # With force, the second write is a PUT that removes the owner.
    assert [write(value) for value in "11121"] == [True, way == "force", False, True, True]
    assert [write("1", state="absent"), write("1")] == [True, True]
    assert operated.get("configmaps/a")["data"] == {"k": "1"}


@pytest.mark.parametrize("module", ["k8s", "delete_core_v1_collection_namespaced_config_map"])
def test_a_deletion_by_label_finds_what_an_operators_cache_lacks(operated, module):
    selected = {"namespace": operated.name, "kind": "ConfigMap", "label_selectors": ["app=web"]}
    assert operated.ok("k8s_info", **selected)["resources"] == []
    operated.add("configmaps", "new", {"labels": {"app": "web"}})
    operated.add("configmaps", "bystander")
    options = {**selected, "state": "absent"} if module == "k8s" else {"label_selector": "app=web"}
    assert operated.ok(module, **options)["changed"]
    assert operated.names("configmaps") == ["bystander"]


@pytest.mark.end_to_end
def test_an_operators_role_waits(operated_live, tmp_path):
    web = {"namespace": operated_live.name, "kind": "Deployment", "name": "web"}
    first, second = (manifest("apps/v1", "Deployment", "web", spec=workload_spec(image=each)) for each in "ab")
    pods = {"namespace": operated_live.name, "kind": "Pod", "label_selectors": ["app=web"]}
    tasks = [
        task("k8s", {**web, "definition": first, **WAIT, "wait_condition": {"type": "Available"}}),
        task("k8s", {**web, "definition": second, **WAIT}),
        task("k8s_scale", {**web, "replicas": 2, **WAIT}),
        task("k8s_info", {**web, **WAIT}),
        task("wait", {**web, "api_version": "apps/v1"}),
        task("k8s", {**web, "state": "absent", "delete_options": {"propagationPolicy": "Foreground"}, **WAIT}),
        task("k8s_info", pods),
    ]
    run = play_role(operated_live, tmp_path, tasks)
    assert run.changes == [True, True, True, False, False, True, False]
    seen = [*(each["result"] for each in run.results[:3]), run.results[3]["resources"][0]]
    statuses = [(each["status"]["observedGeneration"], each["status"]["readyReplicas"]) for each in seen]
    assert statuses == [(1, 1), (2, 1), (3, 2), (3, 2)]
    assert (run.results[-1]["resources"], operated_live.get("deployments/web")) == ([], None)


@pytest.mark.parametrize(
    ("module", "options"),
    [
        ("k8s_info", {"name": "a", "wait": True, "wait_condition": {"type": "Ready"}}),
        ("k8s_info", {"label_selectors": ["app=web"], "wait": True, "wait_condition": {"type": "Ready"}}),
        ("wait", {"name": "a", "condition": "Ready"}),
        ("wait", {"label_selector": "app=web", "condition": "Ready"}),
    ],
    ids=str,
)
def test_a_wait_does_not_believe_an_operators_cache(operated, module, options):
    where = {**GADGET, "namespace": operated.name}
    gadget(operated, labels={"app": "web"})
    operated.patch("gadgets/a/status", status=READY)
    for cached in ({"name": "a"}, {"label_selectors": ["app=web"]}):
        assert operated.ok("k8s_info", **where, **cached)["resources"]
    operated.patch("gadgets/a/status", status={"conditions": []})
    assert "Gave up waiting" in operated.fails(module, **where, **options, wait_timeout=1)
    soon(lambda: operated.patch("gadgets/a/status", status=READY))
    operated.ok(module, **where, **options, wait_timeout=20)


@pytest.mark.parametrize("reply", ['{"kind": "Gadget"}\n', '{"kind": "Secret", "type": "Opaque"}\n', "[]\n"])
def test_a_wait_goes_on_after_a_watch_that_brings_no_events(gated, gateway, reply):
    def not_events(handler):
        gated.patch("gadgets/a/status", status=READY)
        answer(200, reply)(handler)

    gadget(gated)
    gateway.inject("GET", not_events, path="watch=true")
    gated.ok("wait", **GADGET, name="a", condition="Ready", wait_timeout=20)
