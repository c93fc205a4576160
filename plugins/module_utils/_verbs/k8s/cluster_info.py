"""k8s_cluster_info: the server's version and APIs, and the connection's settings."""

from __future__ import annotations

from ..._http.calls import Call
from ..._http.client import Client
from ..._http.concurrency import for_each
from ..._objects import Object
from ..._task.task import Task
from .connection import variables_in
from .kinds import Kinds
from .options import ForK8sClusterInfo
from .results import k8s_verb


@k8s_verb
def k8s_cluster_info(task: Task[ForK8sClusterInfo]) -> None:
    kinds = Kinds(task, recalls=False)
    groups = kinds.discovery.groups().values()
    for_each([api_version for group in groups for api_version in group], kinds.served)
    apis = {
        api_version: {
            entry["kind"]: _described(entry, preferred=api_version == group[0])
            for entry in kinds.discovery.entries(api_version)
            if "/" not in entry["name"]
        }
        for group in groups
        for api_version in group
    }
    version = {"client": "kube.api", "server": server_version(task.client)}
    task.returns(
        apis={name: served for name, served in apis.items() if served}, connection=_connection(task), version=version
    )


def server_version(client: Client) -> Object:
    return {"kubernetes": client.send(Call("GET", "/version", "get the server's version")).json()}


def _described(entry: Object, *, preferred: bool) -> Object:
    return {
        "name": entry["name"],
        "singular_name": entry.get("singularName") or entry["kind"].lower(),
        "short_names": entry.get("shortNames") or [],
        "categories": entry.get("categories") or [],
        "namespaced": entry["namespaced"],
        "preferred": preferred,
    }


def _connection(task: Task[ForK8sClusterInfo]) -> Object:
    options, access, variables = task.options, task.client.access, variables_in(task.context)
    scheme, _, proxy = (access.proxy or "").partition("://")
    return {
        "host": access.server,
        "proxy": f"{scheme}://{proxy.rpartition('@')[2]}" if proxy else None,
        "username": options.username,
        "password": None,
        "cert_file": options.client_cert or variables.get("client_cert"),
        "ssl_ca_cert": options.ca_file or variables.get("ca_file") or access.trust.file,
        "verify_ssl": access.trust.verify,
    }
