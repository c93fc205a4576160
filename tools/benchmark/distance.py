"""Cases in which round trips decide: a distant server, and counts of what is sent."""

from tools.benchmark import bulk
from tools.benchmark.harness import OURS, Bench, Json, Measure, expect
from tools.benchmark.relay import Relay
from tools.benchmark.tasks import WIDGET, Rows, as_ours, stocked, task

ROUND_TRIP = 0.05
NAMES = [f"n{number}" for number in range(40)]


def applying(who: str, namespace: str) -> Json:
    definition = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "{{ item }}"}, "data": {"hue": "blue"}}
    arguments = {"namespace": namespace, "definition": definition}
    return {"kube.api.apply": arguments} if who == OURS else {"kubernetes.core.k8s": arguments | {"apply": True}}


def far_loop(bench: Bench, who: str) -> Rows:
    namespace = bench.namespace()
    with bench.through(Relay(bench.cluster.port, ROUND_TRIP)):
        # kubernetes.core's cache is for one address.
        bench.play([applying(who, bench.namespace()) | {"loop": ["warm"]}])
        first, repeat = (bench.play([applying(who, namespace) | {"loop": NAMES}]) for _ in range(2))
    expect(
        len(bench.get(f"/api/v1/namespaces/{namespace}/configmaps")["items"]) == len(NAMES), "ConfigMaps are missing"
    )
    return {"50 ms away: a loop that applies 40 objects: first run": first, "50 ms away: that loop: repeat": repeat}


def far_tasks(bench: Bench, who: str) -> Rows:
    """Each task has to know its kind's path."""
    namespace = stocked(bench, WIDGET, ["a"])
    reading = task(who, "read", WIDGET, namespace, "a")
    with bench.through(Relay(bench.cluster.port, ROUND_TRIP)):
        bench.play([reading])
        return {"50 ms away: 15 tasks that read a custom object": bench.play([reading] * 15)}


def far_bundle(bench: Bench, who: str) -> Rows:
    """The first run only fills kubernetes.core's cache."""
    with bench.through(Relay(bench.cluster.port, ROUND_TRIP)):
        rows = bulk.bundle(bench, who)
    return {f"50 ms away: a{label[1:]}": measure for label, measure in rows.items() if "repeat" in label}


def counts(bench: Bench, who: str) -> Rows:
    namespace, names = stocked(bench, WIDGET, NAMES[:10]), NAMES[:10]
    merging = {"kubernetes.core.k8s": applying(OURS, namespace)["kube.api.apply"]}
    with bench.through(Relay(bench.cluster.port, ca_file=bench.cluster.ca_file)) as relay:

        def sent(looped: Json) -> tuple[int, list[str]]:
            relay.connections, relay.paths = 0, []
            bench.play([looped | {"loop": names}])
            return relay.connections, relay.paths

        sent(task(who, "read", WIDGET, namespace, "{{ item }}"))
        connections, applied = sent(applying(who, namespace))
        _, merged = sent(as_ours(merging) if who == OURS else merging)
        _, custom = sent(task(who, "patch", WIDGET, namespace, "{{ item }}"))
    numbers = {
        "Connections for a loop of 10": connections,
        "Requests for each item that applies a built-in kind": len(applied) / len(names),
        "Requests for each `k8s` merge that changes nothing": len(merged) / len(names),
        "Discovery requests for a loop of 10 custom objects": sum("/namespaces/" not in path for path in custom),
    }
    return {label: Measure(0, 0, number=number) for label, number in numbers.items()}
