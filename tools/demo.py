"""Starts a control plane, runs playbooks/five_operations.yml twice, and stops it."""

import os
import subprocess
import time

from tools.control_plane.cluster import Cluster
from tools.control_plane.processes import exit_on_sigterm

API_SERVICES = "/apis/apiregistration.k8s.io/v1/apiservices"


def prepare(cluster: Cluster, namespace: str = "default") -> None:
    """The objects that the playbook changes."""
    for plural, name in (("statefulsets", "db"), ("replicasets", "web")):
        labels = {"app": name}
        containers = [{"name": name, "image": f"registry.example.com/{name}:1.0"}]
        template = {"metadata": {"labels": labels}, "spec": {"containers": containers}}
        body = {
            "metadata": {"name": name, "labels": labels, "annotations": {"owner": "shop"}},
            "spec": {"replicas": 0, "selector": {"matchLabels": labels}, "template": template},
        }
        cluster.request("POST", f"/apis/apps/v1/namespaces/{namespace}/{plural}", body).raise_for_status()
    spec = {"group": "demo.example.com", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 10}
    cluster.request("DELETE", f"{API_SERVICES}/v1.demo.example.com")
    cluster.request(
        "POST", API_SERVICES, {"metadata": {"name": "v1.demo.example.com"}, "spec": spec}
    ).raise_for_status()
    for _ in range(200):
        if "Available" in cluster.request("GET", f"{API_SERVICES}/v1.demo.example.com").text:
            return
        time.sleep(0.05)
    raise RuntimeError("The demo's APIService did not become available.")


def main() -> None:
    exit_on_sigterm()
    print("Starting a Kubernetes control plane on loopback", flush=True)
    with Cluster() as cluster:
        prepare(cluster)
        own = {name: value for name, value in os.environ.items() if not name.startswith("K8S_AUTH_")}
        quiet = {"ANSIBLE_LOCALHOST_WARNING": "0", "ANSIBLE_INVENTORY_UNPARSED_WARNING": "0"}
        for heading in ("First run: five changes", "Second run: nothing left to change"):
            print(f"\n=== {heading} ===", flush=True)
            command = ["ansible-playbook", "--diff", "kube.api.five_operations"]
            subprocess.run(command, env=own | quiet | cluster.environment, stdin=subprocess.DEVNULL, check=True)
    print("Stopped the control plane")


if __name__ == "__main__":
    main()
