"""Runs and measures whole processes."""

import itertools
import json
import os
import subprocess
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

from tools import BUILD
from tools.benchmark.relay import Relay
from tools.control_plane.cluster import Cluster

type Json = dict[str, Any]
OURS, CORE, KUBECTL = "kube.api", "kubernetes.core", "kubectl"
# One environment for both collections.
ANSIBLE_BIN = BUILD / "bench/bin"
# Spelt so, the interpreter is not the controller's own.
AS_A_MODULE = ("-e", f"ansible_python_interpreter={ANSIBLE_BIN}/../bin/python")


class Measure(NamedTuple):
    seconds: float
    # Of the largest process.
    megabytes: float
    output: str = ""
    # For a row that counts, and does not time.
    number: float | None = None


def expect(holds: object, what: str) -> None:
    if not holds:
        raise RuntimeError(f"The work was not done: {what}")


class Bench:
    def __init__(self, cluster: Cluster, bundle: str | None) -> None:
        self.cluster, self.bundle = cluster, bundle
        self.folder = cluster.folder / "bench"
        self.folder.mkdir()
        self.prepared: dict[str, str] = {}
        self._relayed: dict[str, str] = {}
        self._numbers = itertools.count()
        self._environment = {
            "PATH": f"{ANSIBLE_BIN}{os.pathsep}{os.defpath}",
            "HOME": str(self.folder),
            "TMPDIR": str(self.folder),
            "LANG": "C.UTF-8",
            "ANSIBLE_COLLECTIONS_PATH": str(BUILD / "collections"),
            "ANSIBLE_PIPELINING": "1",
        }

    @contextmanager
    def through(self, relay: Relay) -> Iterator[Relay]:
        """Ansible's requests go through it meanwhile."""
        with relay:
            self._relayed = {"K8S_AUTH_HOST": relay.url}
            try:
                yield relay
            finally:
                self._relayed = {}

    def namespace(self) -> str:
        name = f"bench-{next(self._numbers)}"
        self.create("/api/v1/namespaces", [{"metadata": {"name": name}}])
        self.create(f"/api/v1/namespaces/{name}/serviceaccounts", [{"metadata": {"name": "default"}}])
        return name

    def create(self, path: str, objects: Iterable[Json]) -> None:
        with ThreadPoolExecutor(4) as pool:
            for reply in pool.map(lambda body: self.cluster.request("POST", path, body), objects):
                expect(reply.ok, reply.text)

    def get(self, path: str) -> Json:
        return dict(self.cluster.request("GET", path).json())

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return str(self.folder / name)

    def play(self, tasks: list[Json], *flags: str, variables: bool = True, **keywords: Any) -> Measure:
        play = {"hosts": "localhost", "gather_facts": False, **keywords, "tasks": tasks}
        return self.ansible("ansible-playbook", self.write("play.yml", json.dumps([play])), *flags, variables=variables)

    def ad_hoc(self, module: str, arguments: Json, *flags: str) -> Measure:
        return self.ansible("ansible", "localhost", "-m", module, "-a", json.dumps(arguments), *flags)

    def ansible(self, program: str, *arguments: str, variables: bool = True) -> Measure:
        return self.run(
            [f"{ANSIBLE_BIN}/{program}", *arguments], self.cluster.environment | self._relayed if variables else {}
        )

    def kubectl(self, *arguments: str) -> Measure:
        return self.run([*self.cluster.kubectl_command, *arguments], {})

    def run(self, command: list[str], variables: dict[str, str]) -> Measure:
        # Through a small parent: a child's peak memory starts at that of the process that forked it.
        report, log = self.folder / "usage", self.folder / "output"
        with log.open("w") as output:
            measured = [f"{ANSIBLE_BIN}/python", "-S", "-c", MEASURE, str(report), *command]
            done = subprocess.run(
                measured,
                env=self._environment | variables,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                check=False,
            )
        text = log.read_text(errors="replace")
        expect(done.returncode == 0, text[-3000:])
        seconds, kilobytes = map(float, report.read_text().split())
        return Measure(seconds, kilobytes / 1024, text)


MEASURE = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as report:
    print(time.perf_counter() - started, usage.ru_maxrss, file=report)
sys.exit(status != 0)
"""
