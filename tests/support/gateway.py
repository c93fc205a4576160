"""A loopback gateway in front of a real server. It records what passes, and injects faults."""

import base64
import json
import re
import socket
import ssl
import struct
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import requests

from tests.support.space import unique

NOT_FORWARDED = ("host", "connection", "content-length", "content-encoding", "transfer-encoding", "accept-encoding")
RESOURCE = re.compile(
    r"/(api|apis/[^/]+)/[^/]+(/namespaces/(?P<namespace>[^/?]+))?/[^/?]+(/(?P<name>[^/?]+))?(/(?P<subresource>[^/?]+))?"
)


class Seen(NamedTuple):
    method: str
    path: str
    headers: object
    body: bytes
    # The client's, which tells its connections apart.
    port: int


class Gateway(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, cluster, prefix="", *, tls=True, authority=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*(authority or cluster.authority).issue(unique("gateway")))
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.cluster, self.prefix = cluster, prefix
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}{prefix}"
        self.seen, self.faults = [], []
        # A dict makes it a caching proxy. It holds a reply for each path, even a 404.
        self.cache = None
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def inject(self, method, fault, times=1, *, path=""):
        """Dry runs are let through, so that a fault meant for a write meets the real one."""
        self.faults += [(method, path, fault)] * times

    def count(self, method):
        return sum(seen.method == method and "dryRun" not in seen.path for seen in self.seen)

    def handle_error(self, request, client_address):
        pass

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        gateway = self.server
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        gateway.seen.append(Seen(self.command, self.path, self.headers, self.body, self.client_address[1]))
        for entry in list(gateway.faults) if "dryRun" not in self.path else ():
            method, path, fault = entry
            if method in (self.command, "*") and path in self.path:
                gateway.faults.remove(entry)
                return fault(self)
        is_cached = gateway.cache is not None and self.command == "GET" and "/namespaces/" in self.path
        return self.answer_from_cache() if is_cached else self.relay()

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def forward(self):
        gateway = self.server
        assert self.path.startswith(gateway.prefix)
        with requests.Session() as session:
            session.trust_env = False
            return session.request(
                self.command,
                gateway.cluster.url + self.path.removeprefix(gateway.prefix),
                data=self.body,
                headers={name: value for name, value in self.headers.items() if name.lower() not in NOT_FORWARDED},
                verify=gateway.cluster.ca_file,
                stream=True,
            )

    def relay(self):
        with self.forward() as reply, suppress(requests.RequestException):
            headers = {name: value for name, value in reply.headers.items() if name.lower() not in NOT_FORWARDED}
            self.begin(reply.status_code, {**headers, "Transfer-Encoding": "chunked"})
            for chunk in reply.iter_content(None):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n")

    def answer_from_cache(self):
        """The first reply for a path stands until the test clears the cache."""
        cache = self.server.cache
        if self.path not in cache:
            reply = self.forward()
            cache[self.path] = answer(reply.status_code, reply.text, Content_Type="application/json", X_Cache="HIT")
        cache[self.path](self)

    def begin(self, code, headers):
        self.send_response_only(code)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def answer(code, body="", **headers):
    def fault(handler):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        handler.begin(code, {"Content-Length": len(body.encode()), **named})
        handler.wfile.write(body.encode())

    return fault


def reset(handler):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    handler.close_connection = True
    handler.rfile.close()
    handler.connection.close()


def stall(handler):
    handler.server.closing.wait(60)


def truncate(handler):
    reply = handler.forward()
    handler.begin(reply.status_code, {"Content-Type": "application/json", "Content-Length": len(reply.content)})
    handler.wfile.write(reply.content[:20])
    handler.close_connection = True


def after_effect(fault, meanwhile=lambda: None):
    def lose_reply(handler):
        handler.forward().close()
        meanwhile()
        fault(handler)

    return lose_reply


def first(action):
    def race(handler):
        action()
        handler.relay()

    return race


def then(action):
    """The reply is already out of date when it arrives."""

    def race(handler):
        reply = handler.forward()
        text = reply.text
        action()
        answer(reply.status_code, text, Content_Type="application/json")(handler)

    return race


def relay(handler):
    """No fault: it lets one request pass, so that the next fault meets a later one."""
    handler.relay()


class _OperatorHandler(_Handler):
    def forward(self):
        """The proxy talks to the server as the operator. The client's login only says who the owner is."""
        user = base64.b64decode(self.headers["Authorization"].removeprefix("Basic ")).partition(b":")[0]
        if self.command == "POST" and (found := RESOURCE.match(self.path)) and not found["name"]:
            self.body = _with_owner(self.body, json.loads(base64.b64decode(user)), found["namespace"])
        self.headers.replace_header("Authorization", f"Bearer {self.server.cluster.token}")
        return super().forward()

    def answer_from_cache(self):
        """What the cache cannot answer goes to the server: a miss, a field selector, and a watch of many objects."""
        path, query = urlsplit(self.path).path, dict(parse_qsl(urlsplit(self.path).query))
        labels, fields = query.get("labelSelector"), query.get("fieldSelector", "")
        if "watch" in query and (name := re.fullmatch("metadata.name=+([^,]+)", fields)):
            cached = self.server.cached(f"{path}/{name[1]}")
        elif "watch" in query or fields or RESOURCE.match(path)["subresource"] not in (None, "status"):
            cached = None
        else:
            cached = self.server.cached(path, labels)
        if cached:
            answer(200, json.dumps(cached, indent=2), Content_Type="application/json", X_Cache="HIT")(self)
        else:
            self.relay()


def _with_owner(body, owner, namespace):
    """An owner reference cannot leave its namespace, so other objects get annotations."""
    obj, home = json.loads(body), owner.pop("namespace")
    metadata = obj["metadata"]
    if namespace == home:
        metadata["ownerReferences"] = [*metadata.get("ownerReferences", ()), owner]
    else:
        metadata["annotations"] = {
            **metadata.get("annotations", {}),
            "operator-sdk/primary-resource": f"{home}/{owner['name']}",
            "operator-sdk/primary-resource-type": f"{owner['kind']}.{owner['apiVersion'].rpartition('/')[0]}",
        }
    return json.dumps(obj).encode()


class OperatorProxy(Gateway):
    """Behaves as the proxy through which an Ansible operator's roles reach the cluster. Its cache never catches up."""

    def __init__(self, cluster):
        super().__init__(cluster, tls=False)
        self.RequestHandlerClass = _OperatorHandler
        self.cache = {}

    def cached(self, path, labels=None):
        if (path, labels) not in self.cache:
            reply = self.cluster.request("GET", path, params={"labelSelector": labels})
            if not reply.ok:
                return None
            self.cache[path, labels] = found = reply.json()
            if "items" in found:
                # The list is whole and has no version, but controller-runtime gives it this token.
                found["metadata"] = {"continue": "continue-not-supported"}
        return self.cache[path, labels]

    def kubeconfig(self, owner):
        """The one that the operator writes for a run of a role."""
        reference = {
            key: {**owner, **owner["metadata"]}[key] for key in ("apiVersion", "kind", "name", "uid", "namespace")
        }
        user = base64.urlsafe_b64encode(json.dumps(reference).encode()).decode()
        cluster = {"server": f"http://{user}@localhost:{self.server_port}", "insecure-skip-tls-verify": True}
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "proxy",
            "contexts": [{"name": "proxy", "context": {"cluster": "proxy", "user": "owner"}}],
            "clusters": [{"name": "proxy", "cluster": cluster}],
            "users": [{"name": "owner", "user": {"username": user, "password": "unused"}}],
        }
