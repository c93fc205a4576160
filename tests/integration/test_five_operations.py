"""Five operations through real Ansible, on both servers and both entry points."""

import json

import pytest

from tests.support.ansible import task
from tests.support.space import Space
from tools.control_plane.processes import free_port
from tools.demo import API_SERVICES, prepare

SCALE = "replace_apps_v1beta1_namespaced_stateful_set_scale"
STATUS = "replace_extensions_v1beta1_namespaced_replica_set_status"
LEASE = "replace_coordination_v1_namespaced_lease"
REVISION = "create_apps_v1_namespaced_controller_revision"
API_SERVICE = f"{API_SERVICES}/v1.demo.example.com"
PLACES = ("statefulsets/db", "replicasets/web", API_SERVICE, "leases/nightly", "controllerrevisions/db-1")


@pytest.fixture
def shop(both):
    prepare(both.cluster, both.name)
    return both


def five(**more):
    priorities = {"group": "demo.example.com", "version": "v1", "groupPriorityMinimum": 200, "versionPriority": 10}
    return [
        task(SCALE, {"name": "db", "spec": {"replicas": 3}, **more}),
        task(STATUS, {"name": "web", "status": {"replicas": 2}, **more}),
        task(
            "replace_apiregistration_v1beta1_api_service", {"name": "v1.demo.example.com", "spec": priorities, **more}
        ),
        task(LEASE, {"name": "nightly", "spec": {"holderIdentity": "runner-1"}, **more}),
        task(REVISION, {"name": "db-1", "revision": 1, "data": {"b": "<1>", "a": 2}, **more}),
    ]


def facts(objects):
    scale, replica_set, api_service, lease, revision = objects
    return [
        scale["spec"]["replicas"],
        replica_set["status"]["replicas"],
        api_service["spec"]["groupPriorityMinimum"],
        lease["spec"]["holderIdentity"],
        revision["data"],
    ]


WANTED = [3, 2, 200, "runner-1", {"a": 2, "b": "<1>"}]


def test_predicts_then_changes_then_is_ok(shop, either_way):
    ansible, before = either_way(shop), [shop.get(place) for place in PLACES]
    here = {"default_namespace": shop.name}

    predicted = ansible.play(five(**here, dry_run=False), "--check", "--diff")
    dry_run = ansible.play(five(**here, dry_run="All"))
    for run in (predicted, dry_run):
        assert run.changes == [True] * 5
        assert facts(result["resource"] for result in run.results) == WANTED
    assert [shop.get(place) for place in PLACES] == before

    real = ansible.play(five(**here) * 2, "--diff", "-vvv")
    assert real.changes == [True] * 5 + [False] * 5
    assert facts(map(shop.get, PLACES)) == WANTED
    assert ("Using module file" in real.output) == bool(ansible.variables)
    assert shop.cluster.token not in real.output
    for line in (
        "+  replicas: 3",
        "+  replicas: 2",
        "-  groupPriorityMinimum: 100",
        "+  holderIdentity: runner-1",
        "+revision: 1",
    ):
        assert line in predicted.output
        assert line in real.output
    assert ("was removed in Kubernetes 1.22" in real.words) != shop.cluster.legacy
    for key in ("labels", "annotations"):
        assert shop.get("replicasets/web")["metadata"][key] == before[1]["metadata"][key]


def test_ad_hoc_with_text(shop, either_way):
    ansible = either_way(shop)
    scaled = ansible.ad_hoc(SCALE, f"""namespace={shop.name} name=db spec='{{"replicas": "3"}}'""")
    created = ansible.ad_hoc(REVISION, f"""namespace={shop.name} name=r revision=3 data="{{'a'=>[1; 2]}}" """)
    assert scaled.changes + created.changes == [True, True]
    assert shop.get("statefulsets/db")["spec"]["replicas"] == 3
    assert [shop.get("controllerrevisions/r")[key] for key in ("revision", "data")] == [3, {"a": [1, 2]}]


def test_every_form_of_a_parameter_means_the_same(space, either_way, tmp_path):
    spec = {"holderIdentity": "a; b", "leaseDurationSeconds": 60}
    (tmp_path / "files").mkdir()
    (tmp_path / "files/lease.yml").write_text("spec:\n  holderIdentity: a; b\n  leaseDurationSeconds: 60\n")
    (tmp_path / "lease.json").write_text(json.dumps({"spec": spec}))
    forms = [
        {"spec": spec},
        {"spec": json.dumps(spec)},
        {"spec": "holderIdentity: a; b\nleaseDurationSeconds: '60'"},
        {"spec": "{'holderIdentity'=>'a; b'; 'leaseDurationSeconds'=>60}", "apiversion": "coordination.k8s.io/v1"},
        {"body": {"spec": spec}, "kind": "Lease", "pretty": "true", "wait_timeout": "", "metadata": None},
        {"body": "lease.yml"},
        {"body": str(tmp_path / "lease.json")},
        {"body": {"spec": {"holderIdentity": "overridden"}}, "spec": spec},
    ]
    run = either_way(space).play([task(LEASE, {"namespace": space.name, "name": "a", **form}) for form in forms])
    assert run.changes == [True] + [False] * 7
    assert space.get("leases/a")["spec"] == spec


def test_each_mistake_gives_one_clear_line(space, legacy, either_way):
    here = {**space.connection, "namespace": space.name, "name": "db", "spec": {"replicas": 1}}
    mistakes = {
        "not authenticated at": {"token": "wrong-token-value"},
        "could not be verified against the CA in": {"ca_file": str(legacy.ca_file)},
        "could not connect (Connection refused)": {"kube_api": f"https://127.0.0.1:{free_port()}"},
        'statefulsets.apps "db" not found': {},
        "not valid YAML or JSON": {"spec": "replicas: [1"},
        "without spec.replicas": {"spec": {}},
        "name is blank": {"name": ""},
        "'..' cannot be a name": {"name": ".."},
        "must be a string, but is a number": {"name": 1.10},
        "are the same option": {"api_key": "another-token-value"},
        "no option fieldManager. Did you mean field_manager?": {"fieldManager": "m"},
    }
    tasks = [task(SCALE, {**here, **mistake}, ignore_errors=True) for mistake in mistakes.values()]
    run = either_way(None).play(tasks)
    assert [result["outcome"] for result in run.results] == ["failed"] * len(mistakes)
    for words, result in zip(mistakes, run.results, strict=True):
        assert words in result["msg"]
        assert "\n" not in result["msg"]
    for unwanted in ("Traceback", space.cluster.token, "-token-value"):
        assert unwanted not in run.output


def test_without_requests(current, either_way, tmp_path):
    (tmp_path / "shadow").mkdir()
    (tmp_path / "shadow/requests.py").write_text("raise ImportError('No module named requests')")
    ansible = either_way(Space(current))
    ansible.environment["PYTHONPATH"] = str(tmp_path / "shadow")
    run = ansible.ad_hoc(LEASE, "name=a spec={}")
    assert "The Python library requests is missing" in run.results[0]["msg"]
    assert "Traceback" not in run.output
