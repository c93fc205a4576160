"""A namespace on a real server: the modules on one side, and an independent client on the other."""

import importlib
import itertools
import time

from ansible_collections.kube.api.plugins.module_utils._context import process_context
from ansible_collections.kube.api.plugins.module_utils._memory_snapshot import empty_memory
from ansible_collections.kube.api.plugins.module_utils._progress import Progress
from ansible_collections.kube.api.plugins.plugin_utils._ansible_core.values import as_task_result
from ansible_collections.kube.api.plugins.plugin_utils._in_process import plain, run_here
from ansible_collections.kube.api.plugins.plugin_utils._run_memory import RunMemory

APIS = {
    "apps/v1": "controllerrevisions daemonsets deployments replicasets statefulsets",
    "batch/v1": "jobs",
    "coordination.k8s.io/v1": "leases",
    "policy/v1": "poddisruptionbudgets",
    "rbac.authorization.k8s.io/v1": "roles rolebindings",
    "cases.example.com/v1": "gadgets sprockets dials",
}
_numbers = itertools.count()


def unique(prefix):
    return f"{prefix}-{next(_numbers)}"


def operation(module):
    return importlib.import_module(f"ansible_collections.kube.api.plugins.modules.{module}").OPERATION


def run(module, *, check=False, diff=False, verbose=False, run_folder=None, is_registered=True, show=None, **arguments):
    """Calls the runtime as the action plugin does. `show` gets the lines of progress, at a much faster pace."""
    memory = RunMemory(run_folder) if run_folder else empty_memory()
    context = process_context(memory)._replace(is_registered=is_registered, progress=Progress(show, pause=0.05))
    return as_task_result(
        run_here(operation(module), plain(arguments), context, check_mode=check, wants_diff=diff, is_verbose=verbose)
    )


def eventually(probe, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


class Space:
    def __init__(self, cluster, name=None):
        self.cluster = cluster
        self.name = name or unique("test")
        self.connection = {"kube_api": cluster.url, "token": cluster.token, "ca_file": str(cluster.ca_file)}
        self.add("/api/v1/namespaces", self.name)
        # Pods need it, and there may be no controller to make it.
        cluster.request("POST", self.path("serviceaccounts"), {"metadata": {"name": "default"}})

    def run(self, module, **arguments):
        return run(module, **{**self.connection, "default_namespace": self.name, **arguments})

    def ok(self, module, **arguments):
        result = self.run(module, **arguments)
        assert not result.get("failed"), result["msg"]
        return result

    def changes(self, module, times=2, **arguments):
        return [self.ok(module, **arguments)["changed"] for _ in range(times)]

    def fails(self, module, **arguments):
        result = self.run(module, **arguments)
        assert result.get("failed"), result
        assert "\n" not in result["msg"]
        assert "a bug in kube.api" not in result["msg"]
        return result["msg"]

    def path(self, where):
        """`configmaps/a` is in this namespace. A path with a leading slash stands as it is."""
        if where.startswith("/"):
            return where
        api = next((api for api, plurals in APIS.items() if where.split("/")[0] in plurals.split()), None)
        if api == "policy/v1" and self.cluster.legacy:
            api = "policy/v1beta1"
        return f"{f'/apis/{api}' if api else '/api/v1'}/namespaces/{self.name}/{where}"

    def get(self, where):
        reply = self.cluster.request("GET", self.path(where))
        assert reply.status_code in (200, 404), reply.text
        return reply.json() if reply.ok else None

    def names(self, where):
        return [item["metadata"]["name"] for item in self.get(where)["items"]]

    def add(self, where, name, metadata=None, **fields):
        return self.send("POST", where, {"metadata": {"name": name, **(metadata or {})}, **fields})

    def patch(self, where, **fields):
        return self.send("PATCH", where, fields)

    def send(self, method, where, body=None):
        reply = self.cluster.request(method, self.path(where), body)
        assert reply.ok, reply.text
        return reply.json()

    def user(self, *rules):
        """Options that act as a new user with these rights, each a pair of verbs and resources."""
        name = unique("user")
        granted = [{"apiGroups": ["*"], "verbs": verbs.split(), "resources": what.split()} for verbs, what in rules]
        self.add("roles", name, rules=granted)
        self.add(
            "rolebindings", name, roleRef={"kind": "Role", "name": name}, subjects=[{"kind": "User", "name": name}]
        )
        resource, _, part = granted[0]["resources"][0].partition("/")
        asked = {"namespace": self.name, "verb": granted[0]["verbs"][0], "resource": resource, "subresource": part}
        review = {"spec": {"user": name, "resourceAttributes": asked}}
        eventually(
            lambda: self.send("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)["status"]["allowed"]
        )
        return {"impersonate_user": name}
