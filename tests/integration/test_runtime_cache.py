"""The runtime's cache, on a managed host and on the controller."""

import os
import stat
import time

import pytest

from tests.support.ansible import task
from tests.support.markers import GIVEN, holds

MAX_UPLOAD_BYTES = 20_000
VERSION_TASK = task("get_code_version")


def run_shell(script):
    return {"ansible.builtin.raw": script, "changed_when": False}


def list_upload_sizes(bastion):
    """Returns the size of each payload that the host has received."""
    return [len(payload) for payload in bytes(bastion.received).split(b"#!")[1:]]


def test_the_runtime_is_uploaded_once_and_repairs_itself(space, remote, bastion):
    del bastion.environment["XDG_CACHE_HOME"]
    root = bastion.folder / ".cache/kube.api"
    for name, age in (("expired", 8 * 24 * 3600), ("recent", 3600)):
        (root / name).mkdir(parents=True)
        os.utime(root / name, (time.time() - age,) * 2)
    write = task("secret", {"namespace": space.name, "name": "a", "data": {"password": GIVEN}})
    version = f"cd {root}/????????????????????????????????"
    damages = [
        # The bytecode is deleted, truncated or overwritten. That needs no upload.
        f"{version}; rm _remote.*; truncate -s 100 _context.*; "
        "printf xx | dd of=$(ls _memory.*) bs=1 seek=900 conv=notrunc",
        f"{version}; truncate -s 1000 sources.*",
        f"{version}; chmod -R go+w .",
    ]
    run = remote.play([write, write, *(entry for script in damages for entry in (run_shell(script), write)), write])
    assert run.changes == [True] + [False] * 8
    is_large = [size > MAX_UPLOAD_BYTES for size in list_upload_sizes(bastion)]
    assert is_large == [False, True, False, False, False, True, False, True, False]
    (directory,) = set(root.iterdir()) - {root / "recent"}
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (root, directory, *directory.iterdir())} == {0}
    assert not any(
        holds(path.read_bytes(), secret) for path in directory.iterdir() for secret in (GIVEN, space.cluster.token)
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a file away.")
def test_another_users_files_are_not_used(remote, bastion):
    del bastion.environment["XDG_CACHE_HOME"]
    scripts = ["chown -R 65534 .cache/kube.api/*", "chown -R 65534 .cache/kube.api"]
    remote.play(
        [VERSION_TASK, *(entry for script in scripts for entry in (run_shell(script), VERSION_TASK)), VERSION_TASK]
    )
    assert [size > MAX_UPLOAD_BYTES for size in list_upload_sizes(bastion)] == [False, True] * 3 + [False]


def test_a_host_without_a_writable_directory_gets_the_runtime_with_each_task(remote, bastion):
    (bastion.folder / "file").touch()
    bastion.environment.update(dict.fromkeys(("XDG_CACHE_HOME", "TMPDIR"), str(bastion.folder / "file")))
    assert remote.play([VERSION_TASK] * 2).changes == [False] * 2
    assert [size > MAX_UPLOAD_BYTES for size in list_upload_sizes(bastion)] == [False, True, True]


def test_concurrent_tasks_install_the_runtime(remote, bastion):
    del bastion.environment["XDG_CACHE_HOME"]
    assert remote.play([VERSION_TASK], "-i", "a,b,c,d,", hosts="all").changes == [False] * 4
    assert len(list((bastion.folder / ".cache/kube.api").iterdir())) == 1


def test_the_controllers_cache_repairs_itself(space, ansible, tmp_path):
    runner = ansible(space)
    runner.environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    assert runner.play([VERSION_TASK]).changes == [False]
    deleted, *damaged = sorted(path for path in (tmp_path / "cache").rglob("_[ce]*.*") if path.is_file())
    deleted.unlink()
    for path in damaged:
        path.write_bytes(path.read_bytes()[:-20])
    assert (runner.play([VERSION_TASK]).changes, deleted.exists()) == ([False], True)
