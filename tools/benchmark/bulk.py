"""Cases with many objects, or large ones."""

from collections.abc import Callable
from pathlib import Path

import yaml

from tools.benchmark.harness import KUBECTL, OURS, Bench, Json, Measure, expect
from tools.benchmark.tasks import Rows


def pod(name: str, node: str = "elsewhere") -> Json:
    container = {
        "name": "web",
        "image": "registry.example.com/web:1.0",
        "env": [{"name": "MODE", "value": "production"}],
        "ports": [{"containerPort": 8080}],
        "resources": {"requests": {"cpu": "1m", "memory": "1Mi"}},
    }
    return {"metadata": {"name": name, "labels": {"app": "web"}}, "spec": {"nodeName": node, "containers": [container]}}


def pods_in_a_namespace(bench: Bench, count: int) -> str:
    if (key := f"{count} pods") not in bench.prepared:
        bench.prepared[key] = namespace = bench.namespace()
        bench.create(f"/api/v1/namespaces/{namespace}/pods", (pod(f"web-{number}") for number in range(count)))
    return bench.prepared[key]


def apply_twice(bench: Bench, who: str, label: str, path: str) -> tuple[Rows, str]:
    namespace = bench.namespace()

    def once() -> Measure:
        if who == KUBECTL:
            return bench.kubectl("-n", namespace, "apply", "--server-side", "-f", path)
        arguments = {"src": path, "namespace": namespace}
        server_side = {"apply": True, "server_side_apply": {"field_manager": "ansible"}}
        return bench.play(
            [{"kube.api.apply": arguments} if who == OURS else {"kubernetes.core.k8s": arguments | server_side}]
        )

    return {f"Apply {label}: {run}": once() for run in ("first run", "repeat")}, namespace


def config_maps_file(bench: Bench, count: int, key: str = "hue") -> str:
    documents = (
        f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c{number}\ndata:\n  {key}: blue\n  size: '{number}'\n"
        for number in range(count)
    )
    return bench.write("all.yml", "---\n".join(documents))


def config_maps(count: int) -> Callable[[Bench, str], Rows]:
    def case(bench: Bench, who: str) -> Rows:
        rows, namespace = apply_twice(bench, who, f"{count:,} ConfigMaps", config_maps_file(bench, count))
        expect(len(bench.get(f"/api/v1/namespaces/{namespace}/configmaps")["items"]) == count, "ConfigMaps are missing")
        return rows

    return case


def bundle(bench: Bench, who: str) -> Rows:
    if not bench.bundle:
        return {}
    rows, namespace = apply_twice(bench, who, f"`{Path(bench.bundle).name}`", bench.bundle)
    count = sum(map(bool, yaml.load_all(Path(bench.bundle).read_text(), yaml.CBaseLoader)))
    deleted = bench.kubectl("-n", namespace, "delete", "-o", "name", "-f", bench.bundle).output
    expect(sum("/" in line and " " not in line for line in deleted.splitlines()) == count, deleted)
    return rows


def listing(count: int) -> Callable[[Bench, str], Rows]:
    def case(bench: Bench, who: str) -> Rows:
        namespace = pods_in_a_namespace(bench, count)
        if who == KUBECTL:
            measure = bench.kubectl("-n", namespace, "get", "pods", "-o", "json")
            expect(measure.output.count('"kind": "Pod"') == count, "pods are missing")
        else:
            module, kind = (
                ("kube.api.list_core_v1_namespaced_pod", {})
                if who == OURS
                else ("kubernetes.core.k8s_info", {"kind": "Pod"})
            )
            check = {"ansible.builtin.assert": {"that": f"pods.resources | length == {count}"}}
            measure = bench.play([{module: {"namespace": namespace, **kind}, "register": "pods"}, check])
        return {f"List and register {count:,} pods": measure}

    return case


def large_diff(bench: Bench, who: str) -> Rows:
    rows = {}
    for count in (2_000, 30_000):
        namespace, lines = bench.namespace(), [f"setting_{number} = {number * 7919}\n" for number in range(count)]
        body: Json = {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": "a"},
            "data": {"file": "".join(lines)},
        }
        bench.create(f"/api/v1/namespaces/{namespace}/configmaps", [body])
        body["data"]["file"] = body["data"]["file"].replace("setting_1000 ", "renamed ")
        path = bench.write("large.yml", yaml.safe_dump(body))
        change = {"kube.api.patch_core_v1_namespaced_config_map": {"body": path, "namespace": namespace}}
        if who != OURS:
            change = {"kubernetes.core.k8s": {"src": path, "namespace": namespace}}
        rows[f"Change one line of {count:,}, with `--diff`"] = measure = bench.play([change], "--diff")
        expect("renamed" in measure.output, "the diff does not show the change")
    return rows
