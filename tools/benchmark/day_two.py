"""Cases for waiting, draining, exec, copy, the lookup and the inventory. A stand-in node answers for the pods."""

import json
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

from tools.benchmark.bulk import pod, pods_in_a_namespace
from tools.benchmark.harness import CORE, KUBECTL, OURS, Bench, Json, expect
from tools.benchmark.tasks import Rows
from tools.control_plane.node import StandInNode


def waiting(bench: Bench, who: str) -> Rows:
    namespace = bench.namespace()
    path = f"/api/v1/namespaces/{namespace}/pods"
    bench.create(path, [pod("a")])
    wanted = {"api_version": "v1", "kind": "Pod", "namespace": namespace, "name": "a"}
    wait = {"kube.api.wait": wanted} if who == OURS else {"kubernetes.core.k8s_info": wanted | {"wait": True}}
    stamp = {"ansible.builtin.debug": {"msg": "at {{ now().timestamp() }} s"}}
    with ThreadPoolExecutor() as pool:
        playing = pool.submit(bench.play, [wait, stamp])
        time.sleep(random.uniform(3, 8))
        container = {"name": "web", "image": "web", "imageID": "", "ready": True, "restartCount": 0}
        status = {
            "phase": "Running",
            "conditions": [{"type": "Ready", "status": "True"}],
            "containerStatuses": [container],
        }
        became_ready = time.time()
        expect(bench.cluster.request("PATCH", f"{path}/a/status", {"status": status}).ok, "the pod is not ready")
    delay = float(playing.result().output.partition('"at ')[2].split()[0]) - became_ready
    expect(delay > 0, "the wait ended early")
    return {"From a pod's readiness to the next task": playing.result()._replace(seconds=delay)}


def drain(bench: Bench, who: str) -> Rows:
    rows = {}
    for count in (5, 100):
        namespace = bench.namespace()
        with StandInNode(bench.cluster, namespace) as node:
            path = f"/api/v1/namespaces/{namespace}/pods"
            bench.create(path, [pod(f"p{number}", node.name) for number in range(count)])
            while any(each["status"]["phase"] != "Running" for each in bench.get(path)["items"]):
                time.sleep(0.1)
            options = {"delete_options": {"force": True, "wait_timeout": 300}}
            tasks: dict[str, Json] = {
                OURS: {"kube.api.drain": {"name": node.name, "force": True}},
                CORE: {"kubernetes.core.k8s_drain": {"name": node.name, **options}},
            }
            rows[f"Drain {count} pods"] = (
                bench.kubectl("drain", node.name, "--force") if who == KUBECTL else bench.play([tasks[who]])
            )
            expect(not bench.get(path)["items"], "pods are left")
    return rows


def exec_and_copy(bench: Bench, who: str) -> Rows:
    namespace, rows = bench.namespace(), {}
    with StandInNode(bench.cluster, namespace) as node:
        bench.create(f"/api/v1/namespaces/{namespace}/pods", [pod("a", node.name)])
        if who == KUBECTL:
            rows["Run a command"] = bench.kubectl("-n", namespace, "exec", "a", "--", "echo", "hello")
        else:
            run = {"kube.api.pod_exec": {"namespace": namespace, "name": "a", "command": ["echo", "hello"]}}
            rows["Run a command"] = bench.play([run], "-v")
        expect("hello" in rows["Run a command"].output, "the command did not run")
        for megabytes in (1, 100):
            here, there, back = (bench.folder / f"{namespace}-{place}" for place in ("here", "there", "back"))
            here.write_bytes(os.urandom(megabytes * 10**6))
            for direction, src, dest in (("to_pod", here, there), ("from_pod", there, back)):
                copy = {"namespace": namespace, "name": "a", "direction": direction, "src": str(src), "dest": str(dest)}
                ends = [f"a:{end}" if end == there else str(end) for end in (src, dest)]
                rows[f"Copy {megabytes} MB {direction.replace('_', ' a ')}"] = (
                    bench.kubectl("-n", namespace, "cp", *ends)
                    if who == KUBECTL
                    else bench.play([{"kube.api.pod_copy": copy}])
                )
            expect(back.read_bytes() == here.read_bytes(), "the copy differs")
            for path in (here, there, back):
                path.unlink()
    return rows


def lookup(bench: Bench, who: str) -> Rows:
    plugin, rows = "kube.api.resources" if who == OURS else "kubernetes.core.k8s", {}
    for count in (10, 5_000):
        query = f"query('{plugin}', api_version='v1', kind='Pod', namespace='{pods_in_a_namespace(bench, count)}')"
        rows[f"Look up {count:,} pods"] = bench.play(
            [{"ansible.builtin.assert": {"that": f"{query} | length == {count}"}}]
        )
    return rows


def inventory(bench: Bench, who: str) -> Rows:
    rows = {}
    for count in (10, 5_000):
        config = {"plugin": "kube.api.cluster", "pods": True, "namespaces": [pods_in_a_namespace(bench, count)]}
        source = bench.write("bench.cluster.yml", json.dumps(config))
        rows[f"An inventory of {count:,} pods"] = measure = bench.ansible(
            "ansible", "-i", source, "pods", "--list-hosts"
        )
        expect(f"hosts ({count})" in measure.output, "hosts are missing")
    return rows
