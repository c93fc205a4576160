"""config_map and secret, with kubectl as the judge of how sources are read."""

import base64
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.ansible import task
from tests.support.gateway import after_effect, reset
from tests.support.markers import CHANGED, GIVEN, assert_clean, b64

ENV_FILE = (
    '\ufeffFIRST=1\r\n# a comment\n\n  SPACED= a b \nQUOTED="x" # y\nEQUALS=a=b\nEMPTY=\nFROM_OUTSIDE\nLAST=no newline'
)
PLURALS = {"config_map": "configmaps", "secret": "secrets"}
either_kind = pytest.mark.parametrize("module", PLURALS)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "conf/below").mkdir(parents=True)
    files = {
        "conf/a.txt": b"\xef\xbb\xbfwith a mark\r\n",
        "conf/.hidden": b"",
        "conf/logo.bin": b"\xff\x00",
        "conf/below/b": b"b",
    }
    for name, content in {**files, "one.ini": "gr\xfc\xdfe".encode(), "app.env": ENV_FILE.encode()}.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "conf/link").symlink_to(tmp_path / "one.ini")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FROM_OUTSIDE", "outside")
    return tmp_path


def same_as_kubectl(space, module, command, **arguments):
    done = space.cluster.kubectl("-n", space.name, "create", *command)
    assert not done.returncode, done.stderr
    assert space.changes(module, name="ours", **arguments) == [True, False]
    ours, theirs = (space.get(f"{PLURALS[module]}/{name}") for name in ("ours", "theirs"))
    assert {**ours, "metadata": None} == {**theirs, "metadata": None}
    assert not space.ok(module, name="theirs", **arguments)["changed"]


@either_kind
@pytest.mark.parametrize(
    ("flags", "arguments"),
    [
        (
            ["--from-file=conf", "--from-file=one.ini", "--from-file=renamed=one.ini", "--from-literal=k=v"],
            {"files": ["conf", "one.ini", "renamed=one.ini"], "data": {"k": "v"}},
        ),
        (["--from-env-file=app.env"], {"env_file": "app.env"}),
    ],
)
def test_sources(space, folder, module, flags, arguments):
    same_as_kubectl(
        space,
        module,
        [*(["secret", "generic"] if module == "secret" else ["configmap"]), "theirs", *flags],
        **arguments,
    )


def test_an_env_file_with_old_line_ends(space, folder):
    (folder / "app.env").write_bytes(b"A=1\rB=2\r")
    assert space.ok("config_map", name="a", env_file="app.env")["resource"]["data"] == {"A": "1", "B": "2"}


def test_tls(space):
    pair, other = (space.cluster.authority.issue(name) for name in ("shop", "other"))
    command = ["secret", "tls", "theirs", f"--cert={pair.certificate}", f"--key={pair.key}"]
    same_as_kubectl(space, "secret", command, tls={"certificate": str(pair.certificate), "key": pair.key.read_text()})
    assert "must match" in space.fails("secret", name="a", tls={"cert": str(pair.certificate), "key": str(other.key)})


def test_registry(space):
    login = {"server": "registry.example.com", "username": "robot", "password": "a<b&\xfc"}
    command = ["secret", "docker-registry", "theirs", *(f"--docker-{name}={value}" for name, value in login.items())]
    same_as_kubectl(space, "secret", command, registry=login)


@either_kind
def test_only_its_own_keys_are_removed(space, module):
    path, encoded = f"{PLURALS[module]}/a", b64 if module == "secret" else str
    space.add(
        f"{PLURALS[module]}?fieldManager=kubectl-create",
        "a",
        {"labels": {"theirs": "1"}},
        data={"theirs": encoded("1"), "shared": encoded("1")},
    )
    first = space.ok(module, name="a", data={"shared": "1", "old": "1", "kept": "1"}, labels={"old": "1"})
    assert space.ok(module, name="a", labels={"new": "1"})["checksum"] == first["checksum"]
    assert space.ok(module, name="a", data={"kept": "1"}, check=True)["changed"]
    assert set(space.get(path)["data"]) == {"theirs", "shared", "old", "kept"}
    assert space.changes(module, name="a", data={"kept": "1"}) == [True, False]
    assert (set(space.get(path)["data"]), space.get(path)["metadata"]["labels"]) == (
        {"theirs", "kept"},
        {"theirs": "1"},
    )
    assert space.ok(module, name="a", data={"kept": "1"})["checksum"] != first["checksum"]


@either_kind
@pytest.mark.parametrize(
    "blank", [{"data": ""}, {"data": None}, {"files": "empty"}, {"env_file": "empty.env"}], ids=str
)
def test_a_blank_removes_nothing(space, folder, module, blank):
    (folder / "empty").mkdir()
    (folder / "empty.env").touch()
    space.ok(module, name="a", data={"k": "v"})
    assert "would remove k" in space.fails(module, name="a", **blank)
    assert space.changes(module, name="a", data={}) == [True, False]


@pytest.mark.parametrize("dropping", ["one", "two"])
def test_a_key_that_another_task_also_sets_stays(space, dropping):
    for manager in ("one", "two"):
        space.ok("config_map", name="a", data={"shared": "1"}, field_manager=manager)
    space.ok("config_map", name="a", data={"own": "1"}, field_manager=dropping)
    assert space.get("configmaps/a")["data"] == {"shared": "1", "own": "1"}


def test_a_key_can_turn_binary(space, folder):
    space.add("configmaps", "a", data={"k": "text"})
    space.ok("config_map", name="a", files="k=conf/logo.bin")
    assert (space.get("configmaps/a").get("data"), space.get("configmaps/a")["binaryData"]) == (None, {"k": "/wA="})


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"files": "k=conf"}, "is a folder"),
        ({"files": ["one.ini", "one.ini"]}, "comes from both"),
        ({"files": ["k="]}, "blank"),
        ({"files": "missing.txt"}, "no such file"),
        ({"data": {"k": 1.10}}, "must be a string"),
        ({"data": f"{{k:{GIVEN}}}"}, "not valid"),
        ({"data": {"k": GIVEN}, "generate": ["k"]}, "comes from both"),
        ({"env_file": "bad.env"}, "line 2 is not"),
        ({"registry": {"server": "a", "username": "b", "password": ""}}, "password"),
        ({"tls": {"certificate": GIVEN, "key": GIVEN}}, "no such file"),
    ],
    ids=str,
)
def test_bad_input(space, folder, arguments, words):
    (folder / "bad.env").write_text(f"A=1\nexport B={GIVEN}\n")
    message = space.fails("secret", name="a", **arguments)
    assert (words in message, GIVEN in message, space.names("secrets")) == (True, False, [])


@pytest.mark.parametrize("exists", [False, True])
def test_racers_agree_on_a_generated_value(space, exists):
    if exists:
        space.add("secrets", "a")
    with ThreadPoolExecutor(12) as pool:
        results = list(pool.map(lambda _: space.ok("secret", name="a", generate=["password", "salt"]), range(12)))
    assert (sum(each["changed"] for each in results), len({each["checksum"] for each in results})) == (1, 1)
    stored = space.get("secrets/a")["data"]
    assert all(re.fullmatch(rb"[A-Za-z0-9]{32}", base64.b64decode(value)) for value in stored.values())
    space.ok("secret", name="a", generate=["password", "salt"], data={"user": "shop"})
    assert (space.get("secrets/a")["data"], len(set(stored.values()))) == ({**stored, "user": b64("shop")}, 2)


def test_a_secrets_checksum_needs_more_than_the_output_has(space):
    one, other = (space.ok("secret", name=name, data={"password": "weak"}, diff=True) for name in "ab")
    assert one["checksum"] != other["checksum"]
    assert space.get("secrets/a")["metadata"]["uid"] not in json.dumps(one)


def test_vault_and_no_value_in_any_output(space, either_way, tmp_path):
    ansible = either_way(space)
    (tmp_path / "files/conf").mkdir(parents=True)
    for name, text in (("password", "open sesame"), ("files/conf/token", GIVEN), ("files/app.env", f"KEY={CHANGED}")):
        (tmp_path / name).write_text(text)
    ansible.environment["ANSIBLE_VAULT_PASSWORD_FILE"] = str(tmp_path / "password")
    assert ansible.run("ansible-vault", "encrypt", "files/conf/token", "files/app.env").code == 0
    arguments = {
        "namespace": space.name,
        "name": "a",
        "files": ["conf", "copy=conf/token"],
        "env_file": "app.env",
        "generate": "random",
    }
    run = ansible.play(
        [task("secret", arguments, register="it"), {"ansible.builtin.debug": {"var": "it"}}], "-vvv", "--diff"
    )
    stored = {key: base64.b64decode(value).decode() for key, value in space.get("secrets/a")["data"].items()}
    assert (run.changes[0], {**stored, "random": ""}) == (
        True,
        {"token": GIVEN, "copy": GIVEN, "KEY": CHANGED, "random": ""},
    )
    assert_clean(run.output, *stored.values())


def values(space):
    return space.get("secrets/a").get("data", {})


@pytest.mark.parametrize("later", [{"generate": []}, {"generate": ["other"]}, {"data": {"user": "shop"}}], ids=str)
@pytest.mark.parametrize("start", ["generated", "adopted"])
def test_a_generated_key_stays_when_it_is_left_out(space, start, later):
    if start == "adopted":
        space.ok("secret", name="a", data={"password": "chosen by a person"})
    space.ok("secret", name="a", generate=["password"])
    password = values(space)["password"]
    assert space.changes("secret", name="a", **later)[1] is False
    assert values(space)["password"] == password


def test_a_given_value_that_looks_generated_goes_when_it_is_left_out(space):
    assert space.changes("secret", name="a", data={"key": "k" * 32}, generate=["password"]) == [True, False]
    space.ok("secret", name="a", data={"user": "shop"})
    assert set(values(space)) == {"password", "user"}


def test_regenerate_and_remove(space, gateway):
    space.ok("secret", name="a", generate=["password", "salt"], data={"user": "shop"})
    before = values(space)
    gateway.inject("PATCH", after_effect(reset))
    result = space.ok("secret", name="a", regenerate=["password"], kube_api=gateway.url)
    sent = {json.loads(seen.body)["data"]["password"] for seen in gateway.seen if seen.method == "PATCH"}
    assert (result["changed"], sent, values(space)["salt"]) == (True, {values(space)["password"]}, before["salt"])
    assert values(space)["password"] != before["password"]
    assert space.changes("secret", name="a", remove=["salt"]) == [True, False]
    assert list(values(space)) == ["password", "user"]
    assert "both" in space.fails("secret", name="a", generate=["password"], remove=["password"])


def test_a_loop_keeps_its_passwords_and_keys(space, anywhere):
    here = {"namespace": space.name, "name": "a"}
    tasks = [
        task("secret", {**here, "generate": ["{{ item }}"]}, loop=["one", "two"]),
        task("config_map", {**here, "data": "{{ {item: 'x'} }}"}, loop=["one", "two"]),
    ]
    assert anywhere(space).play(tasks).changes == [True, True]
    before = values(space)
    assert anywhere(space).play(tasks).changes == [False, False]
    assert (values(space), list(before), list(space.get("configmaps/a")["data"])) == (before, *[["one", "two"]] * 2)


@either_kind
def test_no_task_or_host_removes_a_key_that_the_run_has_set(space, anywhere, module):
    space.ok(module, name="a", data={"dropped": "x"})
    here = {"namespace": space.name, "name": "a"}
    tasks = [
        task(module, {**here, "data": "{{ {inventory_hostname: 'x'} }}", "labels": {"first": "x"}}),
        task(module, {**here, "data": {"last": "x"}}, run_once=True),
    ]
    assert anywhere(space).play(tasks, "-i", "h1,h2,h3,", hosts="all").changes == [True] * 4
    stored = space.get(f"{PLURALS[module]}/a")
    assert (list(stored["data"]), list(stored["metadata"]["labels"])) == (
        ["dropped", "h1", "h2", "h3", "last"],
        ["first"],
    )
