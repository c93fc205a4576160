"""A stand-in for a kubelet, behind the real API server. It runs no containers.

It marks its pods as running, serves the logs that it is given, and runs the commands of `exec` on this machine.

| A pod with | Then |
|---|---|
| an image named `missing` | cannot pull it |
| an image named `failing` | exits with 1, unless its restartPolicy is Always |
| an image named `crashing` | is in a crash loop |
| an image named `unready` | fails its readiness probe |
| a volume from a Secret named `missing` | cannot mount it |
"""

import asyncio
import json
import os
import re
import ssl
import threading
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self
from urllib.parse import parse_qs, urlsplit

import requests

from tools.control_plane.cluster import Cluster
from tools.control_plane.processes import free_port
from tools.control_plane.spdy import Session
from tools.control_plane.websocket import WebSocketSession, build_handshake_response

type Json = dict[str, Any]
TIME = "2026-01-01T00:00:00Z"
SWITCH = b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n"


class Fate(NamedTuple):
    """What becomes of a pod and of each of its containers."""

    phase: str
    state: Json
    is_ready: bool = False
    last_state: Json | None = None
    # The reason and the message of the kubelet's event.
    warning: tuple[str, str] | None = None
    # The last line in the log of a container that has failed.
    last_words: str = ""


class StandInNode:
    def __init__(self, cluster: Cluster, name: str) -> None:
        self.name = name
        # By namespace, pod and container.
        self.logs: dict[tuple[str, ...], bytes] = {}
        # The same, from before the last restart.
        self.previous_logs: dict[tuple[str, ...], bytes] = {}
        self.environment = {"PATH": os.defpath}
        # For each of the next commands: after how many bytes of input and output its connection drops, or None.
        self.drops: list[int | None] = []
        self._cluster = cluster
        self._port = free_port()
        self._loop = asyncio.new_event_loop()
        self._stopped = threading.Event()

    def __enter__(self) -> Self:
        authority = self._cluster.authority
        # It runs commands, so only the API server, by its certificate, may call it.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(authority.certificate)
        context.load_cert_chain(*authority.issue(self.name))
        starting = asyncio.start_server(self._answer, "127.0.0.1", self._port, ssl=context, limit=2**20)
        self._server = self._loop.run_until_complete(starting)
        self._register()
        for work in (self._loop.run_forever, self._tend_pods):
            threading.Thread(target=work, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._loop.call_soon_threadsafe(self._server.close)
        self._cluster.request("DELETE", f"/api/v1/nodes/{self.name}")

    def _register(self) -> None:
        room = {"cpu": "64", "memory": "256Gi", "pods": "10000"}
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self._port}},
            "capacity": room,
            "conditions": [{"type": "Ready", "status": "True"}],
        }
        node = {"metadata": {"name": self.name, "labels": {"kubernetes.io/hostname": self.name}}, "status": status}
        self._cluster.request("POST", "/api/v1/nodes", node).raise_for_status()
        self._cluster.request("PATCH", f"/api/v1/nodes/{self.name}", {"spec": {"taints": None}}).raise_for_status()

    def _tend_pods(self) -> None:
        query = {"watch": "true", "fieldSelector": f"spec.nodeName={self.name}", "resourceVersion": "0"}
        while not self._stopped.wait(0.05):
            with suppress(requests.RequestException):
                for line in self._cluster.request("GET", "/api/v1/pods", params=query, stream=True).iter_lines(2**20):
                    event = json.loads(line or b"{}")
                    if event.get("type") in ("ADDED", "MODIFIED") and not self._stopped.is_set():
                        self._tend(event["object"])

    def _tend(self, pod: Json) -> None:
        metadata = pod["metadata"]
        path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
        if metadata.get("deletionTimestamp"):
            self._cluster.request("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}})
        elif "containerStatuses" not in pod["status"]:
            fate = _fate(pod)
            if fate.last_words:
                self._write_logs(pod, fate)
            self._cluster.request("PATCH", f"{path}/status", {"status": _status(pod["spec"], fate)})
            if fate.warning:
                self._warn(pod, *fate.warning)

    def _write_logs(self, pod: Json, fate: Fate) -> None:
        logs = self.previous_logs if fate.last_state else self.logs
        for container in pod["spec"]["containers"]:
            key = (pod["metadata"]["namespace"], pod["metadata"]["name"], container["name"])
            logs.setdefault(key, f"starting\nloading {container['image']}\n{fate.last_words}\n".encode())

    def _warn(self, pod: Json, reason: str, message: str) -> None:
        about = {key: pod["metadata"][key] for key in ("namespace", "name", "uid")}
        event = {
            "metadata": {"name": about["uid"]},
            "involvedObject": {"kind": "Pod", **about},
            "type": "Warning",
            "reason": reason,
            "message": message,
            "count": 1,
            "lastTimestamp": datetime.now(UTC).strftime("%FT%TZ"),
        }
        self._cluster.request("POST", f"/api/v1/namespaces/{about['namespace']}/events", event)

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            request = (await reader.readuntil(b"\r\n\r\n")).decode()
            url = urlsplit(request.split()[1])
            _, service, *container = url.path.split("/")
            query = parse_qs(url.query, keep_blank_values=True)
            if service == "exec":
                drops_after = self.drops.pop(0) if self.drops else None
                session: Session
                if key := re.search(r"(?im)^Sec-WebSocket-Key: (\S+)", request):
                    writer.write(build_handshake_response(key[1]))
                    session = WebSocketSession(reader, writer, drops_after=drops_after)
                else:
                    writer.write(SWITCH + b"X-Stream-Protocol-Version: v4.channel.k8s.io\r\n\r\n")
                    session = Session(reader, writer, has_stdin="input" in query, drops_after=drops_after)
                await session.run(query["command"], {**self.environment, "CONTAINER": container[-1]})
            else:
                logs = self.previous_logs if query.get("previous") == ["true"] else self.logs
                lines = logs.get(tuple(container), b"").splitlines(keepends=True)
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n")
                writer.writelines(lines[-int(query.get("tailLines", ["0"])[0]) :])
                if query.get("follow") == ["true"]:
                    await reader.read()
        writer.close()


def _fate(pod: Json) -> Fate:
    spec = pod["spec"]
    images = " ".join(container["image"] for container in spec["containers"])
    running = {"running": {"startedAt": TIME}}
    for volume in spec.get("volumes", ()):
        if volume.get("secret", {}).get("secretName") == "missing":
            message = f'MountVolume.SetUp failed for volume "{volume["name"]}" : secret "missing" not found'
            return Fate("Pending", {"waiting": {"reason": "ContainerCreating"}}, warning=("FailedMount", message))
    if "missing" in images:
        return Fate("Pending", {"waiting": {"reason": "ImagePullBackOff", "message": f"cannot pull {images}"}})
    if "crashing" in images:
        warning = ("BackOff", "Back-off restarting failed container")
        killed = _terminated(137, "OOMKilled")
        message = "back-off 40s restarting failed container pod={name}_{namespace}({uid})".format(**pod["metadata"])
        waiting = {"waiting": {"reason": "CrashLoopBackOff", "message": message}}
        return Fate("Running", waiting, last_state=killed, warning=warning, last_words="out of memory")
    if "unready" in images:
        warning = ("Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503")
        return Fate("Running", running, warning=warning)
    if spec["restartPolicy"] == "Always":
        return Fate("Running", running, is_ready=True)
    if "failing" in images:
        return Fate("Failed", _terminated(1, "Error"), last_words="giving up")
    return Fate("Succeeded", _terminated(0, "Completed"))


def _terminated(code: int, reason: str) -> Json:
    return {"terminated": {"exitCode": code, "reason": reason, "finishedAt": TIME}}


def _status(spec: Json, fate: Fate) -> Json:
    restarts = {"restartCount": 3, "lastState": fate.last_state} if fate.last_state else {"restartCount": 0}
    common = {"imageID": "", "ready": fate.is_ready, "state": fate.state, **restarts}
    return {
        "phase": fate.phase,
        "conditions": [{"type": "Ready", "status": str(fate.is_ready), "lastTransitionTime": TIME}],
        "containerStatuses": [{"name": each["name"], "image": each["image"], **common} for each in spec["containers"]],
    }
