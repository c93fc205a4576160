import pytest
import yaml

from ansible_collections.kube.api.plugins.module_utils._apply import record
from tests.support.gateway import answer, first, then
from tests.support.histories import kubectl
from tests.support.objects import CRDS, GROUP, config_map, crd, manifest, workload_spec
from tests.support.space import eventually, unique

RECORD = "kube-api-set-app"
NOTHING = ["", None, "\n", "---\n# comment\n---\n", [], "[]", {}, "kind: List\nitems: []"]
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def apply(space, *names, apply_set="app", **arguments):
    documents = [config_map(name) if isinstance(name, str) else name for name in names]
    return space.run("apply", definition=documents, apply_set=apply_set, **arguments)


def deleted(result):
    return [each["name"] for each in result["objects"] if each["action"] == "deleted"]


def test_prunes_what_left_the_set_and_shows_it_first(space):
    space.add("configmaps", "stranger")
    apply(space, "a", "b", manifest(f"{GROUP}/v1", "Gadget", "g"))
    assert deleted(apply(space, "a", check=True)) == ["g", "b"]
    assert space.names("configmaps") == ["a", "b", RECORD, "stranger"]
    assert deleted(apply(space, "a")) == ["g", "b"]
    assert (space.names("configmaps"), space.names("gadgets")) == (["a", RECORD, "stranger"], [])
    assert not apply(space, "a")["changed"]


@pytest.mark.parametrize("nothing", NOTHING)
def test_empty_input_is_ok_and_never_prunes(space, nothing):
    apply(space, "a")
    result = space.ok("apply", definition=nothing, apply_set="app")
    assert (result["changed"], result["objects"], "has no object" in result["warnings"][0]) == (False, [], True)
    assert space.names("configmaps") == ["a", RECORD]


@pytest.mark.parametrize("nothing", NOTHING)
def test_a_source_with_no_object_stops_pruning(space, tmp_path, nothing):
    (tmp_path / "a.yml").write_text(yaml.safe_dump(config_map("a")))
    apply(space, "a", "b")
    result = space.ok("apply", src=str(tmp_path / "a.yml"), definition=nothing, apply_set="app")
    assert "Nothing was pruned" in result["warnings"][0]
    assert space.names("configmaps") == ["a", "b", RECORD]


@pytest.mark.parametrize("nothing", [[], "", None])
def test_a_src_that_names_no_file_stops_pruning(space, nothing):
    apply(space, "a", "b")
    assert "Nothing was pruned" in apply(space, "a", src=nothing)["warnings"][0]
    assert space.names("configmaps") == ["a", "b", RECORD]


def test_absent_with_no_object_removes_the_set(space):
    apply(space, "a")
    assert space.changes("apply", definition="", apply_set="app", state="absent") == [True, False]
    assert space.names("configmaps") == []


def test_a_failed_run_prunes_nothing_and_forgets_nothing(space):
    apply(space, "a")
    assert apply(space, "b", manifest("apps/v1", "Deployment", "broken", spec={"replicaz": 1}))["failed"]
    assert space.names("configmaps") == ["a", "b", RECORD]
    assert sorted(deleted(apply(space, "c"))) == ["a", "b"]


def test_what_someone_else_took_over_stays(space):
    apply(space, "a", "moved", "remade")
    apply(space, "moved", apply_set="other")
    space.send("DELETE", "configmaps/remade")
    space.add("configmaps", "remade")
    space.add("configmaps", "copy", {"annotations": space.get("configmaps/a")["metadata"]["annotations"]})
    assert deleted(apply(space, "a")) == []
    assert {"moved", "remade", "copy"} < set(space.names("configmaps"))


@pytest.mark.parametrize("undone_by", ["rollout", "kubectl"])
def test_an_undo_does_not_hand_an_object_back_to_its_old_set(live, undone_by):
    for revision, name in enumerate(("old", "new"), 1):
        web = manifest("apps/v1", "Deployment", "web", spec=workload_spec(replicas=0, image=name))
        apply(live, name, web, apply_set=name)
        eventually(lambda revision=revision: len(live.names("replicasets")) == revision)
    if undone_by == "kubectl":
        kubectl(live, "rollout", "undo", "deployment/web")
    else:
        live.ok("rollout", kind="Deployment", name="web", action="undo")
        assert live.get("deployments/web")["metadata"]["annotations"]["kube.api/apply-set"] == f"{live.name}/new"
    assert (deleted(apply(live, "old", apply_set="old")), live.names("deployments")) == ([], ["web"])


def test_a_new_api_version_is_the_same_object(space):
    spec = {"maxReplicas": 2, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}}
    for version in ("v1", "v2"):
        result = apply(space, manifest(f"autoscaling/{version}", "HorizontalPodAutoscaler", "a", spec=spec))
    assert (result.get("failed"), deleted(result)) == (None, [])


def test_a_namespace_that_the_set_still_needs_stays(space):
    name = unique("own")
    apply(space, manifest("v1", "Namespace", name), "a", namespace=name)
    assert "still needs it" in apply(space, "a", namespace=name, prune_data=True)["warnings"][0]
    assert space.get(f"/api/v1/namespaces/{name}")["status"]["phase"] == "Active"


def test_absent_removes_the_whole_set_and_its_record(space):
    apply(space, "a", "b")
    assert sorted(deleted(apply(space, "a", state="absent"))) == ["a", "b"]
    assert space.names("configmaps") == []


def test_format_1_stays_readable(space):
    """Users have these in their clusters. Add a test for a new format; never change this one."""
    space.add("configmaps", "old", {"annotations": {"kube.api/apply-set": f"{space.name}/app"}})
    space.add("configmaps", RECORD, data={"format": "1", "objects": f'["v1", "ConfigMap", "{space.name}", "old"]\n'})
    assert deleted(apply(space, "a")) == ["old"]
    assert space.get(f"configmaps/{RECORD}")["data"] == {
        "format": "1",
        "objects": f'["v1", "ConfigMap", "{space.name}", "a"]\n',
    }


def test_an_unknown_format_stops_the_task(space):
    space.add("configmaps", RECORD, data={"format": "2"})
    assert "not an apply_set record" in apply(space, "a")["msg"]
    assert space.names("configmaps") == [RECORD]


def test_input_that_went_missing_prunes_nothing(space, tmp_path):
    (folder := tmp_path / "manifests").mkdir()
    texts = [yaml.safe_dump(config_map(name)) for name in "ab"]
    (folder / "a.yml").write_text(texts[0])
    (other := folder / "b.yml").write_text(texts[1])
    arguments = {"src": str(folder), "apply_set": "app"}
    space.ok("apply", **arguments)

    other.write_text("")
    assert "Nothing was pruned" in space.ok("apply", **arguments)["warnings"][0]
    other.write_text(texts[1] + texts[0])
    assert "no --- between" in space.fails("apply", **arguments)
    other.unlink()
    assert "Nothing was pruned" in space.ok("apply", **arguments, definition="")["warnings"][0]
    other.symlink_to("gone")
    assert "no such file" in space.fails("apply", **arguments)
    assert space.names("configmaps") == ["a", "b", RECORD]


def recorded(space):
    return [line.split('"')[-2] for line in space.get(f"configmaps/{RECORD}")["data"]["objects"].splitlines()]


def is_there(space, where):
    stored = space.get(where)
    return bool(stored) and "deletionTimestamp" not in stored["metadata"]


@pytest.mark.parametrize("state", ["present", "absent"])
def test_what_holds_data_is_pruned_only_when_asked(space, state):
    name = unique("data")
    volume = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/unused"}}
    holders = {
        f"/api/v1/namespaces/{name}": manifest("v1", "Namespace", name, {"labels": {"x": "y"}}),
        f"{CRDS}/cogs.{name}.example.com": crd("Cog", f"{name}.example.com"),
        f"/api/v1/persistentvolumes/{name}": manifest("v1", "PersistentVolume", name, spec=volume),
        f"persistentvolumeclaims/{name}": manifest("v1", "PersistentVolumeClaim", name, spec=CLAIM),
    }
    apply(space, "a", "b", *holders.values())
    result = apply(space, "a", state=state)
    assert (sum("prune_data: true" in each for each in result["warnings"]), "b" in deleted(result)) == (4, True)
    assert all(is_there(space, where) for where in holders)
    assert len(deleted(apply(space, "a", state=state, prune_data=True))) == 4
    assert not any(is_there(space, where) for where in holders)


def test_a_listed_namespace_stays_while_a_spared_claim_is_in_it(space):
    namespace = manifest("v1", "Namespace", name := unique("own"))
    apply(space, namespace, manifest("v1", "PersistentVolumeClaim", "db", spec=CLAIM), namespace=name)
    assert deleted(apply(space, namespace, namespace=name, state="absent")) == []
    assert sorted(deleted(apply(space, namespace, namespace=name, state="absent", prune_data=True))) == ["db", name]


def test_another_sets_objects_are_never_deleted(space):
    namespace = manifest("v1", "Namespace", name := unique("shared"))
    apply(space, "theirs", apply_set="other")
    apply(space, namespace, "ours")
    apply(space, "inside", apply_set="other", namespace=name)
    result = apply(space, namespace, "ours", "theirs", state="absent", prune_data=True)
    assert (deleted(result), sum("/other" in each for each in result["warnings"])) == (["ours"], 1)
    assert is_there(space, "configmaps/theirs")
    assert f"belonged to the apply_set {space.name}/other" in apply(space, "theirs")["warnings"][0]


@pytest.mark.parametrize(
    ("part", "options"),
    [
        (manifest("v1", "ConfigMap", "theirs"), {}),
        (manifest("v1", "ConfigMap", "theirs", {"labels": {"x": "y"}}), {}),
        (config_map("theirs", added="1"), {"field_manager": "part"}),
    ],
)
def test_an_object_that_the_set_only_added_to_is_never_pruned(space, part, options):
    space.add("configmaps", "theirs", data={"k": "v"})
    assert not apply(space, "a", part, manifest("v1", "ConfigMap", "ours"), **options).get("failed")
    assert deleted(apply(space, "a", **options)) == ["ours"]
    assert space.get("configmaps/theirs")["data"]["k"] == "v"


def test_a_namespace_or_crd_stays_while_another_set_has_objects_in_it(space):
    name, gone = unique("shared"), unique("gone")
    foundations = [*(manifest("v1", "Namespace", each) for each in (name, gone)), crd("Cog", f"{name}.example.com")]
    apply(space, *foundations)
    elsewhere = [config_map("a", {"namespace": each}) for each in (name, gone)]
    apply(space, manifest(f"{name}.example.com/v1", "Cog", "a"), *elsewhere, apply_set="other")
    space.send("DELETE", f"/api/v1/namespaces/{gone}/configmaps/a")
    result = apply(space, *foundations, state="absent", prune_data=True)
    assert (deleted(result), sum("/other" in each for each in result["warnings"])) == ([gone], 2)


def test_a_set_that_another_run_has_just_removed(space, gateway):
    apply(space, "a")
    gateway.inject("DELETE", first(lambda: space.send("DELETE", f"configmaps/{RECORD}")), path=RECORD)
    space.ok("apply", apply_set="app", state="absent", kube_api=gateway.url)
    assert (gateway.faults, space.names("configmaps")) == ([], [])


def test_a_failure_in_the_first_wave_loses_nothing(space):
    made = manifest("v1", "Namespace", name := unique("made"))
    assert apply(space, made, manifest("v1", "Namespace", "Not A Name"))["failed"]
    assert deleted(apply(space, "a", prune_data=True)) == [name]


def test_overlapping_runs_lose_nothing(space, gateway):
    apply(space, "a", "old")
    gateway.inject("PATCH", first(lambda: apply(space, "a", "old", "theirs")), path=RECORD)
    assert deleted(apply(space, "a", "ours", kube_api=gateway.url)) == ["old"]
    assert recorded(space) == ["a", "ours", "theirs"]


def test_what_an_overlapping_run_makes_anew_stays_in_the_record(space, gateway):
    apply(space, "a", "b")
    gateway.inject("PATCH", first(lambda: apply(space, "a", "b")), path=RECORD)
    assert deleted(apply(space, "a", kube_api=gateway.url)) == ["b"]
    assert (recorded(space), is_there(space, "configmaps/b")) == (["a", "b"], True)


def test_renaming_more_than_format_1_can_hold(space, gateway, monkeypatch):
    monkeypatch.setattr(record, "MAX_BYTES", 1500)
    old, new = ([f"{word}-{number}" for number in range(25)] for word in ("old", "new"))
    apply(space, *old)
    gateway.inject("DELETE", answer(400), times=25)
    assert apply(space, *new, kube_api=gateway.url)["failed"]
    assert space.get(f"configmaps/{RECORD}")["data"] == {"format": "2"}
    assert sorted(deleted(apply(space, *new))) == sorted(old)
    assert (recorded(space), "binaryData" in space.get(f"configmaps/{RECORD}")) == (sorted(new), False)


WRITES = {
    "apply": {"definition": manifest("v1", "ConfigMap", "moved")},
    "config_map": {"name": "moved", "data": {"a": "1"}},
    "create_core_v1_namespaced_config_map": {"name": "moved", "data": {"a": "1"}},
    "k8s": {"definition": config_map("moved")},
    "patch_core_v1_namespaced_config_map": {"name": "moved", "data": {"b": "2"}},
    "request": {"method": "PATCH", "body": {"data": {"b": "2"}}},
}


@pytest.mark.parametrize("check", [False, True])
@pytest.mark.parametrize("module", WRITES)
def test_what_the_run_has_written_or_confirmed_is_not_pruned(space, tmp_path, module, check):
    apply(space, "a", "moved", "dropped")
    path = {"path": space.path("configmaps/moved")} if module == "request" else {}
    space.ok(module, **WRITES[module], **path, run_folder=tmp_path, check=check and not path)
    result = apply(space, "a", run_folder=tmp_path, check=check)
    assert (deleted(result), "moved is no longer listed, but stays" in result["warnings"][0]) == (["dropped"], True)
    assert recorded(space) == (["a", "dropped", "moved"] if check else ["a"])


def test_a_namespace_stays_while_the_run_has_written_into_it(space, tmp_path):
    apply(space, "a", manifest("v1", "Namespace", name := unique("own")))
    space.ok("config_map", namespace=name, name="inside", data={"a": "1"}, run_folder=tmp_path)
    assert deleted(apply(space, "a", prune_data=True, run_folder=tmp_path)) == []


def test_a_shared_set_prunes_again_once_its_leftovers_have_gone(space, tmp_path):
    apply(space, "a", run_folder=tmp_path)
    apply(space, "b", run_folder=tmp_path)
    assert f"does not list: ConfigMap/{space.name}/b" in apply(space, "a", "c")["warnings"][0]
    space.send("DELETE", "configmaps/b")
    assert "warnings" not in apply(space, "a", "c")
    assert deleted(apply(space, "a")) == ["c"]


def test_absent_does_the_same_with_input(space):
    claim = manifest("v1", "PersistentVolumeClaim", "db", spec=CLAIM)
    space.add("configmaps", "theirs", data={"k": "v"})
    apply(space, "a", claim)
    assert deleted(apply(space, "a", "theirs", claim, state="absent")) == ["a"]
    assert is_there(space, "configmaps/theirs")
    assert is_there(space, "persistentvolumeclaims/db")


@pytest.mark.parametrize("state", ["present", "absent"])
def test_what_helm_would_keep_is_not_pruned(space, state):
    apply(space, "a", "b", config_map("kept", {"annotations": {"helm.sh/resource-policy": "keep"}}))
    result = apply(space, "a", state=state, prune_data=True)
    assert ("b" in deleted(result), "resource-policy" in result["warnings"][0]) == (True, True)
    assert is_there(space, "configmaps/kept")


@pytest.mark.parametrize("holds", ["the set's object", "another's object"])
@pytest.mark.parametrize("options", [{"apply_set": None}, {"prune_data": True}], ids=["input", "set"])
def test_custom_objects_go_before_their_operator(space, options, holds):
    group = f"{unique('operated')}.example.com"
    cog = manifest(f"{group}/v1", "Cog", "a", {"finalizers": ["example.com/operator"]})
    bundle = [crd("Cog", group), manifest("apps/v1", "Deployment", "operator", spec=workload_spec())]
    bundle += [cog] if holds == "the set's object" else []
    apply(space, *bundle, **options)
    space.ok("apply", definition=cog)
    failed = apply(space, *bundle, **options, state="absent", wait_timeout=1)
    assert (failed.get("failed"), is_there(space, "deployments/operator")) == (True, True)
    assert "operator may still be needed" in failed["msg"]
    space.patch(f"/apis/{group}/v1/namespaces/{space.name}/cogs/a", metadata={"finalizers": None})
    assert "operator" in deleted(apply(space, *bundle, **options, state="absent"))


def test_a_crd_is_removed_with_its_objects_and_waited_for(space):
    group = f"{unique('removed')}.example.com"
    apply(space, crd("Cog", group), manifest(f"{group}/v1", "Cog", "a"))
    result = space.ok("apply", apply_set="app", state="absent", prune_data=True, wait=True)
    assert (deleted(result), space.get(f"{CRDS}/cogs.{group}")) == (["a", f"cogs.{group}"], None)


def test_a_crd_that_the_set_still_needs_stays(space):
    group = f"{unique('needed')}.example.com"
    cog = manifest(f"{group}/v1", "Cog", "a")
    apply(space, crd("Cog", group), cog)
    assert "the set still needs it" in apply(space, cog, prune_data=True)["warnings"][0]
    assert is_there(space, f"{CRDS}/cogs.{group}")


def test_a_prune_spares_a_successor_of_the_same_name(gated, gateway):
    def make_anew():
        gated.send("DELETE", "configmaps/old")
        gated.add("configmaps", "old")

    apply(gated, "a", "old")
    gateway.inject("GET", then(make_anew), path="configmaps/old")
    assert (deleted(apply(gated, "a")), is_there(gated, "configmaps/old")) == ([], True)


@pytest.mark.parametrize(
    ("annotations", "stays"),
    [({"kube.api/apply-set": "other/set"}, True), ({"helm.sh/resource-policy": "keep"}, True), ({"note": "x"}, False)],
)
def test_a_prune_heeds_what_has_just_happened_to_the_object(gated, gateway, annotations, stays):
    apply(gated, "a", "old")
    gateway.inject("DELETE", first(lambda: gated.patch("configmaps/old", metadata={"annotations": annotations})))
    result = apply(gated, "a", wait=True, wait_timeout=5)
    assert (result.get("failed"), "old" in deleted(result), is_there(gated, "configmaps/old")) == (
        None,
        not stays,
        stays,
    )


def test_the_record_stays_if_another_run_has_just_added_to_it(gated, gateway):
    apply(gated, "a")
    gateway.inject("DELETE", first(lambda: apply(gated, "a", "theirs")), path=RECORD)
    gated.ok("apply", apply_set="app", state="absent")
    assert "theirs" in recorded(gated)


def test_what_an_overlapping_run_has_forgotten_is_recorded_again(gated, gateway):
    apply(gated, "a")
    gateway.inject("PATCH", first(lambda: apply(gated, "a")), path="configmaps/b")
    apply(gated, "a", "b")
    assert recorded(gated) == ["a", "b"]


def test_a_gateways_404_does_not_make_the_set_forget_an_object(gated, gateway):
    apply(gated, "a", "old")
    gateway.inject("GET", answer(404), path="configmaps/old")
    assert (apply(gated, "a").get("failed"), recorded(gated)) == (True, ["a", "old"])


def test_an_object_of_a_set_whose_record_is_unreadable_is_taken_with_a_warning(space):
    apply(space, "theirs", apply_set="other")
    space.patch("configmaps/kube-api-set-other", data={"format": "99"})
    result = space.ok("apply", definition=config_map("theirs"), apply_set="app")
    assert f"belonged to the apply_set {space.name}/other" in result["warnings"][0]


@pytest.mark.parametrize("refused", ["the list of all records", "its object"])
def test_a_namespace_stays_for_another_set_that_we_may_read_only_in_part(gated, gateway, refused):
    namespace = manifest("v1", "Namespace", name := unique("shared"))
    apply(gated, "a", namespace)
    if refused == "its object":
        apply(gated, config_map("inside", {"namespace": name}), apply_set="other")
        gateway.inject("GET", answer(403), path="configmaps/inside")
    else:
        apply(gated, "inside", apply_set="other", namespace=name)
        gateway.inject("GET", answer(403), path="/api/v1/configmaps")
    assert "/other still needs it" in apply(gated, "a", prune_data=True)["warnings"][0]
    assert is_there(gated, f"/api/v1/namespaces/{name}")


def test_pruned_objects_are_reported_in_a_deterministic_order(space):
    names = [f"c{number:02}" for number in range(24)]
    members = [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}} for name in names]
    space.ok("apply", apply_set="shop", definition=members[::-1])
    for check in (True, False):
        result = space.ok("apply", apply_set="shop", definition=members[:1], check=check)
        assert [each["name"] for each in result["objects"]] == names
