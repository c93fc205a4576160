"""Cases that time one task in a playbook, ad hoc and as an ordinary module, on a small and a large input."""

import base64
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tools.benchmark.bulk import config_maps_file, pods_in_a_namespace
from tools.benchmark.harness import AS_A_MODULE, OURS, Bench, Json, Measure, expect
from tools.benchmark.tasks import LEASE, Rows, expect_holders

PLAYBOOK, AD_HOC, MODULE = "playbook", "ad hoc", "ordinary module"


class Way(NamedTuple):
    """A collection, and the interface through which it is used."""

    bench: Bench
    who: str
    interface: str

    def run(self, module: str, arguments: Json, *flags: str) -> Measure:
        name = f"{self.who}.{module}"
        if self.interface == AD_HOC:
            return self.bench.ad_hoc(name, arguments, *flags)
        return self.bench.play([{name: arguments}], *flags, *(AS_A_MODULE if self.interface == MODULE else ()))


def each_way(feature: Callable[[Way, int], Rows], *sizes: int) -> Callable[[Bench, str], Rows]:
    def case(bench: Bench, who: str) -> Rows:
        return {
            f"{label}: {interface}": measure
            for size in sizes
            for interface in (PLAYBOOK, AD_HOC, MODULE)
            for label, measure in feature(Way(bench, who, interface), size).items()
        }

    return case


def taking_over(way: Way, count: int) -> Rows:
    module, options = ("apply", {}) if way.who == OURS else ("k8s", {"apply": True})
    measure = _over_kubectls(way, count, module, options, leaves={"tint", "size"})
    return {f"Take over and change {count} of kubectl's ConfigMaps": measure}


def merging(way: Way, count: int) -> Rows:
    return {f"`k8s` changes {count} ConfigMaps": _over_kubectls(way, count, "k8s", {}, leaves={"hue", "tint", "size"})}


def _over_kubectls(way: Way, count: int, module: str, options: Json, leaves: set[str]) -> Measure:
    """The new manifests have the key `tint` in place of `hue`."""
    bench, namespace = way.bench, way.bench.namespace()
    bench.kubectl("-n", namespace, "apply", "-f", config_maps_file(bench, count, "hue"))
    measure = way.run(module, {"namespace": namespace, "src": config_maps_file(bench, count, "tint"), **options})
    stored = bench.get(f"/api/v1/namespaces/{namespace}/configmaps")["items"]
    expect([set(each["data"]) for each in stored] == [leaves] * count, "the keys are wrong")
    return measure


def listing(way: Way, count: int) -> Rows:
    measure = way.run("k8s_info", {"kind": "Pod", "namespace": pods_in_a_namespace(way.bench, count)}, "-v")
    expect(measure.output.count('"kind": "Pod"') == count, "pods are missing")
    return {f"`k8s_info` prints {count:,} pods": measure}


def planning(way: Way, count: int) -> Rows:
    namespace = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: planned\n"
    config_maps = Path(config_maps_file(way.bench, count)).read_text()
    source = way.bench.write("planned.yml", f"{namespace}---\n{config_maps}")
    measure = way.run("apply", {"namespace": "planned", "src": source}, "--check", "--diff")
    expect(measure.output.count("hue: blue") >= count, "the diff lacks a ConfigMap")
    return {f"Plan a new namespace with {count} ConfigMaps": measure}


def locking(way: Way, _: int) -> Rows:
    namespace = way.bench.namespace()
    measure = way.run("lease", {"namespace": namespace, "name": "a", "holder": "me"})
    expect_holders(way.bench, LEASE, namespace, ["me"])
    return {"Take a lock": measure}


def secret_from_files(way: Way, count: int) -> Rows:
    namespace = way.bench.namespace()
    (folder := way.bench.folder / namespace).mkdir()
    files = {f"key-{number}": os.urandom(700) for number in range(count)}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    measure = way.run("secret", {"namespace": namespace, "name": "a", "files": [str(folder)]})
    stored = way.bench.get(f"/api/v1/namespaces/{namespace}/secrets/a")["data"]
    expect({name: base64.b64decode(value) for name, value in stored.items()} == files, "a key differs")
    return {f"A Secret from {count:,} files": measure}
