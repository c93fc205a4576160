"""What each task costs in a plan, and for a lock or a Secret."""

import json
import re
from collections.abc import Callable

from tools.benchmark.harness import AS_A_MODULE, OURS, Bench, Json, Measure, expect
from tools.benchmark.tasks import COUNT, Rows


def plan(count: int) -> Callable[[Bench, str], Rows]:
    """Half of the tasks patch what the others would create."""

    def case(bench: Bench, who: str) -> Rows:
        def play(objects: int) -> Measure:
            tasks: list[Json] = [
                {
                    f"kube.api.{verb}_core_v1_namespaced_config_map": {
                        "namespace": "planned",
                        "name": f"n{number}",
                        "data": {verb: "1"},
                    }
                }
                for number in range(objects)
                for verb in ("create", "patch")
            ]
            measure = bench.play([{"kube.api.create_core_v1_namespace": {"name": "planned"}}, *tasks], "--check")
            expect(f"changed={len(tasks) + 1} " in measure.output, "a change was not planned")
            return measure

        none, many = play(0), play(count // 2)
        return {f"Each task of a plan of {count:,}": many._replace(seconds=(many.seconds - none.seconds) / count)}

    return case


def measure_plan_loop(bench: Bench, item_count: int, run_play: Callable[..., Measure], login: Json) -> Measure:
    """Returns the time for each item of a check-mode loop that creates ConfigMaps."""
    arguments = {"namespace": bench.namespace(), "name": "n{{ item }}", "data": {"key": "value"}, **login}

    def run_loop(count: int) -> Measure:
        create = {"kube.api.create_core_v1_namespaced_config_map": arguments, "loop": list(range(count))}
        measure = run_play([create], "--check")
        expect(measure.output.count("changed: [") == count, "a change was not planned")
        return measure

    one, many = run_loop(1), run_loop(1 + item_count)
    return many._replace(seconds=(many.seconds - one.seconds) / item_count)


def measure_local_plan_loops(bench: Bench, who: str) -> Rows:
    return {
        f"Each item of a check-mode loop of {count:,}": measure_plan_loop(bench, count, bench.play, {})
        for count in (100, 1_000)
    }


def locks_and_secrets(bench: Bench, who: str) -> Rows:
    namespace = bench.namespace()
    rows: Rows = {}
    for label, module, arguments in (
        ("take a lock", "lease", {"holder": "me"}),
        ("generate a Secret", "secret", {"generate": ["a"]}),
    ):
        for how, count, flags in (("", COUNT[OURS], ()), (", as an ordinary module", 10, AS_A_MODULE)):
            tasks = [
                {f"kube.api.{module}": {"namespace": namespace, "name": f"n{len(rows)}-{number}", **arguments}}
                for number in range(count + 2)
            ]
            one, many = bench.play(tasks[:1], *flags), bench.play(tasks[1:], *flags)
            expect(f"changed={count + 1} " in many.output, "a task changed nothing")
            rows[f"Each task: {label}{how}"] = many._replace(seconds=(many.seconds - one.seconds) / count)
    return rows


def carried_plan(bench: Bench, who: str) -> Rows:
    """An ordinary module takes the plan with it."""
    namespace, count, rows = bench.namespace(), 10, {}
    template = {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "main", "image": "web"}]}}
    spec = {"selector": {"matchLabels": {"app": "web"}}, "template": template}
    for planned in (1, 1_000):
        workloads = [
            {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": f"n{number}"}, "spec": spec}
            for number in range(planned)
        ]
        source = bench.write("workloads.json", json.dumps({"kind": "List", "items": workloads}))
        create = "kube.api.create_core_v1_namespaced_config_map"
        clock = {"ansible.builtin.debug": {"msg": "clock {{ now().timestamp() }}"}}
        tasks: list[Json] = [{create: {"namespace": namespace, "name": f"n{number}"}} for number in range(count + 1)]
        first = {"kube.api.apply": {"namespace": namespace, "src": source}}
        measure = bench.play([first, tasks[0], clock, *tasks[1:], clock], "--check", *AS_A_MODULE)
        expect(f"changed={count + 2} " in measure.output, "a change was not planned")
        start, end = map(float, re.findall(r"clock ([\d.]+)", measure.output))
        label = f"Each task, as an ordinary module, with {planned:,} planned Deployments"
        rows[label] = measure._replace(seconds=(end - start) / count)
    return rows
