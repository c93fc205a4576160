import json
import resource
import subprocess
import sys

import pytest
import yaml

from tests.support.gateway import answer
from tests.support.objects import CRDS, GROUP, config_map, crd, job_spec, manifest, workload_spec
from tests.support.space import eventually, unique
from tools import BUILD


def actions(result):
    return {f"{each['kind']}/{each['name']}": each["action"] for each in result["objects"]}


def deployment(name="web", **spec):
    return manifest("apps/v1", "Deployment", name, spec={**workload_spec(), **spec})


def bundle():
    """In the worst order."""
    group, namespace = f"{unique('g')}.example.com", {"namespace": unique("new")}
    return [
        manifest(f"{group}/v1", "Sprocket", "r1", namespace, spec={"teeth": 3}),
        config_map("c", namespace),
        crd("Sprocket", group),
        manifest("v1", "Namespace", namespace["namespace"]),
    ]


def test_a_null_in_a_takeover_is_not_stored_as_empty_text(space):
    first = json.dumps(config_map("a", dropped="1", kept="2"))
    assert not space.cluster.kubectl("apply", "-n", space.name, "-f-", stdin=first).returncode
    space.ok("apply", definition=config_map("a", dropped=None, kept="2"))
    assert space.get("configmaps/a")["data"] == {"kept": "2"}


def test_a_null_beside_another_strategy(space):
    space.add("deployments", "web", spec=workload_spec())
    spec = {**workload_spec(), "strategy": {"type": "Recreate", "rollingUpdate": None}}
    assert space.changes("apply", definition=manifest("apps/v1", "Deployment", "web", spec=spec), force=True) == [
        True,
        False,
    ]


def test_check_install_repeat_and_remove(live):
    documents = bundle()
    namespace = f"/api/v1/namespaces/{documents[3]['metadata']['name']}"
    definition = f"{CRDS}/{documents[2]['metadata']['name']}"
    text = yaml.safe_dump_all(documents)

    def apply(**arguments):
        return set(actions(live.ok("apply", definition=text, **arguments)).values())

    predicted = live.ok("apply", definition=text, check=True, diff=True)
    assert (set(actions(predicted).values()), len(predicted["diff"][1:])) == ({"created"}, 4)
    assert (live.get(namespace), live.get(definition)) == (None, None)

    assert [apply(), apply(), apply(check=True)] == [{"created"}, {"unchanged"}, {"unchanged"}]
    compared = live.cluster.kubectl("diff", "--server-side", "-f", "-", stdin=text)
    assert (compared.returncode, compared.stdout) == (0, "")

    assert apply(state="absent", check=True) == {"deleted"}
    assert [apply(state="absent", wait=True), apply(state="absent")] == [{"deleted"}, {"absent"}]
    assert (live.get(namespace), live.get(definition)) == (None, None)


def test_order_and_discovery(space, gateway):
    documents = bundle()
    for state in ("present", "absent"):
        space.ok("apply", kube_api=gateway.url, definition=documents, state=state)
    patched, deleted = (
        [seen.path.split("/")[-2] for seen in gateway.seen if seen.method == method] for method in ("PATCH", "DELETE")
    )
    assert patched[2:] == ["configmaps", "sprockets"]
    assert deleted == ["sprockets", "customresourcedefinitions", "configmaps", "namespaces"]
    groups = {seen.path.split("/")[2] for seen in gateway.seen if seen.path.startswith("/apis/")}
    assert groups == {"apiextensions.k8s.io", documents[2]["spec"]["group"]}


def test_another_group_being_down_does_not_matter(space):
    name, services = "v1.down.example.com", "/apis/apiregistration.k8s.io/v1/apiservices"
    spec = {"group": "down.example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
    space.add(services, name, spec={**spec, "service": {"namespace": space.name, "name": "absent"}})
    try:
        eventually(lambda: space.cluster.request("GET", "/apis/down.example.com/v1").status_code == 503)
        assert space.changes("apply", definition=config_map("a")) == [True, False]
        assert "503" in space.fails(
            "apply", definition=manifest("down.example.com/v1", "X", "a"), state="absent", request_timeout=1
        )
    finally:
        space.send("DELETE", f"{services}/{name}")


def test_files_folders_and_lists(space, tmp_path):
    (tmp_path / "a, b/deeper").mkdir(parents=True)
    listed = {"apiVersion": "v1", "kind": "List", "items": [config_map("one"), manifest("v1", "ServiceAccount", "one")]}
    (tmp_path / "a, b/list.yaml").write_text(f"---\n# only a comment\n---\n{yaml.safe_dump(listed)}---\n")
    (tmp_path / "a, b/tabs.json").write_text(json.dumps(config_map("big", k="x" * 300_000), indent="\t"))
    (tmp_path / "a, b/notes.txt").write_text("not: [a manifest")
    (tmp_path / "a, b/deeper/more.yml").write_text(json.dumps(config_map("deep")))
    assert list(actions(space.ok("apply", src=str(tmp_path / "a, b")))) == [
        "ConfigMap/one",
        "ServiceAccount/one",
        "ConfigMap/big",
    ]
    space.ok("apply", src=[str(tmp_path / "a, b")], recursive=True, definition=[json.dumps(config_map("text"))])
    assert space.names("configmaps") == ["big", "deep", "one", "text"]


SAVED = """\ufeffapiVersion: cases.example.com/v1
kind: Gadget
metadata: {name: %s}
spec:
  scalars: [=, 2024-03-05, 2024-03-05T10:00:00Z, 0644, 0o644, 089, "12:30", 1e3, yes, on, y, n, 0x1F, 1_000, 1.10]
  clock: 12:30
  keys: {on: a, 80: b}
  word: "naïve ✓ 🙂"
  base: &base {a: 1, b: 1}
  after: {<<: *base, a: 2}
  before: {a: 2, <<: *base}
  again: &base {c: 3}
  several: {<<: [*base, {c: 4, d: 4}]}
  script: |
    one
    two
""".replace("\n", "\r\n")


def test_a_file_as_people_save_it_gives_what_kubectl_gives(space, tmp_path):
    for name in ("kubectl", "src", "body"):
        (tmp_path / name).write_bytes((SAVED % name).encode())
    assert space.cluster.kubectl("-n", space.name, "apply", "--server-side", "-f", tmp_path / "kubectl").returncode == 0
    space.ok("apply", src=str(tmp_path / "src"))
    space.ok("create_custom_object", api_version=f"{GROUP}/v1", kind="Gadget", body=str(tmp_path / "body"))
    theirs, *ours = (json.dumps(space.get(f"gadgets/{name}")["spec"]) for name in ("kubectl", "src", "body"))
    assert ours == [theirs, theirs]
    assert '["=", "2024-03-05", "2024-03-05T10:00:00Z", 420, 420, 89, "12:30", 1000, true, true, true, false' in theirs


def test_what_the_server_rewrites_is_no_change(space):
    documents = [
        deployment(replicas="2"),
        manifest("v1", "Service", "a", spec={"type": "NodePort", "ports": [{"port": 80}]}),
        manifest("v1", "ResourceQuota", "a", spec={"hard": {"requests.cpu": 0.5, "limits.memory": "1024Mi"}}),
        manifest("batch/v1", "Job", "a", spec=job_spec()),
    ]
    assert space.changes("apply", definition=documents) == [True, False]
    assert space.get("deployments/web")["spec"]["replicas"] == 2


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ("kind: ConfigMap\nmetadata: {name: b}", "document 2 has no apiVersion"),
        ("a: [", "line 4"),
        (manifest("v1", "ConfigMpa", "b"), "nearest kind is ConfigMap"),
        (manifest("none.example.com/v1", "Thing", "b"), "its CRD is installed"),
        (config_map(".."), "cannot be a name"),
        (config_map(7), "metadata.name must be a string"),
        (config_map("b", {"namespace": "elsewhere"}), "metadata.namespace is 'elsewhere'"),
        (config_map("a", other="content"), "also in"),
    ],
)
def test_all_input_is_checked_before_the_first_write(space, tmp_path, second, words):
    text = second if isinstance(second, str) else json.dumps(second)
    (tmp_path / "all.yml").write_text(f"{json.dumps(config_map('a'))}\n---\n{text}\n")
    message = space.fails("apply", src=str(tmp_path / "all.yml"), namespace=space.name)
    assert words in message
    assert "all.yml" in message
    assert space.names("configmaps") == []


def test_a_failure_names_the_place_and_what_was_done(space, tmp_path):
    (tmp_path / "all.yml").write_text(yaml.safe_dump_all([config_map("a"), deployment(replicaz=3)]))
    result = space.run("apply", src=str(tmp_path / "all.yml"))
    for words in ("all.yml, document 2", ".spec.replicaz", f"Already done: created ConfigMap {space.name}/a"):
        assert words in result["msg"]
    assert (result["changed"], actions(result), space.names("deployments")) == (True, {"ConfigMap/a": "created"}, [])


def test_only_the_contested_fields_change_hands(space):
    space.ok("create_core_v1_namespaced_config_map", name="a", data={"ours": "1", "left": "1"})
    space.patch("configmaps/a", data={"theirs": "1"})
    assert ".data.theirs belongs to python-requests" in space.fails(
        "apply", definition=config_map("a", ours="2", theirs="2")
    )
    assert actions(space.ok("apply", definition=config_map("a", ours="2"))) == {"ConfigMap/a": "configured"}
    stored = space.get("configmaps/a")
    assert stored["data"] == {"ours": "2", "left": "1", "theirs": "1"}
    owners = {each["manager"]: set(each["fieldsV1"]["f:data"]) - {"."} for each in stored["metadata"]["managedFields"]}
    assert owners == {"ansible": {"f:left"}, "ansible-apply": {"f:ours"}, "python-requests": {"f:theirs"}}
    assert space.ok("apply", definition=config_map("a", theirs="2"), force=True)["changed"]


def test_what_people_added_with_kubectl_is_named(space):
    def kubectl(*arguments):
        done = space.cluster.kubectl("-n", space.name, *arguments)
        assert not done.returncode, done.stderr

    def added(definition, **options):
        (only,) = space.ok("apply", definition=definition, **options)["objects"]
        return only["action"], only["added_by_hand"]

    web = manifest("apps/v1", "Deployment", "web", spec=workload_spec(replicas=None))
    assert added(web) == ("created", [])
    kubectl("rollout", "restart", "deployment/web")
    space.patch("deployments/web", metadata={"labels": {"of": "a-controller"}})
    assert added(web) == ("unchanged", [])

    pod = {"hostNetwork": True, "containers": [{"name": "sidecar", "image": "example.invalid/sidecar"}]}
    kubectl("patch", "deployment/web", "-p", json.dumps({"spec": {"template": {"spec": pod}}}))
    kubectl("set", "env", "deployment/web", "-c", "main", "DEBUG=1")
    kubectl("label", "deployment/web", "tier=gold")
    # The server records who scales only once someone owns the replicas.
    space.patch("deployments/web", spec={"replicas": 2})
    kubectl("scale", "deployment/web", "--replicas=3")
    expected = [
        ".metadata.labels.tier",
        ".spec.replicas",
        '.spec.template.spec.containers[name="main"].env[name="DEBUG"]',
        '.spec.template.spec.containers[name="sidecar"]',
        ".spec.template.spec.hostNetwork",
    ]
    assert added(web, check=True) == ("unchanged", expected)
    web["metadata"]["labels"] = {"tier": "gold", "new": "label"}
    assert [added(web, check=check) for check in (True, False)] == [("configured", expected[1:])] * 2


def test_a_crd_whose_names_are_taken_fails_with_the_reason(space):
    clash = crd("Gadget")
    clash["metadata"]["name"], clash["spec"]["names"]["plural"] = f"others.{GROUP}", "others"
    assert "its names are refused" in space.fails("apply", definition=clash)
    space.send("DELETE", f"{CRDS}/others.{GROUP}")


def test_a_new_crd_is_not_fetched_at_each_look_for_its_kind(space, gateway):
    group = f"{unique('g')}.example.com"
    gateway.inject("GET", answer(404), times=10, path=f"/apis/{group}/v1")
    space.ok("apply", definition=crd("Thing", group), kube_api=gateway.url)
    assert not gateway.faults
    assert sum(seen.method == "GET" and seen.path.startswith(CRDS) for seen in gateway.seen) <= 2
    space.send("DELETE", f"{CRDS}/things.{group}")


def test_many_objects_and_a_small_result(space):
    documents = [config_map(f"c{number}", k="\n".join(map(str, range(9000)))) for number in range(12)]
    result = space.ok("apply", definition=documents, diff=True)
    assert (len(result["diff"][1:]), len(json.dumps(result)) < 700_000) == (12, True)

    documents[3]["data"]["k"] += "\nmore"
    space.send("DELETE", "configmaps/c5")
    changed = {
        name: action
        for name, action in actions(space.ok("apply", definition=documents)).items()
        if action != "unchanged"
    }
    assert changed == {"ConfigMap/c3": "configured", "ConfigMap/c5": "created"}


def test_check_mode_when_the_crd_must_change_first(space):
    group = f"{unique('g')}.example.com"

    def documents(*fields):
        spec = {"type": "object", "properties": {field: {"type": "string"} for field in fields}}
        definition = crd("Cog", group, {"type": "object", "properties": {"spec": spec}})
        return [definition, manifest(f"{group}/v1", "Cog", "a", spec=dict.fromkeys(fields, "x"))]

    space.ok("apply", definition=documents("old"))
    for check in (True, False):
        assert set(actions(space.ok("apply", definition=documents("old", "new"), check=check)).values()) == {
            "configured"
        }


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BOMB, "aliases are expanded"),
        ("[" * 10**6, "200 levels"),
        ("a: " + "{a: " * 10**6, "200 levels"),
        ("#" * (2**26 + 1), "64 MiB"),
    ],
    ids=["aliases", "deep JSON", "deep YAML", "large"],
)
def test_input_past_the_limits_is_refused_cheaply(tmp_path, text, words):
    """A cap on processor time holds on a busy machine too."""
    (tmp_path / "input").write_text(text)

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (2, 2))

    arguments = {"ANSIBLE_MODULE_ARGS": {"src": str(tmp_path / "input"), "kube_api": "https://127.0.0.1:9"}}
    command = [sys.executable, "-m", "ansible_collections.kube.api.plugins.modules.apply"]
    done = subprocess.run(
        command,
        input=json.dumps(arguments).encode(),
        cwd=BUILD / "collections",
        preexec_fn=cap,
        capture_output=True,
        check=False,
    )
    assert words in json.loads(done.stdout)["msg"]
