"""Cases made of many small tasks."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from tools.benchmark.harness import ANSIBLE_BIN, AS_A_MODULE, CORE, KUBECTL, OURS, Bench, Json, Measure, expect

type Rows = dict[str, Measure]
# Enough tasks to stand out from the noise of starting up.
COUNT = {OURS: 100, CORE: 10}
WIDGET_CRD = {
    "metadata": {"name": "widgets.example.com"},
    "spec": {
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
            }
        ],
    },
}


class Kind(NamedTuple):
    api_version: str
    kind: str
    module: str

    def path(self, namespace: str) -> str:
        return f"/apis/{self.api_version}/namespaces/{namespace}/{self.kind.lower()}s"

    def body(self, name: str, holder: str) -> Json:
        return {
            "apiVersion": self.api_version,
            "kind": self.kind,
            "metadata": {"name": name},
            "spec": {"holderIdentity": holder},
        }


LEASE = Kind("coordination.k8s.io/v1", "Lease", "coordination_v1_namespaced_lease")
WIDGET = Kind("example.com/v1", "Widget", "custom_object")


def task(who: str, verb: str, kind: Kind, namespace: str, name: str, **more: Any) -> Json:
    arguments = {"namespace": namespace, **({} if verb == "list" else {"name": name}), **more}
    if verb in ("replace", "patch"):
        arguments["spec" if who == OURS else "definition"] = (
            {"holderIdentity": "new"} if who == OURS else kind.body(name, "new")
        )
    if who == CORE or kind is WIDGET:
        arguments |= {"api_version": kind.api_version, "kind": kind.kind}
    if who == OURS:
        return {f"kube.api.{verb}_{kind.module}": arguments}
    if verb in ("read", "list"):
        return {"kubernetes.core.k8s_info": arguments}
    return {"kubernetes.core.k8s": arguments | {"state": {"patch": "patched", "delete": "absent"}.get(verb, "present")}}


def as_ours(core_task: Json) -> Json:
    """What the migration's one command makes of it."""
    return {key.replace("kubernetes.core.k8s", "kube.api.k8s"): value for key, value in core_task.items()}


def stocked(bench: Bench, kind: Kind, names: list[str]) -> str:
    if (
        kind is WIDGET
        and bench.cluster.request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", WIDGET_CRD).ok
    ):
        time.sleep(3)
    namespace = bench.namespace()
    bench.create(kind.path(namespace), [kind.body(name, "old") for name in names])
    return namespace


def expect_holders(bench: Bench, kind: Kind, namespace: str, holders: list[str]) -> None:
    found = [each["spec"]["holderIdentity"] for each in bench.get(kind.path(namespace))["items"]]
    expect(found == holders, f"the holders are {found}")


def play(
    bench: Bench, who: str, verb: str, count: int, kind: Kind = LEASE, *, how: str = "", **keywords: Any
) -> Measure:
    names = [f"n{number}" for number in range(10 if verb == "list" else count)]
    namespace = stocked(bench, kind, names)
    more = {"kubeconfig": str(bench.cluster.kubeconfig)} if how == "kubeconfig" else {}
    tasks = [
        task(CORE if how == "k8s" else who, verb, kind, namespace, f"n{number}", **more) for number in range(count)
    ]
    if how == "k8s" and who == OURS:
        tasks = list(map(as_ours, tasks))
    if how == "loop":
        tasks = [task(who, verb, kind, namespace, "{{ item }}") | {"loop": names}]
    if verb in ("read", "list"):
        tasks[-1]["register"] = "last"
        tasks.append({"ansible.builtin.assert": {"that": "'holderIdentity' in last | string"}})
    flags = AS_A_MODULE if how == "module" else ()
    measure = bench.play(tasks, *flags, variables=how not in ("kubeconfig", "defaults"), **keywords)
    holders = {"replace": ["new"], "patch": ["new"], "delete": []}.get(verb, ["old"])
    expect_holders(bench, kind, namespace, holders * len(names))
    return measure


def per_task(label: str, verb: str, kind: Kind = LEASE, how: str = "") -> Callable[[Bench, str], Rows]:
    def case(bench: Bench, who: str) -> Rows:
        count = COUNT[CORE if how == "module" else who] * (3 if (how, who) == ("loop", OURS) else 1)
        one, many = (play(bench, who, verb, tasks, kind, how=how) for tasks in (1, 1 + count))
        return {label: Measure((many.seconds - one.seconds) / count, many.megabytes)}

    return case


def floors(bench: Bench, _: str) -> Rows:
    """What Ansible itself takes for a task that does nothing."""
    rows = {}
    for module, count in (("debug", COUNT[OURS]), ("ping", COUNT[CORE])):
        one, many = (bench.play([{f"ansible.builtin.{module}": {}}] * tasks) for tasks in (1, 1 + count))
        rows[f"Ansible's floor: each `{module}` task"] = many._replace(seconds=(many.seconds - one.seconds) / count)
    return {**rows, "Ansible's floor: a play of one `debug`": bench.play([{"ansible.builtin.debug": {}}])}


def compare_with_debug(bench: Bench, who: str) -> Rows:
    """A task and a loop item that replace a Lease, beside the least that Ansible takes for either."""

    def run_debug_tasks(count: int) -> Measure:
        return bench.play([{"ansible.builtin.debug": {}}] * count)

    def run_debug_loop(count: int) -> Measure:
        return bench.play([{"ansible.builtin.debug": {"msg": "{{ item }}"}, "loop": list(range(count))}])

    rows: Rows = {}
    for unit, count, run_debug, how in (("task", 100, run_debug_tasks, ""), ("loop item", 500, run_debug_loop, "loop")):
        one, many = run_debug(1), run_debug(1 + count)
        floor = many._replace(seconds=(many.seconds - one.seconds) / count)
        one, many = (play(bench, who, "replace", each, how=how) for each in (1, 1 + count))
        ours = many._replace(seconds=(many.seconds - one.seconds) / count)
        rows |= {
            f"Each {unit}: `debug`": floor,
            f"Each {unit}: replace a Lease": ours,
            f"Each {unit}: times `debug`": Measure(0, 0, number=round(ours.seconds / floor.seconds, 1)),
        }
    return rows


def single(bench: Bench, who: str) -> Rows:
    namespace = stocked(bench, LEASE, ["a"])
    if who == KUBECTL:
        rows = {
            "One ad-hoc command": bench.kubectl(
                "-n", namespace, "patch", "lease/a", "-p", '{"spec": {"holderIdentity": "new"}}'
            )
        }
    else:
        ((module, arguments),) = task(who, "replace", LEASE, namespace, "a").items()
        rows = {
            "One ad-hoc command": bench.ad_hoc(module, arguments),
            "A play of one task": play(bench, who, "replace", 1),
        }
    expect_holders(bench, LEASE, namespace, ["new"])
    return rows


def module_defaults(bench: Bench, who: str) -> Rows:
    cluster = bench.cluster
    group = "group/kube.api.all" if who == OURS else "group/kubernetes.core.k8s"
    defaults = {group: {"host": cluster.url, "api_key": cluster.token, "ca_cert": str(cluster.ca_file)}}
    return {
        "20 tasks under `module_defaults`": play(bench, who, "replace", 20, how="defaults", module_defaults=defaults)
    }


def many_hosts(bench: Bench, who: str) -> Rows:
    hosts = [f"host{number}" for number in range(50)]
    namespace = stocked(bench, LEASE, hosts)
    settings = f"[all:vars]\nansible_connection=local\nansible_python_interpreter={ANSIBLE_BIN}/python\n"
    inventory = bench.write("hosts", "\n".join([*hosts, settings]))
    tasks = [task(who, "replace", LEASE, namespace, "{{ inventory_hostname }}")]
    measure = bench.play(tasks, "-i", inventory, "-f", "10", hosts="all")
    expect_holders(bench, LEASE, namespace, ["new"] * 50)
    return {"One task on each of 50 hosts, 10 forks": measure}
