import os

import pytest
from hypothesis import settings

from tests.support.ansible import ENTRY_POINTS, Ansible
from tests.support.gateway import Gateway
from tests.support.helm import Helm
from tests.support.objects import define_custom_kinds, pod_spec
from tests.support.space import Space
from tests.support.ssh import SshHost
from tools import programs
from tools.control_plane.cluster import Cluster
from tools.control_plane.node import StandInNode

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=200)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        # A test's variant for the old server or for Helm 3 would tell nothing more about another Ansible.
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        is_a_variant = parameters.get("both") == "legacy" or parameters.get("major") == 3
        if {"ansible", "either_way", "anywhere"} & set(item.fixturenames) and not is_a_variant:
            item.add_marker("end_to_end")


@pytest.fixture(autouse=True)
def no_real_cluster(monkeypatch, tmp_path):
    """Whatever the developer is logged in to stays out of reach."""
    for name in list(os.environ):
        if name.startswith(("K8S_AUTH_", "KUBE", "HELM_", "XDG_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture(scope="session")
def current():
    """1.34 with every API on. With no controllers, objects stay as they were written."""
    with Cluster(controllers=False, alpha=True) as cluster:
        define_custom_kinds(cluster)
        yield cluster


@pytest.fixture(scope="session")
def legacy():
    with Cluster(programs.LEGACY, controllers=False, alpha=True) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def controlled():
    """1.34 as it usually is, with its controllers and scheduler."""
    with Cluster() as cluster:
        define_custom_kinds(cluster)
        yield cluster


@pytest.fixture(scope="session")
def node(controlled):
    with StandInNode(controlled, "stand-in") as stand_in:
        yield stand_in


@pytest.fixture
def pod(live, node, monkeypatch):
    """A namespace with the pod `a` on the stand-in node, whose `drops` the test may fill."""
    live.add("pods", "a", spec=pod_spec(nodeName=node.name))
    monkeypatch.setattr(node, "drops", [])
    return live


@pytest.fixture
def space(current):
    return Space(current)


@pytest.fixture
def old(legacy):
    return Space(legacy)


@pytest.fixture(params=["current", "legacy"])
def both(request):
    return Space(request.getfixturevalue(request.param))


@pytest.fixture
def live(controlled, node):
    return Space(controlled)


@pytest.fixture
def gateway(current):
    with Gateway(current) as running:
        yield running


@pytest.fixture
def gated(space, gateway):
    """A space whose tasks go through the gateway. A fault that they never meet fails the test."""
    space.connection["kube_api"] = gateway.url
    yield space
    assert gateway.faults == []


@pytest.fixture
def ansible(tmp_path):
    """Gives an Ansible that has AWX's variables for a space's server."""
    return lambda space: Ansible(tmp_path, space.cluster.environment if space else {})


@pytest.fixture(params=ENTRY_POINTS)
def either_way(request, tmp_path):
    """The same, once for each entry point."""
    return lambda space: Ansible(tmp_path, space.cluster.environment if space else {}, request.param)


@pytest.fixture
def bastion(tmp_path):
    with SshHost(tmp_path / "bastion") as host:
        yield host


@pytest.fixture
def remote(space, ansible, bastion):
    """Ansible, with its tasks on the bastion."""
    bastion.environment.update(space.cluster.environment)
    runner = ansible(None)
    runner.variables.update(bastion.variables)
    return runner


@pytest.fixture(params=["worker", "ssh"])
def anywhere(request, ansible):
    """The same, with every host's tasks in Ansible's worker, and then on a bastion that has those variables too."""

    def ansible_for(space):
        chosen = ansible(space)
        if request.param == "worker":
            chosen.variables["ansible_connection"] = "local"
        else:
            bastion = request.getfixturevalue("bastion")
            bastion.environment.update(space.cluster.environment if space else {})
            chosen.variables.update(bastion.variables)
        return chosen

    return ansible_for


@pytest.fixture(params=[3, 4], ids="helm{}".format)
def major(request):
    return request.param


@pytest.fixture
def helm(space, tmp_path, major):
    return Helm(space, tmp_path, major)


@pytest.fixture
def helm4(space, tmp_path):
    """For what is decided before Helm runs."""
    return Helm(space, tmp_path, 4)
