"""Commands and copies on a node that drops connections, and in containers that are slow or have few rights."""

import itertools
import os
import random
import socket
import subprocess

import pytest
import websocket

from ansible_collections.kube.api.plugins.module_utils._http import channels
from tests.support.gateway import answer, reset
from tests.support.space import eventually

either_module = pytest.mark.parametrize("module", ["pod_copy", "k8s_cp"])
NAMES = ["a", "b", "c"]
# With its header, a file fills a whole number of tar's blocks. An archive that is cut between two files looks sound.
SIZE, HEADER = 200 * 512, 512


def copy(pod, module, direction, src, dest):
    if module == "pod_copy":
        return pod.run(module, name="a", direction=direction, src=str(src), dest=str(dest))
    local, remote = (src, dest) if direction == "to_pod" else (dest, src)
    return pod.run(module, namespace=pod.name, pod="a", state=direction, local_path=str(local), remote_path=str(remote))


def fill(folder, seed):
    folder.mkdir()
    for name in NAMES:
        (folder / name).write_bytes(random.Random(f"{seed}{name}").randbytes(SIZE))
    return contents(folder)


def contents(folder):
    """Only the files: after a drop, the pod may still be removing the folder that it unpacks in."""
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@either_module
@pytest.mark.parametrize("direction", ["to_pod", "from_pod"])
@pytest.mark.parametrize("what", ["a", ""], ids=["file", "folder"])
def test_a_copy_is_whole_or_it_fails_whichever_command_is_cut_off(pod, node, tmp_path, module, direction, what):
    src = tmp_path / "src"
    new, failures = fill(src, "new"), 0
    for after_bytes in (0, SIZE // 2, HEADER + (HEADER + SIZE)):
        for spared in itertools.count():
            dest = tmp_path / f"dest-{after_bytes}-{spared}"
            old = fill(dest, "old")
            node.drops[:] = [*[None] * spared, after_bytes]
            result = copy(pod, module, direction, f"{src}/{what}", dest)
            if result.get("failed"):
                failures += 1
                assert "connection" in result["msg"]
                assert contents(dest) == old
            else:
                assert contents(dest) == ({**old, what: new[what]} if what else new)
                assert after_bytes or node.drops, "a command that never ran was taken at its word"
            if node.drops:
                break
    assert failures >= 3
    eventually(lambda: not list(tmp_path.glob("*/.kube-api-*")), 10)


def test_a_working_folder_that_was_not_heard_is_not_taken_for_the_root(pod, node, tmp_path):
    (tmp_path / "file").write_text("a")
    node.drops.append(0)
    result = copy(pod, "k8s_cp", "from_pod", str(tmp_path / "file").lstrip("/"), tmp_path / "fetched")
    assert ("connection" in result.get("msg", ""), (tmp_path / "fetched").exists()) == (True, False)


@either_module
@pytest.mark.skipif(os.geteuid() != 0, reason="the container's user must be root")
@pytest.mark.parametrize("lost", ["chown", "fowner"])
def test_a_root_with_fewer_capabilities(pod, node, tmp_path, monkeypatch, module, lost):
    confined = f"setpriv --regid 4321 --clear-groups --bounding-set -{lost} --inh-caps -{lost} /bin/sh"
    if subprocess.run(f"{confined} -c true", shell=True, check=False).returncode:
        pytest.skip("capabilities cannot be dropped here")
    src, dest, programs = tmp_path / "src", tmp_path / "dest", tmp_path / "bin"
    programs.mkdir()
    (programs / "sh").write_text(f'#!/bin/sh\nexec {confined} "$@"\n')
    (programs / "sh").chmod(0o700)
    monkeypatch.setitem(node.environment, "PATH", f"{programs}:{os.defpath}")
    fill(src, "new")
    (src / "link").symlink_to("a")
    for path in (src, *src.iterdir()):
        os.lchown(path, 1234, 5678)

    result = copy(pod, module, "to_pod", src, dest)

    assert (result.get("msg"), contents(dest) == contents(src)) == (None, True)
    owner = (1234, 5678) if module == "k8s_cp" and lost != "chown" else (0, 4321)
    assert {(path.lstat().st_uid, path.lstat().st_gid) for path in (dest, *dest.iterdir())} == {owner}


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(channels, "PING_SECONDS", 0.05)
    monkeypatch.setattr(channels, "SILENCE_SECONDS", 0.5)


@pytest.mark.parametrize("send_buffer", [None, 4096], ids=["usual", "smaller than a frame"])
def test_a_command_may_leave_its_input_unread_for_long(pod, impatient, monkeypatch, send_buffer):
    def connect(*arguments, usual=channels._connect, **keywords):
        connection = usual(*arguments, **keywords)
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, send_buffer)
        return connection

    if send_buffer:
        monkeypatch.setattr(channels, "_connect", connect)
    script = "sleep 1.5; head -c 20000000 /dev/zero; wc -c >&2"
    result = pod.ok("pod_exec", name="a", command=["sh", "-c", script], stdin="x" * 20_000_000)
    assert (len(result["stdout"]), int(result["stderr"])) == (20_000_000, 20_000_000)


@pytest.mark.parametrize("stdin", [None, "read at once"])
def test_a_server_that_falls_silent_is_given_up(pod, impatient, monkeypatch, stdin):
    ping, numbers = websocket.WebSocket.ping, itertools.count()
    monkeypatch.setattr(websocket.WebSocket, "ping", lambda connection: next(numbers) or ping(connection))
    assert "TimeoutError" in pod.fails("pod_exec", name="a", command=["sh", "-c", "cat; sleep 5"], stdin=stdin)


@pytest.mark.parametrize("stdin", [None, "text"])
@pytest.mark.parametrize("code", [301, 302, 307])
def test_a_redirect_is_named_and_not_followed(gated, gateway, code, stdin):
    gateway.inject("GET", answer(code, Location=f"{gateway.url}/login"), path="/exec")
    message = gated.fails("pod_exec", name="a", container="main", command=["true"], stdin=stdin)
    assert ("answered with a redirect" in message, "1.30" in message, len(gateway.seen)) == (True, False, 1)


def test_a_command_without_input_is_not_told_to_upgrade(gated, gateway):
    gateway.inject("GET", reset, path="/exec")
    message = gated.fails("pod_exec", name="a", container="main", command=["true"])
    assert ("no WebSocket was opened" in message, "1.30" in message) == (True, False)
