# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: cluster
short_description: A Kubernetes cluster's nodes, and optionally its pods
description:
  - Reads a YAML file whose name ends in C(cluster.yml), C(kube.yml) or C(k8s.yml), or the same with C(.yaml).
  - Nodes are in the group C(nodes), and pods, named C(NAME.NAMESPACE.pod), in C(pods) and C(namespace_NAMESPACE).
  - Each label gives a group, C(label_KEY_VALUE) for nodes and C(pod_label_KEY_VALUE) for pods.
  - Each host has C(ansible_host), C(kube_kind), C(kube_name), C(kube_namespace), C(kube_labels), C(kube_addresses)
    and C(kube_status). A node also has C(kube_unschedulable), and a pod C(kube_node).
  - Every option may be a template, such as a lookup of the token. A relative path starts at the inventory file's folder.
  - Extra variables such as C(kube_api_context) supply the connection options that the file leaves out.
options:
  plugin:
    description: Marks the file as this plugin's.
    type: str
    required: true
    choices: [kube.api.cluster]
  node_selector:
    description: Only nodes with these labels. A selector string, a list of them, or a mapping.
    type: raw
  address_types:
    description: The kinds of node address that may become C(ansible_host), best first.
    type: list
    elements: str
    default: [InternalIP, ExternalIP, InternalDNS, ExternalDNS, Hostname]
  nodes:
    description: Include nodes. Turn this off if the credentials may list only pods.
    type: bool
    default: true
  pods:
    description: Include pods.
    type: bool
    default: false
  pod_selector:
    description: Only pods with these labels. A selector string, a list of them, or a mapping.
    type: raw
  namespaces:
    description: Only the pods of these namespaces, instead of all.
    type: list
    elements: str
extends_documentation_fragment:
  - kube.api.about
  - kube.api.options.connection
  - ansible.builtin.constructed
  - ansible.builtin.inventory_cache
"""

EXAMPLES = r"""
plugin: kube.api.cluster
pods: true
namespaces: [shop]
groups:
  cordoned: kube_unschedulable | default(false)
keyed_groups:
  - key: kube_status
    prefix: status
"""

import hashlib
import json
import re
from functools import partial
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable

from ..module_utils._errors import KubeError
from ..module_utils._input.arguments import spellings
from ..module_utils._input.selectors import label_terms, refuse_blank_terms
from ..module_utils._objects import Object, condition, dig, without
from ..module_utils._options import CommonOptions, ConnectionOptions
from ..module_utils._task.task import Operation
from ..modules import list_core_v1_namespaced_pod, list_core_v1_node, list_core_v1_pod_for_all_namespaces
from ..plugin_utils._ansible_core.values import as_host_variable, with_omit, without_omitted
from ..plugin_utils._ansible_core.variables import VariableScope
from ..plugin_utils._fetch import Fetcher
from ..plugin_utils._in_process import plain

FILE_NAME = re.compile(r"(cluster|kube|k8s)\.ya?ml$")
# A node reports its own addresses, and ssh would read one that starts with a dash as an option.
ADDRESS = re.compile(r"[\w:][\w.:-]*")
CONSTRUCTED = {"compose", "groups", "keyed_groups"}
CONNECTION_KEYS = set(spellings(ConnectionOptions.declared()))

WHICH_SERVER = Operation(lambda task: task.returns(server=task.client.access.server), CommonOptions)


class InventoryModule(BaseInventoryPlugin, Constructable, Cacheable):
    NAME = "kube.api.cluster"
    inventory: Any

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path) and FILE_NAME.search(path))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        config = self._read_config_data(path)
        # Ansible ignores what it does not know, and a misspelt filter would add hosts.
        if unknown := config.keys() - CONNECTION_KEYS - self.get_options().keys():
            raise AnsibleParserError(f"{self.NAME} has no option {min(unknown)}.")
        config = self._templated(config)
        # As typed, and not from get_option(), so that a blank one is refused as it is in a task.
        connection = {key: value for key, value in config.items() if key in CONNECTION_KEYS}
        extra_variables = VariableScope(self.templar, with_omit(self._vars or {}))
        self._fetcher = Fetcher(loader, extra_variables, partial(_beside, Path(path)), AnsibleParserError)
        if self.get_option("cache"):
            key = f"{self.get_cache_key(path)}_{self._fingerprint(config, connection)}"
            hosts = self._cache.get(key) if cache else None
            if hosts is None:
                hosts = self._cache[key] = self._fetch(connection)
        else:
            hosts = self._fetch(connection)
        for variables in hosts:
            self._add(as_host_variable(variables))

    def _templated(self, config: Object) -> Object:
        """The constructed options are templates of their own, for each host."""
        self.templar.available_variables = with_omit(self._vars or {})
        rendered = without_omitted(self.templar.template(without(config, *CONSTRUCTED)))
        for key in rendered.keys() & {"namespaces", "node_selector", "pod_selector"}:
            if rendered[key] != config[key]:
                _refuse_blank(key, rendered[key])
        config = {**{key: config[key] for key in config.keys() & CONSTRUCTED}, **rendered}
        self.set_options(direct=config)
        if self.get_option("cache"):
            self.load_cache_plugin()
        return config

    def _fingerprint(self, config: Object, connection: Object) -> str:
        """One file names another cluster after a change of context, and must not get the first one's hosts."""
        server = self._fetcher.fetch(WHICH_SERVER, connection)["server"]
        return hashlib.sha256(json.dumps([plain(config), server], sort_keys=True).encode()).hexdigest()[:16]

    def _fetch(self, connection: Object) -> list[Object]:
        def listed(module: Any, selector: str, **scope: str) -> list[Object]:
            arguments = {**connection, **scope, "label_selector": self.get_option(selector)}
            return list(self._fetcher.fetch(module.OPERATION, arguments)["resources"])

        nodes = listed(list_core_v1_node, "node_selector") if self.get_option("nodes") else []
        pods = []
        if self.get_option("pods") and self.get_option("namespaces") is None:
            pods = listed(list_core_v1_pod_for_all_namespaces, "pod_selector")
        elif self.get_option("pods"):
            for namespace in self.get_option("namespaces"):
                pods += listed(list_core_v1_namespaced_pod, "pod_selector", namespace=namespace)
        return [*(_node(each, self.get_option("address_types")) for each in nodes), *map(_pod, pods)]

    def _add(self, variables: Object) -> None:
        name, namespace, strict = variables["kube_name"], variables["kube_namespace"], self.get_option("strict")
        # Whoever may label a pod must not be able to put it among the nodes.
        if namespace:
            host, groups, prefix = f"{name}.{namespace}.pod", ["pods", f"namespace_{namespace}"], "pod_label"
        else:
            host, groups, prefix = name, ["nodes"], "label"
        self.inventory.add_host(host)
        for group in (
            *groups,
            *(f"{prefix}_{key}_{value}".rstrip("_") for key, value in variables["kube_labels"].items()),
        ):
            self.inventory.add_host(host, self.inventory.add_group(re.sub(r"\W", "_", group)))
        for key, value in variables.items():
            self.inventory.set_variable(host, key, value)
        self._set_composite_vars(self.get_option("compose"), variables, host, strict=strict)
        self._add_host_to_composed_groups(self.get_option("groups"), {}, host, strict=strict)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), {}, host, strict=strict)


def _refuse_blank(key: str, rendered: Any) -> None:
    if rendered in (None, ""):
        raise AnsibleParserError(f"The template of {key} gives nothing, which would add hosts.")
    if key != "namespaces":
        try:
            refuse_blank_terms(label_terms(plain({key: rendered})[key], key), key)
        except KubeError as error:
            raise AnsibleParserError(str(error)) from None


def _node(node: Object, address_types: list[str]) -> Object:
    addresses = {each["type"]: each["address"] for each in reversed(dig(node, "status", "addresses", default=[]))}
    return {
        **_common(node, addresses, address_types),
        "kube_status": "Ready" if condition(node, "Ready").get("status") == "True" else "NotReady",
        "kube_unschedulable": dig(node, "spec", "unschedulable", default=False),
    }


def _pod(pod: Object) -> Object:
    addresses = {"PodIP": address} if (address := dig(pod, "status", "podIP")) else {}
    return {
        **_common(pod, addresses, ["PodIP"]),
        "kube_status": dig(pod, "status", "phase"),
        "kube_node": dig(pod, "spec", "nodeName"),
    }


def _common(obj: Object, addresses: dict[str, str], preferred: list[str]) -> Object:
    best = [addresses[kind] for kind in preferred if ADDRESS.fullmatch(addresses.get(kind, ""))]
    return {
        **({"ansible_host": best[0]} if best else {}),
        "kube_kind": obj["kind"],
        "kube_name": obj["metadata"]["name"],
        "kube_namespace": obj["metadata"].get("namespace"),
        "kube_labels": obj["metadata"].get("labels", {}),
        "kube_addresses": addresses,
    }


def _beside(inventory_file: Path, written: str) -> str | None:
    """A relative path starts at the inventory file, or else where Ansible was started."""
    places = (folder.absolute() / written for folder in (inventory_file.parent, Path()))
    return next((str(place) for place in places if place.exists()), None)
