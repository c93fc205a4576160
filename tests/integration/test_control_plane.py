import json
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.support.space import eventually
from tools import ROOT
from tools.control_plane import cluster as cluster_module
from tools.control_plane.certificates import Authority
from tools.control_plane.cluster import Cluster
from tools.generator import CATALOG
from tools.generator.distil import distil

HOLD = """
import time
from tools.control_plane.cluster import Cluster
from tools.control_plane.processes import exit_on_sigterm
exit_on_sigterm()
with Cluster() as cluster:
    print(cluster.folder, flush=True)
    time.sleep(120)
"""


def processes_using(folder):
    listed = subprocess.run(["ps", "-A", "-ww", "-o", "args"], capture_output=True, text=True, check=True)
    return [line for line in listed.stdout.splitlines() if folder in line]


@pytest.mark.parametrize("how", [signal.SIGTERM, *([signal.SIGKILL] if sys.platform == "linux" else [])])
def test_no_server_outlives_its_owner(how, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([sys.executable, "-c", HOLD], cwd=ROOT, stdout=subprocess.PIPE, text=True) as owner:
        folder = owner.stdout.readline().strip()
        assert len(processes_using(folder)) == 4
        owner.send_signal(how)
    eventually(lambda: not processes_using(folder))
    assert Path(folder).exists() == (how == signal.SIGKILL)


def test_a_server_that_exits_is_reported_with_its_log():
    with pytest.raises(RuntimeError, match=r"(?s)kube-apiserver exited with code 1.*unknown flag: --no-such-flag"):
        Cluster(flags=["--no-such-flag"]).__enter__()


def test_an_etcd_failure_is_not_attributed_to_the_api_server(monkeypatch):
    monkeypatch.setenv("ETCD_HEARTBEAT_INTERVAL", "invalid")
    with pytest.raises(RuntimeError, match=r"(?s)^etcd exited with code 1.*ETCD_HEARTBEAT_INTERVAL"):
        Cluster().__enter__()


def test_a_rejected_certificate_is_reported_without_a_timeout(monkeypatch):
    monkeypatch.setattr(cluster_module, "Authority", partial(Authority, has_key_identifiers=False))
    with pytest.raises(RuntimeError, match=r"^The client rejected.*Missing Authority Key Identifier"):
        Cluster().__enter__()


def test_a_start_timeout_is_reported_with_the_last_error(monkeypatch):
    monkeypatch.setattr(cluster_module, "START_TIMEOUT_SECONDS", 0)
    with pytest.raises(RuntimeError, match=r"kube-apiserver was not ready after 0 s.*Connection refused"):
        Cluster().__enter__()


@pytest.mark.parametrize("server", ["current", "legacy"])
def test_the_catalog_agrees_with_a_live_server(request, server):
    cluster = request.getfixturevalue(server)
    live = distil(cluster.request("GET", "/openapi/v2").json())
    committed = json.loads((CATALOG / f"{cluster.version.rpartition('.')[0]}.json").read_text())

    def facts(catalog, name):
        operation = catalog["operations"][name]
        return operation["method"], operation["path"], catalog["queries"][str(operation["query"])]

    shared = live["operations"].keys() & committed["operations"].keys()
    assert len(shared) > 790
    assert not any("gadget" in name for name in live["operations"])
    assert all(facts(live, name) == facts(committed, name) for name in shared)
