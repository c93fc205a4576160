"""A command's output as a file. The stand-in node runs commands on this machine."""

import io
import json
import os
import random
import subprocess
import sys

import pytest

from tests.support.ansible import task
from tests.support.space import eventually
from tools import ROOT

DUMP = random.Random(1).randbytes(100_000)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").write_bytes(DUMP)
    return str(tmp_path / "source")


@pytest.fixture
def dest(tmp_path):
    """Yesterday's dump, alone in its folder."""
    (tmp_path / "dumps").mkdir()
    (tmp_path / "dumps/db").write_bytes(b"old")
    (tmp_path / "dumps/db").chmod(0o644)
    return tmp_path / "dumps/db"


def is_untouched(dest):
    return list(dest.parent.iterdir()) == [dest] and dest.read_bytes() == b"old"


def test_the_file_is_exact_and_private(pod, source, dest):
    result = pod.ok(
        "pod_exec", name="a", command=["sh", "-c", f"cat {source} -; echo note >&2"], stdin="!", dest=str(dest)
    )
    assert (dest.read_bytes(), dest.stat().st_mode & 0o777, list(dest.parent.iterdir())) == (DUMP + b"!", 0o600, [dest])
    assert [result.get(key) for key in ("changed", "rc", "stderr_lines", "dest", "size", "stdout", "warnings")] == [
        *(True, 0, ["note"], str(dest), len(DUMP) + 1, None, None)
    ]


def test_no_shell_reads_the_arguments(pod, dest):
    arguments = ["a b", "$HOME; *", "", "é,'\"\n", ")"]
    pod.ok("pod_exec", name="a", command=["printf", "[%s]", *arguments], dest=str(dest))
    assert dest.read_text() == "".join(f"[{each}]" for each in arguments)
    assert pod.run("pod_exec", name="a", command=["exit", "0"], dest=str(dest))["rc"] == 127
    assert (pod.ok("pod_exec", name="a", command=["cat"], dest=str(dest))["size"], dest.read_bytes()) == (0, b"")


def test_a_failed_command_leaves_nothing(pod, source, dest):
    for path in (dest, dest.with_name("new")):
        result = pod.run(
            "pod_exec", name="a", command=["sh", "-c", f"cat {source}; echo why >&2; exit 3"], dest=str(path)
        )
        assert [result.get(key) for key in ("failed", "rc", "stderr", "dest")] == [True, 3, "why\n", None]
        assert f"{path} was not written" in result["msg"]
    assert is_untouched(dest)


@pytest.mark.parametrize("after_bytes", [0, len(DUMP) // 2, len(DUMP), len(DUMP) + 34])
def test_a_dump_that_is_cut_off_does_not_appear(pod, node, source, dest, after_bytes):
    node.drops.append(after_bytes)
    assert "connection" in pod.fails("pod_exec", name="a", command=["cat", source], dest=str(dest))
    assert is_untouched(dest)


def test_late_output_of_a_background_process_is_saved(pod, dest):
    pod.ok("pod_exec", name="a", command=["sh", "-c", "echo a; (sleep 0.2; echo b) &"], dest=str(dest))
    assert dest.read_text() == "a\nb\n"


def test_a_container_without_a_shell(pod, node, dest, monkeypatch):
    monkeypatch.setitem(node.environment, "PATH", str(dest.parent))
    assert "Could not run sh in" in pod.fails("pod_exec", name="a", command=["/bin/true"], dest=str(dest))
    assert is_untouched(dest)


def test_a_bad_destination_fails_before_the_command_runs(pod, dest, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path, cause in {
        " ": "dest is blank",
        dest.parent: "must name a regular file",
        f"{tmp_path}/new/": "must name a regular file",
        tmp_path / "pipe": "must name a regular file",
        tmp_path / "missing/db": "No such file",
        dest / "db": "Not a directory",
        dest.with_name("x" * 300): "too long",
    }.items():
        assert cause in pod.fails("pod_exec", name="a", command=["touch", f"{tmp_path}/ran"], dest=str(path))
    assert (is_untouched(dest), (tmp_path / "ran").exists()) == (True, False)


def test_a_link_is_followed(pod, dest, tmp_path):
    (tmp_path / "latest").symlink_to(dest)
    pod.ok("pod_exec", name="a", command=["echo", "new"], dest=f"{tmp_path}/latest")
    assert (dest.read_text(), (tmp_path / "latest").is_symlink()) == ("new\n", True)


def test_check_mode_writes_nothing(pod, dest):
    # An earlier task may be the one that makes the folder.
    for path in (dest, dest.parent / "planned/db"):
        assert pod.ok("pod_exec", name="a", command=["echo"], dest=str(path), check=True)["skipped"]
    assert is_untouched(dest)


def in_another_process(pod, *, first="", **arguments):
    """Starts a process that runs the statement `first` and the task, and prints the result and its traced memory."""
    arguments = {**pod.connection, "namespace": pod.name, "name": "a", **arguments}
    program = f"""
import json, resource, tracemalloc
from tests.support.space import operation, run
operation("pod_exec")
{first}
print(json.dumps([run("pod_exec", **{arguments!r}), tracemalloc.get_traced_memory()[1]]))
"""
    return subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, cwd=ROOT)


def test_memory_does_not_grow_with_the_output(pod, dest):
    arguments = {"command": ["head", "-c", "20000000", "/dev/zero"], "dest": str(dest)}
    # Reading the CA's file reserves 64 MB, which is never touched but would be the peak.
    del pod.connection["ca_file"]
    with in_another_process(pod, first="tracemalloc.start()", validate_certs=False, **arguments) as process:
        _, peak = json.load(process.stdout)
    assert dest.stat().st_size == 20_000_000
    assert 0 < peak < 8_000_000


def test_a_full_disk_is_not_blamed_on_the_connection(pod, source, dest):
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    with in_another_process(pod, first=limit, command=["cat", source], dest=str(dest)) as process:
        result, _ = json.load(process.stdout)
    assert ("File too large" in result["msg"], result["changed"], is_untouched(dest)) == (True, True, True)


def test_a_killed_task_leaves_nothing(pod, dest):
    # The output must exceed the write buffer, or the temporary file stays empty.
    script = f"head -c {4 * io.DEFAULT_BUFFER_SIZE} /dev/zero; sleep 3"
    with in_another_process(pod, command=["sh", "-c", script], dest=str(dest)) as process:
        eventually(lambda: any(path.stat().st_size for path in dest.parent.glob("*/*")))
        process.kill()
    eventually(lambda: is_untouched(dest), 10)


def test_output_that_is_not_text_draws_a_warning(pod, source):
    for module, where, command in (
        ("pod_exec", {"name": "a"}, str.split),
        ("k8s_exec", {"namespace": pod.name, "pod": "a"}, str),
    ):
        (warning,) = pod.ok(module, **where, command=command(f"cat {source}"))["warnings"]
        assert "the option dest of kube.api.pod_exec" in warning
        assert "warnings" not in pod.ok(module, **where, command=command("echo é\ufffd"))


def test_through_ansible(pod, either_way, source, tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files/db").write_text("a bystander")
    arguments = {"namespace": pod.name, "name": "a", "command": ["cat", source], "dest": "db"}
    assert either_way(pod).play([task("pod_exec", arguments)]).changes == [True]
    assert ((tmp_path / "db").read_bytes(), (tmp_path / "files/db").read_text()) == (DUMP, "a bystander")
