"""etcd, kube-apiserver and, if wanted, the controller manager and the scheduler."""

import json
import secrets
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import requests

from tools import programs
from tools.control_plane.certificates import Authority
from tools.control_plane.processes import Server, free_port

START_TIMEOUT_SECONDS = 120
# The feature gates without which `api/all=true` still leaves some alpha resources unserved.
ALPHA_FLAGS = {
    programs.CURRENT: [
        "--feature-gates=ClusterTrustBundle=true,CoordinatedLeaderElection=true,DRADeviceTaints=true,"
        "MutatingAdmissionPolicy=true,PodCertificateRequest=true,StorageVersionAPI=true,StorageVersionMigrator=true"
    ],
    programs.LEGACY: ["--feature-gates=DynamicAuditing=true", "--audit-dynamic-configuration"],
}


class Cluster:
    """Runs inside a `with` block, on free loopback ports, and leaves nothing behind."""

    def __init__(
        self,
        version: str = programs.CURRENT,
        *,
        controllers: bool = True,
        alpha: bool = False,
        flags: Sequence[str] = (),
    ) -> None:
        self.version = version
        self.legacy = version == programs.LEGACY
        self.port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.token = secrets.token_hex(16)
        self._controllers = controllers
        self._servers: list[Server] = []
        self._flags = [*(["--runtime-config=api/all=true", *ALPHA_FLAGS[version]] if alpha else []), *flags]
        self._programs = programs.kubernetes(version)
        self._session = requests.Session()
        self._session.trust_env = False

    def __enter__(self) -> Self:
        with ExitStack() as self._stack:
            self.folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="control-plane-")))
            self.authority = Authority(self.folder)
            self.ca_file = self.authority.certificate
            self.kubeconfig = self._write_kubeconfig()
            self.api_server = self._start_api_server(self._start_etcd())
            self.wait_until_ready()
            if self._controllers:
                self._start_controllers()
            running = self._stack.pop_all()
        self._stack = running
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def environment(self) -> dict[str, str]:
        """The variables that AWX's Kubernetes credential sets."""
        return {
            "K8S_AUTH_HOST": self.url,
            "K8S_AUTH_API_KEY": self.token,
            "K8S_AUTH_VERIFY_SSL": "True",
            "K8S_AUTH_SSL_CA_CERT": str(self.ca_file),
        }

    def request(
        self, method: str, path: str, body: object = None, patch_type: str = "merge", **options: Any
    ) -> requests.Response:
        """Calls the API as an administrator, sharing no code with the collection."""
        content_type = f"application/{patch_type}-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type}
        # Compact, as from kubectl: the server keeps a ControllerRevision's data as the bytes that it got.
        data = None if body is None else json.dumps(body, separators=(",", ":"))
        return self._session.request(
            method, self.url + path, data=data, headers=headers, verify=str(self.ca_file), timeout=120, **options
        )

    def kubectl(self, *arguments: object, stdin: str = "") -> subprocess.CompletedProcess[str]:
        command = [*self.kubectl_command, *map(str, arguments)]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, check=False, timeout=300)

    @property
    def kubectl_command(self) -> list[str]:
        return [f"{self._programs}/kubectl", f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder}/cache"]

    def wait_until_ready(self) -> None:
        self._wait_for_path(self.api_server, "/healthz" if self.legacy else "/readyz")
        self._wait_for_path(self.api_server, "/api/v1/namespaces/default")

    def _wait_for_path(self, server: Server, path: str) -> None:
        """Polls until GET `path` succeeds, which shows that `server` has started."""
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while True:
            try:
                response = self.request("GET", path)
            except requests.ConnectionError as error:
                last_error = str(error)
            else:
                if response.ok:
                    return
                last_error = f"status {response.status_code}: {response.text}"
            if "CERTIFICATE_VERIFY_FAILED" in last_error:
                raise RuntimeError(f"The client rejected the API server's certificate: {last_error}")
            for started in self._servers:
                started.check_running()
            if time.monotonic() > deadline:
                raise RuntimeError(
                    f"{server.name} was not ready after {START_TIMEOUT_SECONDS} s. GET {path}: {last_error}\n"
                    f"{server.read_log_tail()}"
                )
            time.sleep(0.1)

    def _run(self, program: Path, *flags: str) -> Server:
        server = Server([program, *flags], self.folder / f"{program.name}.log")
        self._stack.callback(server.stop)
        self._servers.append(server)
        return server

    def _start_etcd(self) -> str:
        clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self._run(
            programs.installed(programs.ETCD) / "etcd",
            f"--data-dir={self.folder}/etcd",
            f"--listen-client-urls={clients}",
            f"--advertise-client-urls={clients}",
            f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
            "--unsafe-no-fsync",
        )
        return clients

    def _start_api_server(self, etcd: str) -> Server:
        serving = self.authority.issue("kube-apiserver")
        tokens = self.folder / "tokens.csv"
        tokens.write_text(f"{self.token},admin,admin,system:masters\n")
        return self._run(
            self._programs / "kube-apiserver",
            f"--etcd-servers={etcd}",
            f"--secure-port={self.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            # The API server dials the addresses of Services, so they too stay on loopback.
            "--service-cluster-ip-range=127.96.0.0/16",
            "--endpoint-reconciler-type=none",
            "--kubelet-preferred-address-types=InternalIP",
            f"--cert-dir={self.folder}",
            f"--tls-cert-file={serving.certificate}",
            f"--tls-private-key-file={serving.key}",
            f"--kubelet-client-certificate={serving.certificate}",
            f"--kubelet-client-key={serving.key}",
            f"--client-ca-file={self.ca_file}",
            f"--token-auth-file={tokens}",
            "--authorization-mode=RBAC",
            f"--service-account-key-file={self.authority.key}",
            f"--service-account-signing-key-file={self.authority.key}",
            f"--service-account-issuer={self.url}",
            *(["--insecure-port=0", f"--api-audiences={self.url}"] if self.legacy else []),
            *self._flags,
        )

    def _start_controllers(self) -> None:
        flags = [f"--kubeconfig={self.kubeconfig}", "--leader-elect=false", "--secure-port=0"]
        if self.legacy:
            # 1.15 also has a plain HTTP port, by default on every interface.
            flags += ["--address=127.0.0.1"]
        manager = self._run(
            self._programs / "kube-controller-manager",
            *flags,
            *(["--port=0"] if self.legacy else []),
            f"--service-account-private-key-file={self.authority.key}",
            f"--flex-volume-plugin-dir={self.folder}/volume-plugins",
            "--kube-api-qps=200",
            "--kube-api-burst=400",
            # No kubelet sends heartbeats, so this one would evict every pod.
            f"--controllers=*,-{'nodelifecycle' if self.legacy else 'node-lifecycle-controller'}",
        )
        self._run(self._programs / "kube-scheduler", *flags, *([f"--port={free_port()}"] if self.legacy else []))
        self._wait_for_path(manager, "/api/v1/namespaces/default/serviceaccounts/default")

    def _write_kubeconfig(self) -> Path:
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "local",
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": "admin"}}],
            "clusters": [
                {"name": "local", "cluster": {"server": self.url, "certificate-authority": str(self.ca_file)}}
            ],
            "users": [{"name": "admin", "user": {"token": self.token}}],
        }
        path = self.folder / "kubeconfig"
        path.write_text(json.dumps(config))
        return path
