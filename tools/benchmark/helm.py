"""Cases with a Helm chart in a local folder."""

import json
from collections.abc import Callable
from pathlib import Path

from tools import programs
from tools.benchmark.harness import AS_A_MODULE, CORE, OURS, Bench, Json, Measure, expect
from tools.benchmark.tasks import Rows

# Enough tasks to stand out from the noise of starting up.
COUNT = {OURS: 20, CORE: 4}
# The server stores this cpu as 500m, and this memory as 512Mi.
SERVICE = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: NAME
data:
  colour: {{ .Values.colour }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: NAME
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
spec:
  selector:
    matchLabels: {app: NAME}
  template:
    metadata:
      labels: {app: NAME}
    spec:
      serviceAccountName: NAME
      containers:
        - name: web
          image: registry.example.com/web:1.0
          envFrom:
            - configMapRef: {name: NAME}
          ports:
            - containerPort: 8080
          resources:
            requests: {cpu: "0.5", memory: 0.5Gi}
"""
OBJECTS_IN_A_SERVICE = 3


class Release:
    """A new chart, and a new namespace for it."""

    def __init__(self, bench: Bench, who: str, objects: int) -> None:
        self._bench, self._namespace = bench, bench.namespace()
        self.module, self.chart = f"{who}.helm", bench.folder / self._namespace
        (self.chart / "templates").mkdir(parents=True)
        self.set_version("1.0.0")
        for number in range(objects // OBJECTS_IN_A_SERVICE):
            self.template(number).write_text(SERVICE.replace("NAME", f"web-{number}"))

    def template(self, number: int) -> Path:
        return self.chart / f"templates/web-{number}.yaml"

    def set_version(self, version: str) -> None:
        (self.chart / "Chart.yaml").write_text(json.dumps({"apiVersion": "v2", "name": "shop", "version": version}))

    def arguments(self, colour: str = "blue") -> Json:
        return {
            "name": "shop",
            "namespace": self._namespace,
            "chart_ref": str(self.chart),
            "values": {"colour": colour},
            "binary_path": str(programs.installed(programs.HELMS[4]) / "helm"),
            "kubeconfig": str(self._bench.cluster.kubeconfig),
        }

    def play(self, *flags: str, colour: str = "blue", tasks: int = 1) -> Measure:
        return self._bench.play([{self.module: self.arguments(colour)}] * tasks, *flags, variables=False)

    def ad_hoc(self) -> Measure:
        arguments = json.dumps(self.arguments())
        return self._bench.ansible("ansible", "localhost", "-m", self.module, "-a", arguments, variables=False)

    def each_task(self, count: int, *flags: str) -> Measure:
        one, many = (self.play(*flags, tasks=tasks) for tasks in (1, 1 + count))
        expect("changed=0" in many.output and "drift" not in many.output, many.output)
        return Measure((many.seconds - one.seconds) / count, many.megabytes)

    def expect(self, revision: int, data: Json) -> None:
        path = f"/api/v1/namespaces/{self._namespace}"
        found = len(self._bench.get(f"{path}/secrets")["items"]), self._bench.get(f"{path}/configmaps/web-0")["data"]
        expect(found == (revision, data), f"the revision and the data are {found}")


def life_of_a_release(objects: int) -> Callable[[Bench, str], Rows]:
    def case(bench: Bench, who: str) -> Rows:
        release = Release(bench, who, objects)
        rows = {"install": release.play(), "each task that changes nothing": release.each_task(COUNT[who])}
        release.expect(1, {"colour": "blue"})
        rows["upgrade after a changed value"] = release.play(colour="red")
        release.expect(2, {"colour": "red"})
        release.template(0).write_text(release.template(0).read_text().replace("  colour:", "  hue:"))
        if who == CORE:
            # It would not notice the edit otherwise.
            release.set_version("1.0.1")
        rows["upgrade after an edited template"] = release.play(colour="red")
        release.expect(3, {"hue": "red"})
        return {f"Helm, {objects} objects: {label}": measure for label, measure in rows.items()}

    return case


def other_ways(bench: Bench, who: str) -> Rows:
    release = Release(bench, who, OBJECTS_IN_A_SERVICE)
    release.play()
    rows = {
        "Helm, no change: an ad-hoc command": release.ad_hoc(),
        "Helm, no change: each task as an ordinary module": release.each_task(COUNT[CORE], *AS_A_MODULE),
    }
    release.expect(1, {"colour": "blue"})
    return rows
