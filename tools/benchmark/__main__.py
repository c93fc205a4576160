"""Prints the table of docs/performance.md."""

import argparse
import subprocess
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tools.benchmark import bastion, bulk, day_two, distance, features, helm, interfaces, tasks
from tools.benchmark.harness import ANSIBLE_BIN, CORE, KUBECTL, OURS, Bench, Measure
from tools.control_plane.cluster import Cluster
from tools.control_plane.processes import exit_on_sigterm

ALL = (OURS, CORE, KUBECTL)


class Case(NamedTuple):
    run: Callable[[Bench, str], tasks.Rows]
    contenders: tuple[str, ...] = (OURS, CORE)


CASES = {
    "write": Case(tasks.per_task("Each task: replace a Lease", "replace")),
    "read": Case(tasks.per_task("Each task: read", "read")),
    "list": Case(tasks.per_task("Each task: list 10 objects", "list")),
    "patch": Case(tasks.per_task("Each task: patch", "patch")),
    "delete": Case(tasks.per_task("Each task: delete", "delete")),
    "custom": Case(tasks.per_task("Each task: replace a custom object", "replace", tasks.WIDGET)),
    "kubeconfig": Case(tasks.per_task("Each task: replace, with a kubeconfig", "replace", how="kubeconfig")),
    "k8s": Case(tasks.per_task("Each task: `k8s`", "replace", how="k8s")),
    "k8s_info": Case(tasks.per_task("Each task: `k8s_info`", "read", how="k8s")),
    "module": Case(tasks.per_task("Each task: replace, as an ordinary module", "replace", how="module")),
    "bastion": Case(bastion.over_ssh),
    "slow-link": Case(bastion.measure_slow_link),
    "mitogen": Case(bastion.under_mitogen),
    "become": Case(bastion.under_sudo),
    "loop": Case(tasks.per_task("Each item of a loop", "replace", how="loop")),
    "floors": Case(tasks.floors, (OURS,)),
    "debug": Case(tasks.compare_with_debug, (OURS,)),
    "counts": Case(distance.counts),
    "far-loop": Case(distance.far_loop),
    "far-tasks": Case(distance.far_tasks),
    "far-bundle": Case(distance.far_bundle),
    "single": Case(tasks.single, ALL),
    "defaults": Case(tasks.module_defaults),
    "hosts": Case(tasks.many_hosts),
    "apply": Case(bulk.config_maps(500), ALL),
    "bundle": Case(bulk.bundle, ALL),
    "takeover": Case(interfaces.each_way(interfaces.taking_over, 20, 500)),
    "k8s-many": Case(interfaces.each_way(interfaces.merging, 20, 500)),
    "k8s_info-many": Case(interfaces.each_way(interfaces.listing, 10, 5_000)),
    "plan-many": Case(interfaces.each_way(interfaces.planning, 20, 500), (OURS,)),
    "plan": Case(features.plan(100), (OURS,)),
    "plan-10x": Case(features.plan(1_000), (OURS,)),
    "plan-loop": Case(features.measure_local_plan_loops, (OURS,)),
    "plan-loop-ssh": Case(bastion.create_plan_loop_case(100), (OURS,)),
    "plan-loop-ssh-10x": Case(bastion.create_plan_loop_case(1_000), (OURS,)),
    "plan-carried": Case(features.carried_plan, (OURS,)),
    "locks": Case(features.locks_and_secrets, (OURS,)),
    "lock": Case(interfaces.each_way(interfaces.locking, 1), (OURS,)),
    "files": Case(interfaces.each_way(interfaces.secret_from_files, 10, 1_000), (OURS,)),
    "diff": Case(bulk.large_diff),
    "wait": Case(day_two.waiting),
    "drain": Case(day_two.drain, ALL),
    "copy": Case(day_two.exec_and_copy, (OURS, KUBECTL)),
    "pods": Case(bulk.listing(5_000), ALL),
    "helm": Case(helm.life_of_a_release(3)),
    "helm-large": Case(helm.life_of_a_release(201)),
    "helm-ways": Case(helm.other_ways),
    "lookup": Case(day_two.lookup),
    "inventory": Case(day_two.inventory, (OURS,)),
    "apply-10x": Case(bulk.config_maps(5_000), (OURS,)),
    "pods-10x": Case(bulk.listing(50_000), (OURS,)),
}


def cell(measures: list[Measure]) -> str:
    if not measures:
        return ""
    if measures[0].number is not None:
        return f"{median(each.number or 0 for each in measures):g}"
    seconds, megabytes = median(each.seconds for each in measures), median(each.megabytes for each in measures)
    duration = f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{1 if seconds < 0.01 else 0}f} ms"
    return f"{duration}, {megabytes:.0f} MB"


def report(bench: Bench, case: Case, rounds: int, only_ours: bool) -> None:
    rows: dict[str, dict[str, list[Measure]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        for who in case.contenders[: 1 if only_ours else None]:
            for label, measure in case.run(bench, who).items():
                rows[label][who].append(measure._replace(output=""))
    for label, by in rows.items():
        ratio = (
            f"{median(each.seconds for each in by[CORE]) / median(each.seconds for each in by[OURS]):.1f}"
            if by[CORE] and by[CORE][0].number is None
            else ""
        )
        print("|", " | ".join([label, *(cell(by[who]) for who in ALL), ratio]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=f"any of: {' '.join(CASES)}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--bundle", type=lambda path: str(Path(path).resolve()), help="a real manifest to apply")
    parser.add_argument("--only-ours", action="store_true")
    arguments = parser.parse_args()
    exit_on_sigterm()
    packages = subprocess.run(
        [ANSIBLE_BIN / "pip", "freeze"], capture_output=True, text=True, check=True
    ).stdout.split()
    print(*(each for each in packages if each.startswith(("ansible", "kubernetes", "requests="))), "\n")
    print("| Work | kube.api | kubernetes.core | kubectl | Times faster |\n|---|--:|--:|--:|--:|")
    with Cluster(controllers=False) as cluster:
        bench = Bench(cluster, arguments.bundle)
        # Fills kubernetes.core's and kubectl's discovery caches.
        for who in ALL:
            tasks.single(bench, who)
        for name in arguments.cases:
            report(bench, CASES[name], arguments.rounds, arguments.only_ours)


if __name__ == "__main__":
    main()
