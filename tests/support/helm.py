"""A real Helm that logs how it is run, charts for it, and a chart repository on loopback."""

import hashlib
import json
import os
import shlex
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml

from tests.support.markers import b64
from tests.support.objects import manifest, pod_spec, workload_spec
from tests.support.switch import write
from tools import programs

SETTINGS = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-settings
  labels: {app: shop, app: shop}
  annotations:
data:
  text: {{ .Values.text | quote }}
  {{- with .Values.more }}
  more: {{ . | quote }}
  {{- end }}
"""
RESTLESS = """\
{{- $stored := lookup "v1" "Secret" .Release.Namespace "login" }}
apiVersion: v1
kind: Secret
metadata:
  name: login
  annotations:
    revision: "r{{ .Release.Revision }}"
data:
  random: {{ randAlphaNum 12 | b64enc }}
  kept: {{ dig "data" "kept" (randAlphaNum 12 | b64enc) $stored }}
  given: {{ .Values.password | default "none" | b64enc }}
"""
CONTAINER = {"name": "main", "image": "{{ .Values.image }}", "resources": {"requests": {"cpu": "0.5"}}}
WEB = manifest("apps/v1", "Deployment", "web", spec=workload_spec(containers=[CONTAINER]))


def hook(event, image, policy="before-hook-creation"):
    annotations = {"helm.sh/hook": event, "helm.sh/hook-delete-policy": policy}
    pod = pod_spec(nodeName="stand-in", restartPolicy="Never", containers=[{"name": "main", "image": image}])
    spec = {"backoffLimit": 0, "template": {"spec": pod}}
    return manifest("batch/v1", "Job", "migrate", {"annotations": annotations}, spec=spec)


def chart_files(name="shop", version="1.0.0"):
    return {
        "Chart.yaml": {"apiVersion": "v2", "name": name, "version": version, "appVersion": "7"},
        "values.yaml": {"text": "hello", "image": "web:1"},
        "templates/settings.yaml": SETTINGS,
    }


SUBCHART = {
    "charts/cache/Chart.yaml": {"apiVersion": "v2", "name": "cache", "version": "1.0.0"},
    "charts/cache/templates/size.yaml": manifest("v1", "ConfigMap", "cache", data={"size": "small"}),
}


class Helm:
    """Runs our modules, and a person's helm, on the release `shop` in a space."""

    def __init__(self, space, folder, major):
        self.space, self.folder, self.major = space, folder, major
        self.real = programs.installed(programs.HELMS[major]) / "helm"
        self.chart, self.log, self.program = folder / "chart", folder / "commands", folder / "bin/helm"
        write(folder, {"bin/helm": f'#!/bin/sh\necho "$*" >> {self.log}\nexec {self.real} "$@"\n', "commands": ""})
        self.program.chmod(0o755)
        self.edit(chart_files())
        self.release = {"name": "shop", "namespace": space.name, "binary_path": str(self.program)}
        self.arguments = {**self.release, "chart_ref": str(self.chart)}

    def edit(self, files):
        write(self.chart, files)

    def ok(self, **arguments):
        return self.space.ok("helm", **{**self.arguments, **arguments})

    def changes(self, times=2, **arguments):
        return [self.ok(**arguments)["changed"] for _ in range(times)]

    def fails(self, **arguments):
        return self.space.fails("helm", **{**self.arguments, **arguments})

    def commands(self):
        """Those that our modules have run since the last call."""
        text = self.log.read_text()
        self.log.write_text("")
        return text.splitlines()

    def by_hand(self, command, *more):
        words = [self.real, *shlex.split(command), *more, "--namespace", self.space.name]
        environment = {**os.environ, "KUBECONFIG": str(self.space.cluster.kubeconfig)}
        done = subprocess.run(words, env=environment, cwd=self.folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def history(self):
        found = self.space.get("secrets?labelSelector=owner=helm")["items"]
        return [each["metadata"]["labels"]["status"] for each in found]

    def values(self):
        return json.loads(self.by_hand("get values shop -o json"))

    def settings(self):
        return self.space.get("configmaps/shop-settings")["data"]


def install_getter_plugin(helm, monkeypatch):
    """Makes Helm read store://bucket/NAME from the returned directory."""
    store, plugin = helm.folder / "store", helm.folder / "plugins/store"
    downloaders = [{"command": "get.sh", "protocols": ["store"]}]
    write(plugin, {"plugin.yaml": {"name": "store", "version": "1.0.0", "downloaders": downloaders}})
    write(plugin, {"get.sh": f'#!/bin/sh\nexec cat "{store}/${{4#store://bucket/}}"\n'})
    (plugin / "get.sh").chmod(0o755)
    monkeypatch.setenv("HELM_PLUGINS", str(plugin.parent))
    return store


class Repository(ThreadingHTTPServer):
    """Serves published charts over TLS, both by an index and as an OCI registry."""

    daemon_threads = True

    def __init__(self, helm, login=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        authority = helm.space.cluster.authority
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*authority.issue("charts"))
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.ca_file, self.url = str(authority.certificate), f"https://127.0.0.1:{self.server_port}"
        self.authorization = login and f"Basic {b64(login)}"
        self.files, self._helm, self._entries = {"/v2/": b"{}"}, helm, []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def publish(self, version):
        self._helm.by_hand(f"package chart --version {version}")
        name = f"shop-{version}.tgz"
        archive = self.files[f"/{name}"] = (self._helm.folder / name).read_bytes()
        metadata = {"apiVersion": "v2", "name": "shop", "version": version}
        self._entries.append({**metadata, "urls": [name]})
        self.files["/index.yaml"] = yaml.safe_dump({"apiVersion": "v1", "entries": {"shop": self._entries}}).encode()
        image = {
            "schemaVersion": 2,
            "config": self._blob("config.v1+json", json.dumps(metadata).encode()),
            "layers": [self._blob("chart.content.v1.tar+gzip", archive)],
        }
        text = json.dumps(image).encode()
        self.files.update({f"/v2/charts/shop/manifests/{tag}": text for tag in (version, _digest(text))})

    def _blob(self, sort, content):
        self.files[f"/v2/charts/shop/blobs/{_digest(content)}"] = content
        return {"mediaType": f"application/vnd.cncf.helm.{sort}", "digest": _digest(content), "size": len(content)}

    def handle_error(self, request, client_address):
        pass

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def _digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        files = self.server.files
        content = files.get(self.path) or files.get(self.path.partition("?")[0], b"")
        is_allowed = self.server.authorization in (None, self.headers["Authorization"])
        self.send_response(401 if not is_allowed else 200 if content else 404)
        content = content if is_allowed else b""
        self.send_header("WWW-Authenticate", 'Basic realm="charts"')
        self.send_header("Content-Length", str(len(content)))
        if "/manifests/" in self.path:
            self.send_header("Content-Type", "application/vnd.oci.image.manifest.v1+json")
            self.send_header("Docker-Content-Digest", _digest(content))
        self.end_headers()
        return content

    def log_message(self, *_):
        pass
