"""Logs, exec and copy. The stand-in node runs commands on this machine, so a pod's paths are in tmp_path."""

import io
import os
import random
import subprocess
import tarfile

import pytest
import websocket

from ansible_collections.kube.api.plugins.module_utils._http import channels
from ansible_collections.kube.api.plugins.module_utils._http.calls import Reply
from tests.support.ansible import task
from tests.support.gateway import Gateway
from tests.support.objects import pod_spec
from tests.support.space import eventually

LOG = "read_core_v1_namespaced_pod_log"


@pytest.fixture
def pod(live, node):
    containers = [{"name": name, "image": "x"} for name in ("sidecar", "main")]
    annotations = {"kubectl.kubernetes.io/default-container": "main"}
    live.add("pods", "a", {"annotations": annotations}, spec=pod_spec(nodeName=node.name, containers=containers))
    node.logs[live.name, "a", "main"] = b"one\x0c\r\n\xff two\n"
    node.logs[live.name, "a", "sidecar"] = b"side"
    return live


def test_kubectl_works_against_the_stand_in(pod):
    kubectl = pod.cluster.kubectl
    assert kubectl("-n", pod.name, "logs", "a", "-c", "sidecar").stdout == "side"
    done = kubectl("-n", pod.name, "exec", "-i", "a", "--", "sh", "-c", "cat; exit 7", stdin="abc")
    assert (done.stdout, done.returncode) == ("abc", 7)


def test_logs(pod):
    result = pod.ok(LOG, name="a")
    assert (result["content"], result["lines"]) == ("one\x0c\r\n\ufffd two\n", ["one\x0c", "\ufffd two"])
    assert pod.ok(LOG, name="a", container="sidecar")["lines"] == ["side"]
    assert "not valid for pod" in pod.fails(LOG, name="a", container="other")


def test_follow_ends(pod):
    result = pod.ok(LOG, name="a", follow=True, request_timeout=1)
    assert (len(result["lines"]), "Stopped following" in result["warnings"][0]) == (2, True)


def test_stdin_output_and_exit_code_every_time(pod):
    for _ in range(30):
        result = pod.run("pod_exec", name="a", command=["sh", "-c", "cat; echo $CONTAINER >&2; exit 7"], stdin="abc")
        assert [result[key] for key in ("stdout", "stderr", "rc", "changed", "failed")] == [
            "abc",
            "main\n",
            7,
            True,
            True,
        ]


def test_arguments_stay_as_they_are(pod):
    arguments = ["a b", "$HOME; *", "", "&command=x", "é,'\"\n"]
    assert pod.ok("pod_exec", name="a", command=["printf", "[%s]", *arguments])["stdout"] == "".join(
        f"[{each}]" for each in arguments
    )


def test_large_input_whether_or_not_it_is_read(pod):
    text = "0123456789" * 1_000_000
    assert pod.ok("pod_exec", name="a", command=["cat"], stdin=text)["stdout"] == text
    assert [pod.run("pod_exec", name="a", command=["false"], stdin=text).get("rc") for _ in range(10)] == [1] * 10
    assert pod.ok("pod_exec", name="a", command=["cat"])["stdout"] == ""


def test_exec_failures(pod, tmp_path):
    assert pod.ok("pod_exec", name="a", command=["touch", str(tmp_path / "ran")], check=True)["skipped"]
    assert not (tmp_path / "ran").exists()
    assert "No such file" in pod.fails("pod_exec", name="a", command="echo two words")
    assert 'pods "b" not found' in pod.fails("pod_exec", name="b", container="c", command=["true"])
    assert "401" in pod.fails("pod_exec", name="a", container="main", command=["true"], token="wrong")
    assert "pods/exec" in pod.fails("pod_exec", name="a", command=["true"], **pod.user(("get", "pods")))


def contents(root):
    return {
        str(path.relative_to(root)): (path.is_file() and path.read_bytes(), os.access(path, os.X_OK))
        for path in root.rglob("*")
    }


def copy(pod, direction, src, dest, **arguments):
    return pod.run("pod_copy", name="a", direction=direction, src=str(src), dest=str(dest), **arguments)


def test_a_folder_there_and_back(pod, tmp_path):
    here, there, back = tmp_path / "here", tmp_path / "in pod/a b", tmp_path / "back"
    (here / "a b/empty").mkdir(parents=True)
    (here / "a b/random").write_bytes(random.Random(1).randbytes(5_000_000))
    (here / "--run é.sh").touch(0o755)
    for direction, src, dest in (("to_pod", here, there), ("from_pod", there, back)):
        assert copy(pod, direction, src, dest, check=True)["changed"]
        assert not dest.exists()
        assert [copy(pod, direction, src, dest)["changed"] for _ in range(2)] == [True, False]
        assert contents(dest) == contents(here)
    (here / "--run é.sh").write_text("new")
    assert copy(pod, "to_pod", here, there)["copied"] == [str(there / "--run é.sh")]


def test_single_files(pod, tmp_path):
    (tmp_path / "file").write_bytes(b"\0\xff")
    (tmp_path / "link").symlink_to("file")
    (tmp_path / "folder").mkdir()
    for direction in ("to_pod", "from_pod"):
        for dest, landed in (
            (f"{direction}.bin", f"{direction}.bin"),
            (f"{direction}/", f"{direction}/link"),
            ("folder", "folder/link"),
        ):
            (tmp_path / landed).unlink(missing_ok=True)
            changes = [copy(pod, direction, tmp_path / "link", f"{tmp_path}/{dest}")["changed"] for _ in range(2)]
            assert (changes, (tmp_path / landed).read_bytes(), (tmp_path / landed).is_symlink()) == (
                [True, False],
                b"\0\xff",
                False,
            )
        assert "No such file" in copy(pod, direction, tmp_path / "missing", tmp_path / "x")["msg"]
    assert "one is a folder" in copy(pod, "to_pod", tmp_path / "folder", tmp_path / "file")["msg"]
    assert "must be absolute" in copy(pod, "to_pod", tmp_path / "file", "relative")["msg"]


def member(name, kind=tarfile.REGTYPE, link=""):
    info = tarfile.TarInfo(name)
    info.type, info.linkname, info.mode = kind, link, 0o6755
    return info


@pytest.mark.parametrize(
    "members",
    [
        lambda outside: [member("../outside/planted")],
        lambda outside: [member(f"{outside}/planted")],
        lambda outside: [member("way", tarfile.SYMTYPE, str(outside)), member("way/planted")],
        lambda outside: [member("existing/planted")],
        lambda outside: [member("existing/sub", tarfile.DIRTYPE)],
        lambda outside: [member("hard", tarfile.LNKTYPE, f"{outside}/kept")],
        lambda outside: [member("file-link"), member("device", tarfile.CHRTYPE)],
    ],
)
def test_nothing_is_written_outside_dest(pod, node, tmp_path, monkeypatch, members):
    outside, dest, programs = (tmp_path / name for name in ("outside", "dest", "bin"))
    for folder in (outside, dest, programs):
        folder.mkdir()
    (outside / "kept").write_text("kept")
    (dest / "existing").symlink_to(outside)
    (dest / "file-link").symlink_to(outside / "kept")
    with tarfile.open(tmp_path / "sent.tar", "w") as archive:
        for each in members(outside):
            archive.addfile(each, io.BytesIO())
    (programs / "tar").write_text(f"#!/bin/sh\ntouch {tmp_path}/asked; cat {tmp_path}/sent.tar\n")
    (programs / "tar").chmod(0o700)
    monkeypatch.setitem(node.environment, "PATH", f"{programs}:{os.defpath}")

    copy(pod, "from_pod", programs, dest)

    assert (tmp_path / "asked").exists()
    assert contents(outside) == {"kept": (b"kept", False)}
    written = [path for path in dest.rglob("*") if path.is_file() and not path.is_symlink()]
    assert all(path.read_bytes() == b"" and not path.stat().st_mode & 0o6000 for path in written)


def test_through_ansible(pod, either_way, tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files/note").write_text("hello")
    here, in_pod = {"namespace": pod.name, "name": "a"}, str(tmp_path / "pod/note")
    tasks = [
        task("pod_copy", {**here, "direction": "to_pod", "src": "note", "dest": in_pod}),
        task("pod_exec", {**here, "command": ["cat", in_pod, "-"], "stdin": "!"}),
        task("pod_copy", {**here, "direction": "from_pod", "src": in_pod, "dest": "fetched"}),
        task(LOG, here),
    ]
    run = either_way(pod).play(tasks, "--diff")
    assert run.changes == [True, True, True, False]
    assert (run.results[1]["stdout"], (tmp_path / "fetched").read_text()) == ("hello!", "hello")
    assert run.results[3]["lines"][1] == "\ufffd two"


def test_a_followed_log_whose_connection_breaks(pod):
    def break_off(handler):
        handler.begin(200, {"Transfer-Encoding": "chunked"})
        handler.wfile.write(b"4\r\none\n\r\n")
        handler.close_connection = True

    with Gateway(pod.cluster) as gateway:
        gateway.inject("GET", break_off, path="/log")
        result = pod.ok(LOG, name="a", follow=True, kube_api=gateway.url)
    assert (result["lines"], "connection broke" in result["warnings"][0]) == (["one"], True)


def test_an_interrupted_copy_leaves_the_old_file_whole(pod, tmp_path, monkeypatch):
    (there := tmp_path / "pod").mkdir()
    (there / "file").write_text("old")
    (tmp_path / "file").write_bytes(bytes(20_000_000))
    feed = channels._send_input

    def hang_up_midway(connection, stdin):
        if stdin.tell() > 10_000_000:
            raise ConnectionResetError
        return feed(connection, stdin)

    monkeypatch.setattr(channels, "_send_input", hang_up_midway)
    assert copy(pod, "to_pod", tmp_path / "file", there)["failed"]
    # The pod is still removing its half-written copy, so only the top of the folder can be read safely.
    eventually(lambda: list(there.iterdir()) == [there / "file"], 10)
    assert contents(there) == {"file": (b"old", False)}


@pytest.mark.parametrize("whole_folder", [False, True])
def test_a_file_that_grows_while_it_is_fetched(pod, tmp_path, whole_folder):
    (there := tmp_path / "pod").mkdir()
    (there / "log").write_bytes(bytes(20_000_000))
    with subprocess.Popen(["sh", "-c", "while :; do echo more >> log; sleep 0.01; done"], cwd=there) as writer:
        result = copy(pod, "from_pod", there if whole_folder else there / "log", f"{tmp_path}/here/")
        writer.kill()
    assert (result.get("msg"), (tmp_path / "here/log").stat().st_size >= 20_000_000) == (None, True)


def test_modes(pod, tmp_path):
    def mode(name):
        return (tmp_path / name).stat().st_mode & 0o777

    here, there, back = (tmp_path / name for name in ("here", "there", "back"))
    here.write_text("a")
    for wanted in (0o600, 0o666):
        here.chmod(wanted)
        assert ([copy(pod, "to_pod", here, there)["changed"] for _ in range(2)], mode("there")) == (
            [True, False],
            wanted,
        )
    back.touch(0o600)
    assert ([copy(pod, "from_pod", there, back)["changed"] for _ in range(2)], mode("back")) == ([True, False], 0o600)
    there.chmod(0o400)
    assert (copy(pod, "from_pod", there, back)["changed"], mode("back")) == (True, 0o400)


ODD_NAMES = ["back\\slash", "a\\n", "line\nbreak", "-dash", "it's $HOME *", " é ", "[a]"]


def test_any_name_works_both_ways(pod, tmp_path):
    here, there, back = (tmp_path / name for name in ("he\\re", "the\\tre", "ba\\ck"))
    (here / "sub\\n").mkdir(parents=True)
    for name in (*ODD_NAMES, os.fsdecode(b"\xff")):
        (here / "sub\\n" / name).write_bytes(os.fsencode(name))
    for direction, src, dest in (("to_pod", here, there), ("from_pod", there, back)):
        assert [copy(pod, direction, src, dest)["changed"] for _ in range(2)] == [True, False]
        assert contents(dest) == contents(here)
        for name in ODD_NAMES:
            single = tmp_path / direction / name
            assert [copy(pod, direction, src / "sub\\n" / name, single)["changed"] for _ in range(2)] == [True, False]
            assert single.read_text() == name


def test_sending_a_small_file_fetches_no_neighbours(pod, tmp_path, monkeypatch):
    for root, name, size in (("here", "small", 1), ("there", "large", 5_000_000)):
        (tmp_path / root / "sub").mkdir(parents=True)
        (tmp_path / root / "sub" / name).write_bytes(bytes(size))
    received, receive = [], websocket.WebSocket.recv_data
    monkeypatch.setattr(
        websocket.WebSocket, "recv_data", lambda *a, **k: received.append(receive(*a, **k)) or received[-1]
    )
    assert copy(pod, "to_pod", tmp_path / "here", tmp_path / "there")["copied"] == [str(tmp_path / "there/sub/small")]
    assert 0 < sum(len(data) for _, data in received) < 10_000


@pytest.mark.parametrize("code", [502, 504])
def test_a_gateways_failure_is_retried_only_where_nothing_can_have_changed(pod, tmp_path, monkeypatch, code):
    faults, ask = [], channels._handshake
    monkeypatch.setattr(
        channels,
        "_handshake",
        lambda client, call, *rest: Reply(call, faults.pop(), "", b"", False) if faults else ask(client, call, *rest),
    )
    (tmp_path / "there").write_text("a")
    faults.append(code)
    assert not copy(pod, "from_pod", tmp_path / "there", tmp_path / "back").get("failed")
    faults.append(code)
    result = pod.run("pod_exec", name="a", command=["true"], dest=f"{tmp_path}/output")
    assert (result["failed"], result["changed"], (tmp_path / "back").read_text()) == (True, True, "a")


def test_a_private_folder_is_fetched_as_private(pod, tmp_path):
    for folder in (tmp_path / "there", tmp_path / "there/inner"):
        folder.mkdir(0o700)
    copy(pod, "from_pod", tmp_path / "there", tmp_path / "back")
    assert [(tmp_path / each).stat().st_mode & 0o777 for each in ("back", "back/inner")] == [0o700, 0o700]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("direction", ["to_pod", "from_pod"])
def test_a_file_that_is_overwritten_keeps_its_owner(pod, tmp_path, direction):
    (src := tmp_path / "src").write_text("new")
    (dest := tmp_path / "dest").write_text("old")
    os.chown(dest, 1234, 5678)
    copy(pod, direction, src, dest)
    assert (dest.read_text(), dest.stat().st_uid, dest.stat().st_gid) == ("new", 1234, 5678)
