"""`request` talks to an application through the API server's proxy.

Servers refuse to proxy to a loopback address, with one exception: 1.15 does so for a node's kubelet port. So the
application listens there.
"""

import base64
import json
import re
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from ansible_collections.kube.api.plugins.module_utils._kinds.secrets import MASK
from tests.integration.test_credential_plugins import Plugin
from tests.support.ansible import task
from tests.support.gateway import Seen, answer
from tests.support.space import run, unique
from tools import ROOT

JSON, KEY = "application/json", "hunter2"
FORM, YAML = "application/x-www-form-urlencoded", "# c\na: 1\nb: 010\n"


class Application(ThreadingHTTPServer):
    def __init__(self, space):
        super().__init__(("127.0.0.1", 0), _Handler)
        context, name = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), unique("application")
        context.load_cert_chain(*space.cluster.authority.issue(name))
        self.socket = context.wrap_socket(self.socket, server_side=True)
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self.server_port}},
        }
        space.add("/api/v1/nodes", name, status=status)
        self.space, self.node, self.root = space, f"/api/v1/nodes/{name}", f"/api/v1/nodes/{name}/proxy"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def answers(self, code, body=b"", content_type="text/plain", **headers):
        self.seen = []
        self.reply = code, body, {"Content-Type": content_type, "Content-Length": len(body), **headers}

    def request(self, path="/", **options):
        return self.space.run("request", path=self.root + path, **options)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self.space.send("DELETE", self.node)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(Seen(self.command, self.path, self.headers, body, self.client_address[1]))
        code, content, headers = self.server.reply
        self.send_response_only(code)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_PUT = do_DELETE = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def app(old):
    with Application(old) as running:
        running.answers(200)
        yield running


def test_its_own_failure_is_returned_and_not_retried(app):
    for code in (401, 403, 404, 429, 500, 503):
        app.answers(code, b'{"error": "not today"}', JSON, **{"Retry-After": "0", "Warning": '299 - "old"'})
        result = app.request(request_timeout=1)
        assert result.pop("msg").startswith(f"Could not GET {app.root}/: the application answered {code} ")
        body = {"error": "not today"}
        assert result == {"failed": True, "changed": False, "status_code": code, "json": body, "resource": body}
        assert len(app.seen) == 1


def test_an_application_may_answer_with_a_status(app):
    status = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "message": "cannot get path", "details": {}}
    for code in (403, 404):
        app.answers(code, json.dumps({**status, "code": code}).encode(), JSON)
        assert "the application answered" in app.request()["msg"]


def test_only_the_servers_401_reruns_a_credential_plugin(app, tmp_path):
    app.answers(401, b"Unauthorized")
    plugin = Plugin(app.space.cluster, tmp_path)
    config = plugin.config({"token": "expired"}, {"token": app.space.cluster.token})
    assert "the application answered 401" in run("request", kubeconfig=config, path=f"{app.root}/")["msg"]
    assert (len(plugin.runs), len(app.seen)) == (2, 1)


def test_the_servers_refusals_stay_its_own(both):
    both.add("services", "idle", spec={"ports": [{"port": 80}]})
    both.add("endpoints", "idle")

    def refusal(service, **options):
        path = both.path(f"services/{service}/proxy/")
        result = both.run("request", path=path, status_code=[200, 401, 403, 404, 503], request_timeout=0.3, **options)
        assert (result["failed"], result["changed"]) == (True, False)
        assert result["status"]["code"] == result["status_code"] == result["resource"]["code"]
        return result["msg"]

    assert 'services "absent" not found' in refusal("absent")
    assert "no endpoints available" in refusal("idle", method="POST")
    assert "no service port 81" in refusal("idle:81", method="POST")
    assert "Grant this with a Role" in refusal("idle", impersonate_user="nobody")
    assert "not authenticated" in refusal("idle", token="wrong")


def test_a_service_without_endpoints_is_tried_again(gated, gateway):
    gated.add("services", "idle", spec={"ports": [{"port": 80}]})
    gated.add("endpoints", "idle")
    gateway.inject("POST", lambda handler: handler.relay())
    gateway.inject("POST", answer(201, "made"))
    assert gated.ok("request", method="POST", path=gated.path("services/idle/proxy/"))["content"] == "made"


def test_an_application_that_is_down_has_not_answered(app):
    app.shutdown()
    app.server_close()
    result = app.request(status_code=[503], request_timeout=0.3)
    assert "connection refused" in result["msg"]
    assert "the application answered" not in result["msg"]


@pytest.mark.parametrize(
    ("code", "accepted", "failed", "changed"),
    [
        (207, None, False, True),
        (200, [201], True, True),
        (303, None, True, True),
        (409, None, True, False),
        (409, "201,409", False, False),
        (503, None, True, True),
        (503, 503, False, True),
    ],
)
def test_the_outcome_of_a_write(app, code, accepted, failed, changed):
    app.answers(code, b"words")
    result = app.request(method="POST", body={"a": 1}, status_code=accepted)
    assert (result.get("failed", False), result["changed"]) == (failed, changed)
    assert (result["status_code"], result["content"]) == (code, "words")
    assert [seen.body for seen in app.seen] == [b'{"a":1}']


def test_accepted_codes_of_the_api_itself(space):
    absent = {"path": space.path("configmaps/a")}
    assert space.ok("request", **absent, status_code=[200, 404])["resource"]["reason"] == "NotFound"
    assert space.run("request", **absent)["resource"]["reason"] == "NotFound"
    assert not space.ok("request", **absent, method="DELETE", status_code=[200, 404])["changed"]
    assert "the server answered 200" in space.fails("request", path="/healthz", status_code=404)
    for wrong in ([], [20], ["2xx"], [True]):
        assert "status_code" in space.fails("request", path="/healthz", status_code=wrong)


def test_a_reply_about_a_secret_shows_no_value(space):
    space.add("secrets", "a", {"annotations": {"copy": KEY}}, stringData={"k": KEY})
    patch = {"method": "PATCH", "path": space.path("secrets/a")}
    only_metadata = {"Accept": f"{JSON};as=PartialObjectMetadata;g=meta.k8s.io;v=v1"}
    results = [
        space.run("request", **patch, body={"type": 1}),
        space.ok("request", **patch, body={"type": 1}, status_code=422),
        space.ok("request", **patch, body={"stringData": {"b": "1"}}, headers=only_metadata),
    ]
    assert KEY not in json.dumps(results)


def test_headers(app):
    assert not app.request(headers={"X-Api-Key": KEY, "accept": "text/csv", "User-Agent": "me", "X-N": 5}).get("failed")
    sent = app.seen[0].headers
    names = ("X-Api-Key", "Accept", "User-Agent", "X-N", "Authorization")
    assert [sent.get_all(name) for name in names] == [[KEY], ["text/csv"], ["me"], ["5"], None]


def test_an_error_does_not_echo_a_header(app):
    quoted = 'se"cret'
    app.answers(400, json.dumps([KEY, quoted]).encode(), JSON, Location=f"/login?key={KEY}")
    result = app.request(headers={"X-Api-Key": f"Bearer {KEY}", "X-Other": quoted})
    assert result["json"] == ["(hidden)", "(hidden)"]
    assert KEY not in json.dumps(result)


def test_an_error_does_not_echo_a_secret_that_was_sent_as_yaml(app):
    app.answers(400, f"cannot use {KEY}".encode())
    secret = f"apiVersion: v1\nkind: Secret\nstringData: {{k: {KEY}}}\n"
    assert KEY not in json.dumps(app.request(method="POST", content_type="application/yaml", body=secret))


def test_headers_that_are_refused(gated, gateway):
    names = (
        "Authorization aUTHORIZATION Proxy-Authorization HOST impersonate-user Impersonate_Group Impersonate-Extra-a"
    )
    names += " X-Remote-User Connection Content-Length Transfer-Encoding content-type"
    cases = [{name: KEY} for name in (*names.split(), "Authorization ", f"X-Key: {KEY}", "A\nB", "")]
    cases += [{"X-Key": value} for value in (f"{KEY}\n", f"{KEY}\rHost: a", f"{KEY}\0", [KEY], None, 1.10)]
    cases += [f"X-Key: {KEY}: a", f"X-Key={KEY}", f'X-Key: "{KEY}']
    for headers in cases:
        message = gated.fails("request", path="/healthz", headers=headers)
        assert "headers" in message
        assert "no option" not in message
        assert KEY not in message
    assert gateway.seen == []


def test_a_trailing_slash_is_kept(app):
    for method, path in [
        ("GET", ""),
        ("GET", "/a/"),
        ("POST", "/"),
        ("PUT", "/a/"),
        ("PUT", "/a"),
        ("DELETE", "/a/1%2F"),
    ]:
        assert not app.request(path, method=method).get("failed")
    assert [seen.path for seen in app.seen] == ["/", "/a/", "/", "/a/", "/a", "/a/1/"]


def test_a_stray_percent_sign_is_encoded_alone(app):
    for path in ("/a b/é/100%", "/a%20b/%C3%A9/100%25"):
        app.request(path)
    assert [seen.path for seen in app.seen] == ["/a%20b/%C3%A9/100%25"] * 2


def test_a_blank_never_widens_a_write(app):
    for method, path in [("DELETE", "/items/"), ("DELETE", "/items/%2F"), ("POST", "/items//a"), ("PUT", "/items/ ")]:
        assert "whole collection" in app.request(path, method=method)["msg"]
    assert "query is blank" in app.request("/items", method="DELETE", query={})["msg"]
    assert app.request(method="POST", check=True)["skipped"]
    assert app.seen == []
    app.space.add("configmaps", "proxy")
    for where in ("configmaps/", "configmaps%2F", "configmaps/proxy/", "services//proxy/a"):
        assert "whole collection" in app.space.fails("request", method="DELETE", path=app.space.path(where))
    assert app.space.names("configmaps") == ["proxy"]


def test_a_redirect_is_not_followed(app, gateway):
    app.answers(302, Location=f"{gateway.url}/healthz")
    result = app.request()
    assert "never followed" in result["msg"]
    assert result["location"] == app.request(status_code=302)["location"] == f"{gateway.url}/healthz"
    assert (len(app.seen), gateway.seen) == (2, [])


@pytest.mark.parametrize(
    ("content_type", "body", "sent"),
    [
        ("application/x-ndjson", '{"index": {}}\n{"a": 1}\n', '{"index": {}}\n{"a": 1}\n'),
        ("application/x-ndjson", '{"a": 1}\n', '{"a": 1}\n'),
        ("application/yaml", YAML, YAML),
        ("application/yaml", {"a": 1}, '{"a":1}'),
        ("application/json; charset=utf-8", "a: 1", '{"a":1}'),
        ("application/vnd.api+json", "a: 1", '{"a":1}'),
        ("text/json", {"a": 1}, '{"a":1}'),
        (FORM, {"a": "b&c é", "d": [1, True]}, "a=b%26c%20%C3%A9&d=1&d=true"),
        (FORM, "a=b+c", "a=b+c"),
    ],
)
def test_each_sort_of_body(app, content_type, body, sent):
    assert not app.request(method="POST", content_type=content_type, body=body).get("failed")
    assert [(seen.headers["Content-Type"], seen.body.decode()) for seen in app.seen] == [(content_type, sent)]


def test_a_yaml_file_arrives_as_it_is(app, tmp_path):
    (tmp_path / "rules.yml").write_text(YAML)
    app.request(method="POST", content_type="application/yaml", body=str(tmp_path / "rules.yml"))
    assert [seen.body.decode() for seen in app.seen] == [YAML]


def test_yaml_for_the_api_itself_may_be_a_file_or_text(space, tmp_path):
    (tmp_path / "a.yml").write_text("metadata: {name: a}")
    for body in (str(tmp_path / "a.yml"), "metadata: {name: b}"):
        space.ok("request", method="POST", path=space.path("configmaps"), content_type="application/yaml", body=body)
    assert space.names("configmaps") == ["a", "b"]


def test_a_body_that_does_not_fit_its_type_is_refused(app):
    for content_type, body, cause in [
        ("text/plain", {"a": 1}, "body must be text for the content type text/plain"),
        ("application/x-ndjson", [{"a": 1}], "body must be text"),
        (FORM, ["a"], "body must be text"),
        (FORM, {"a": {"b": 1}}, "body.a must be a string"),
        (FORM, {"a": MASK}, "placeholder"),
        ("application/yaml", f"a: {MASK}", "placeholder"),
    ]:
        assert cause in app.request(method="POST", content_type=content_type, body=body).get("msg", "")
    assert app.seen == []


def test_each_sort_of_reply(app):
    foreign = {"kind": "TodoList", "items": [{"a": 1}], "metadata": {"managedFields": 1}}
    binary = bytes(range(256))
    for content_type, body, expected in [
        (JSON, b'[1, {"a": 2}]', {"json": [1, {"a": 2}], "content": '[1, {"a": 2}]'}),
        (JSON, json.dumps(foreign).encode(), {"json": foreign, "resource": foreign}),
        (JSON, b'{"a": 1}\n{"a": 2}\n', {"content": '{"a": 1}\n{"a": 2}\n'}),
        (JSON, b"", {"content": ""}),
        ("image/png", binary, {"content_base64": base64.b64encode(binary).decode()}),
        ("text/plain", b"caf\xe9", {"content": "caf\ufffd", "content_base64": "Y2Fm6Q=="}),
    ]:
        app.answers(200, body, content_type)
        assert app.request("/secrets", method="POST") == {"changed": True, "status_code": 200, **expected}


def test_json_with_half_a_surrogate_pair(app, either_way):
    app.answers(200, rb'{"cut": "\ud800"}', JSON)
    assert either_way(app.space).play([task("request", {"path": f"{app.root}/"})]).changes == [False]


def test_the_manuals_example(app, either_way):
    example = re.search(r"^```yml\n(.*?)^```", (ROOT / "docs/modules.md").read_text(), re.MULTILINE | re.DOTALL)[1]
    tasks = yaml.safe_load(re.sub(r"/api/v1/\S+/proxy", app.root, example))
    tasks.append(
        task("request", {"path": f"{app.root}/", "headers": {"X-Api-Key": "{{ api_key }}"}}, ignore_errors=True)
    )
    app.answers(409, b'{"error": "{{ 6 * 7 }}"}', JSON)
    ansible = either_way(app.space)
    ansible.variables["api_key"] = KEY
    done = ansible.play([*tasks, {"ansible.builtin.debug": {"var": "reindex.json.error"}}])
    assert done.code == 0, done.output
    assert [result["status_code"] for result in done.results[:2]] == [409, 409]
    assert "{{ 6 * 7 }}" in json.dumps(done.results[2])
    assert KEY not in done.output
    assert (app.seen[0].path, app.seen[0].headers["X-Api-Key"]) == ("/api/reindex/", KEY)
