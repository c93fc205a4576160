"""What a failed wait says of its cause: exit codes, events and logs."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.ansible import task
from tests.support.gateway import Gateway, answer
from tests.support.helm import CONTAINER, Helm, hook
from tests.support.markers import b64
from tests.support.objects import job_spec, manifest, pod_spec, workload_spec
from tests.support.space import eventually, unique
from tests.support.waits import DEPLOYMENT

POD = {"api_version": "v1", "kind": "Pod", "name": "a"}
CLAIM = {"storageClassName": "fsat", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def await_event(space, reason, times=1):
    eventually(lambda: len(space.names(f"events?fieldSelector=reason={reason}")) >= times)


def add_event(space, about, message, *, minutes_ago=0, **fields):
    reference = {"kind": about["kind"], **{key: about["metadata"][key] for key in ("namespace", "name", "uid")}}
    time = (datetime.now(UTC) - timedelta(minutes=minutes_ago)).strftime("%FT%TZ")
    event = {"type": "Warning", "reason": "Odd", "message": message, "lastTimestamp": time, **fields}
    space.add("events", unique("event"), involvedObject=reference, **event)


def crash_loop(live, replicas=1):
    live.add("deployments", "a", spec=workload_spec(replicas=replicas, node="stand-in", image="crashing"))
    await_event(live, "BackOff", replicas)
    eventually(lambda: live.get("deployments/a")["status"].get("updatedReplicas") == replicas)


def test_workloads_whose_pods_cannot_be_created(live):
    pod = {"node": "stand-in", "serviceAccountName": "nobody"}
    documents = [
        manifest("batch/v1", "Job", "a", spec=job_spec(**pod)),
        manifest("apps/v1", "StatefulSet", "b", spec=workload_spec("b", **pod)),
        manifest("apps/v1", "DaemonSet", "c", spec=workload_spec("c", replicas=None, **pod)),
    ]
    live.ok("apply", definition=documents)
    for kind in ("Job", "StatefulSet", "DaemonSet"):
        await_event(live, f"FailedCreate,involvedObject.kind={kind}")
    message = live.fails("apply", definition=documents, wait=True, wait_timeout=0)
    assert all(f"{each['kind']} {each['metadata']['name']}: FailedCreate" in message for each in documents), message
    assert message.count('serviceaccount "nobody" not found') == 3
    assert "log_lines" not in message


def test_a_mistyped_storage_class_is_named_for_the_claim_and_for_its_workload(live):
    templates = [{"metadata": {"name": "data"}, "spec": CLAIM}]
    live.add("statefulsets", "a", spec={**workload_spec(node="stand-in"), "volumeClaimTemplates": templates})
    await_event(live, "ProvisioningFailed")
    await_event(live, "FailedScheduling")
    for api_version, kind, name in (("apps/v1", "StatefulSet", "a"), ("v1", "PersistentVolumeClaim", "data-a-0")):
        message = live.fails("wait", api_version=api_version, kind=kind, name=name, wait_timeout=0)
        assert 'data-a-0: ProvisioningFailed: storageclass.storage.k8s.io "fsat" not found' in message


def test_a_claim_that_has_no_class_and_no_volume(live):
    live.add("persistentvolumeclaims", "a", spec={**CLAIM, "storageClassName": "", "accessModes": ["ReadOnlyMany"]})
    await_event(live, "FailedBinding")
    message = live.fails("wait", api_version="v1", kind="PersistentVolumeClaim", name="a", wait_timeout=0)
    assert "no persistent volumes available" in message


@pytest.mark.parametrize(
    ("pod", "reason", "words", "has_a_log"),
    [
        ({"image": "unready"}, "Unhealthy", "Readiness probe failed", True),
        ({"volumes": [{"name": "v", "secret": {"secretName": "missing"}}]}, "FailedMount", '"missing" not', False),
    ],
)
def test_a_probe_or_a_mount_that_fails_in_every_pod_is_named_once(live, pod, reason, words, has_a_log):
    live.add("deployments", "a", spec=workload_spec(replicas=3, node="stand-in", **pod))
    await_event(live, reason, 3)
    message = live.fails("wait", **DEPLOYMENT, wait_timeout=0)
    assert (message.count(words), "log_lines" in message) == (1, has_a_log)


def test_only_recent_warnings_of_this_very_object_count(space):
    earlier = space.add("pods", "a", spec=pod_spec())
    space.send("DELETE", "pods/a")
    pod = space.add("pods", "a", spec=pod_spec())
    add_event(space, earlier, "of a namesake")
    add_event(space, pod, "long ago", minutes_ago=40)
    add_event(space, pod, "all is well", type="Normal")
    add_event(space, pod, "the disk is 98% full", minutes_ago=5, count=3)
    add_event(space, pod, "(combined from similar events): the disk is 99% full", minutes_ago=2)
    series = {"count": 2, "lastObservedTime": datetime.now(UTC).strftime("%FT%T.%fZ")}
    add_event(space, pod, "still going on", minutes_ago=40, series=series)
    message = space.fails("wait", **POD, wait_timeout=0)
    assert "Recent events: Pod a: Odd: still going on (2 times, " in message
    assert message.endswith("s ago); Pod a: Odd: the disk is 99% full (4 times, 2 min ago).")

    for letter in "klmnopqrst":
        add_event(space, pod, letter * 1000)
    message = space.fails("wait", **POD, wait_timeout=0)
    assert len(message) < 2500
    assert re.search(r"Odd: [k-t]{300,} \[\.\.\.\]", message)


def test_events_with_different_causes_stay_apart(space):
    pod = space.add("pods", "a", spec=pod_spec())
    causes = [
        'MountVolume.SetUp failed for volume "a" : secret "missing" not found',
        'MountVolume.SetUp failed for volume "conf" : configmap "app-conf" not found',
        'MountVolume.SetUp failed for volume "tls-1" : secret "tls-1" not found',
        'MountVolume.SetUp failed for volume "tls-2" : secret "tls-2" not found',
    ]
    for cause in causes:
        add_event(space, pod, cause, reason="FailedMount")
    message = space.fails("wait", **POD, wait_timeout=0)
    assert [cause for cause in causes if cause not in message] == []


def test_repeats_merge_whatever_their_pod_address_or_id(space):
    for name, address, suffix in (("web-0", "10.0.0.7", "x2k9z"), ("web-1", "[fd00::b]", "bcdfg")):
        pod = space.add("pods", name, {"labels": {"app": "web"}}, spec=pod_spec())
        uid = pod["metadata"]["uid"]
        for text in (
            f'Readiness probe failed: Get "http://{address}:80/": dial tcp {address}:80: connection refused',
            f'MountVolume.SetUp failed for volume "kube-api-access-{suffix}" : timed out',
            f'Failed to create sandbox "{uid.replace("-", "")}" for {name}_shop({uid})',
        ):
            add_event(space, pod, text)
    message = space.fails("wait", api_version="v1", kind="Pod", label_selector="app=web", wait_timeout=0)
    assert message.count("Odd: ") == message.count("(2 times, ") == 3


def test_a_crash_loop_gives_its_exit_and_on_request_the_log_from_before_the_restart(live):
    crash_loop(live, replicas=2)
    live.add("pods", "bystander", {"labels": {"app": "web"}}, spec=pod_spec("unready", "stand-in"))
    await_event(live, "Unhealthy")
    with Gateway(live.cluster) as gateway:
        message = live.fails("wait", **DEPLOYMENT, wait_timeout=0, kube_api=gateway.url)
        assert not [seen for seen in gateway.seen if "/log" in seen.path]
    assert message.count("last exited with 137 (OOMKilled)") == message.count("log_lines") == 1
    assert "bystander" not in message

    for module, arguments in (("wait", DEPLOYMENT), ("k8s_info", {**DEPLOYMENT, "namespace": live.name, "wait": True})):
        message = live.fails(module, **arguments, wait_timeout=0, log_lines=2)
        assert message.endswith("before its restart: `loading example.invalid/crashing | out of memory`.")
        assert (message.count("out of memory"), "log_lines" in message) == (1, False)
    assert "log_lines must be 0 or more" in live.fails("wait", **DEPLOYMENT, log_lines=-1)


def test_the_message_survives_missing_rights_and_faults(live):
    crash_loop(live)
    user = live.user(("get list watch", "deployments pods"))
    message = live.fails("wait", **DEPLOYMENT, wait_timeout=0, log_lines=5, **user)
    assert all(words in message for words in ("0 of 1 pods are available", "CrashLoopBackOff", "403 Forbidden"))
    user = live.user(("get list watch", "deployments"))
    assert live.fails("wait", **DEPLOYMENT, wait_timeout=0, log_lines=5, **user).endswith("0 of 1 pods are available.")
    with Gateway(live.cluster) as gateway:
        gateway.inject("GET", answer(500), path="/events")
        assert "out of memory" in live.fails("wait", **DEPLOYMENT, wait_timeout=0, log_lines=1, kube_api=gateway.url)
        assert gateway.faults == []


def test_a_pod_that_has_failed_gives_the_same_causes_as_text(live, node, ansible):
    node.logs[live.name, "a", "main"] = b"first\nno table {{ 6 * 7 }}\n"
    pod = live.add("pods", "a", spec=pod_spec("failing", node.name, restartPolicy="Never"))
    add_event(live, pod, "low on {{ 6 * 7 }}")
    tasks = [
        task("wait", {**POD, "namespace": live.name, "log_lines": 1}, register="waited", ignore_errors=True),
        {"debug": {"msg": "{{ waited.msg }}"}},
    ]
    message = ansible(live).play(tasks).results[-1]["msg"]
    assert "will not become ready: it has failed: container main exited with 1 (Error)" in message
    assert "Odd: low on {{ 6 * 7 }}" in message
    assert message.endswith("Log of container main in pod a: `no table {{ 6 * 7 }}`.")


def test_helm_gives_the_causes_that_its_rollback_has_removed_and_hides_values(live, tmp_path):
    helm = Helm(live, tmp_path, 4)
    documents = {
        f"templates/{name}.yaml": manifest("apps/v1", "Deployment", name, spec=workload_spec(name, **pod))
        for name, pod in (
            ("a", {"node": "stand-in", "containers": [CONTAINER]}),
            ("b", {"node": "stand-in", "image": "unready"}),
        )
    }
    helm.edit(documents)
    with Gateway(live.cluster) as gateway:
        arguments = {
            "values": {"image": "crashing-hunter2", "password": "hunter2"},
            "log_lines": 2,
            "kube_api": gateway.url,
        }
        message = helm.fails(atomic=True, timeout="4s", **arguments)
        paths = [seen.path for seen in gateway.seen]
    assert all(words in message for words in ("137 (OOMKilled)", "Readiness probe failed", "| out of memory")), message
    assert "hunter2" not in message
    # There is one log of a crash, and there are the events of two Deployments and two pods.
    assert (sum("previous=true" in path for path in paths), sum("/events" in path for path in paths)) == (1, 4)


def test_helm_gives_the_log_of_a_hook_that_it_has_deleted(live, tmp_path):
    helm = Helm(live, tmp_path, 3)
    helm.edit({"templates/hook.yaml": hook("pre-install", "failing", "hook-failed")})
    assert "loading failing | giving up" in helm.fails(timeout=20, log_lines=2)
    assert live.get("jobs/migrate") is None


@pytest.mark.parametrize("verdict", ["approve", "deny"])
def test_a_certificate_request(space, verdict):
    name = unique("request")
    subject = x509.Name.from_rfc4514_string("CN=bot")
    request = x509.CertificateSigningRequestBuilder(subject).sign(
        ec.generate_private_key(ec.SECP256R1()), hashes.SHA256()
    )
    pem = request.public_bytes(serialization.Encoding.PEM).decode()
    requests = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
    space.add(requests, name, spec={"request": b64(pem), "signerName": "example.com/a", "usages": ["client auth"]})
    named = {"api_version": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", "name": name}
    assert "has not been approved" in space.fails("wait", **named, wait_timeout=0)
    assert space.cluster.kubectl("certificate", verdict, name).returncode == 0
    if verdict == "deny":
        for goal in ({}, {"condition": "Approved"}):
            assert "will not become ready: it was denied" in space.fails("wait", **named, **goal, wait_timeout=5)
    else:
        assert "has not issued" in space.fails("wait", **named, wait_timeout=0)
        space.patch(f"{requests}/{name}/status", status={"certificate": b64(space.cluster.ca_file.read_text())})
        space.ok("wait", **named, wait_timeout=0)


def test_the_real_controllers_make_policies_ready(live):
    flow = {"priorityLevelConfiguration": {"name": "global-default"}}
    documents = [
        manifest("v1", "ResourceQuota", "a", spec={"hard": {"memory": "1024Mi", "pods": 3}}),
        manifest("policy/v1", "PodDisruptionBudget", "a", spec={"minAvailable": 1, "selector": {}}),
        manifest("flowcontrol.apiserver.k8s.io/v1", "FlowSchema", live.name, spec=flow),
    ]
    live.ok("apply", definition=documents, wait=True, wait_timeout=20)
    assert live.get("resourcequotas/a")["status"]["hard"] == {"memory": "1Gi", "pods": "3"}
    assert live.get("poddisruptionbudgets/a")["status"]["observedGeneration"] == 1
    live.ok("wait", api_version="networking.k8s.io/v1", kind="ServiceCIDR", name="kubernetes", wait_timeout=20)
