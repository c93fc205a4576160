"""Tasks in another process: on a remote host, which is OpenSSH's sshd on loopback, or under sudo."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tools import programs
from tools.benchmark.features import measure_plan_loop
from tools.benchmark.harness import ANSIBLE_BIN, CORE, OURS, Bench, Json, Measure
from tools.benchmark.relay import Relay
from tools.benchmark.tasks import LEASE, Rows, as_ours, expect_holders, stocked, task
from tools.control_plane.processes import free_port

COUNT = 8
NOBODY = 65534
SLOW_LINK = "At 10 Mbit/s and 40 ms"


@contextmanager
def sshd() -> Iterator[Json]:
    """Gives the variables that reach it. As root it would need a system user, so it then runs as nobody."""
    openssh, uid, port = programs.installed("openssh"), os.getuid() or NOBODY, free_port()
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        home = Path(name)
        subprocess.run([openssh / "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key"], check=True)
        shutil.copy(home / "key", home / "user_key")
        (home / "passwd").write_text(f"bench:x:{uid}:{uid}::{home}:/bin/sh\n")
        (home / "group").write_text(f"bench:x:{uid}:\n")
        for path in (home, home / "key"):
            os.chown(path, uid, -1)
        settings = [
            f"ListenAddress=127.0.0.1:{port}",
            f"AuthorizedKeysFile={home}/key.pub",
            "StrictModes=no",
            "PidFile=none",
        ]
        own_users = {
            "LD_PRELOAD": str(programs.installed("nss_wrapper").parent / "lib/libnss_wrapper.so"),
            "NSS_WRAPPER_PASSWD": str(home / "passwd"),
            "NSS_WRAPPER_GROUP": str(home / "group"),
        }
        command = [str(openssh / "sshd"), "-D", "-f/dev/null", f"-h{home}/key", *(f"-o{each}" for each in settings)]
        with subprocess.Popen(command, env=own_users, user=uid) as server:
            try:
                while server.poll() is None and socket.socket().connect_ex(("127.0.0.1", port)):
                    time.sleep(0.05)
                trust = f"-o UserKnownHostsFile={home}/known"
                sharing = f"-o ControlMaster=auto -o ControlPersist=5 -o ControlPath={home}/shared"
                yield {
                    "ansible_connection": "ssh",
                    "ansible_host": "127.0.0.1",
                    "ansible_port": port,
                    "ansible_user": "bench",
                    "ansible_host_key_checking": False,
                    "ansible_ssh_private_key_file": str(home / "user_key"),
                    "ansible_ssh_executable": str(openssh / "ssh"),
                    # Ansible's default has -C too.
                    "ansible_ssh_args": f"-C -F /dev/null {trust} {sharing}",
                }
            finally:
                server.terminate()


class Host:
    """A managed host whose user has an empty home directory, so that neither collection has a cache there."""

    def __init__(self, bench: Bench, collection: str, home: Path, variables: Json, keywords: Json) -> None:
        self._bench, self._collection = bench, collection
        ca_file = shutil.copyfile(bench.cluster.ca_file, home / "ca.crt")
        self.login = {"host": bench.cluster.url, "api_key": bench.cluster.token, "ca_cert": str(ca_file)}
        self._variables = variables | {"ansible_python_interpreter": str(create_virtualenv(home / "venv"))}
        # kubernetes.core keeps its discovery cache in TMPDIR.
        self._keywords = keywords | {"environment": {"HOME": str(home), "TMPDIR": str(home)}}

    def run_play(self, tasks: list[Json], *flags: str) -> Measure:
        # The ping logs in, so that no row includes that.
        tasks = [{"ansible.builtin.ping": {}}, *tasks]
        return self._bench.play(tasks, "-e", json.dumps(self._variables), *flags, variables=False, **self._keywords)

    def write_leases(self, count: int, *, in_a_loop: bool = False, after_a_read: bool = False) -> Measure:
        names = [f"n{number}" for number in range(count)]
        namespace = stocked(self._bench, LEASE, names)
        if in_a_loop:
            tasks = [task(CORE, "replace", LEASE, namespace, "{{ item }}", **self.login) | {"loop": names}]
        else:
            tasks = [task(CORE, "replace", LEASE, namespace, name, **self.login) for name in names]
        if after_a_read:
            tasks.insert(0, task(CORE, "list", LEASE, namespace, "", **self.login))
        measure = self.run_play(list(map(as_ours, tasks)) if self._collection == OURS else tasks)
        expect_holders(self._bench, LEASE, namespace, ["new"] * count)
        return measure


@contextmanager
def create_host(bench: Bench, collection: str, variables: Json, **keywords: Any) -> Iterator[Host]:
    # Only root can remove the directories that the become user creates.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        if os.getuid() == 0:
            os.chown(home, NOBODY, NOBODY)
        elif keywords.get("become"):
            Path(home).chmod(0o1777)
        yield Host(bench, collection, Path(home), variables, keywords)


def create_virtualenv(directory: Path) -> Path:
    """Returns an interpreter with the benchmark's packages that another user can run.

    The benchmark's own may reach its binary through a symbolic link in a private home directory, as with pyenv.
    """
    subprocess.run([(ANSIBLE_BIN / "python").resolve(), "-m", "venv", "--without-pip", directory], check=True)
    packages = next(ANSIBLE_BIN.parent.glob("lib/*/site-packages")).resolve()
    (next(directory.glob("lib/*/site-packages")) / "benchmark.pth").write_text(f"{packages}\n")
    return directory / "bin/python"


def over_ssh(bench: Bench, who: str) -> Rows:
    with sshd() as variables, create_host(bench, who, variables) as host:
        return _measure_tasks(host, "Over SSH")


def measure_slow_link(bench: Bench, who: str) -> Rows:
    """Only SSH is slow. The host is next to the API server."""
    with (
        sshd() as variables,
        Relay(variables["ansible_port"], round_trip=0.04, bits_per_second=10e6) as relay,
        create_host(bench, who, variables | {"ansible_port": relay.port}) as host,
    ):

        def write_leases(count: int) -> tuple[Measure, int]:
            relay.uploaded_bytes = 0
            return host.write_leases(count), relay.uploaded_bytes

        # This opens the shared SSH connection.
        write_leases(0)
        (none, _), (first, _), (one, one_bytes), (many, many_bytes) = map(write_leases, (0, 1, 1, 1 + COUNT))
    kilobytes = round((many_bytes - one_bytes) / COUNT / 1000, 1)
    return {
        f"{SLOW_LINK}: KB uploaded for each task after the first": Measure(0, 0, number=kilobytes),
        f"{SLOW_LINK}: each task": many._replace(seconds=(many.seconds - one.seconds) / COUNT),
        f"{SLOW_LINK}: a host's very first task": first._replace(seconds=first.seconds - none.seconds),
    }


def under_mitogen(bench: Bench, who: str) -> Rows:
    # Ansible finds plugins beside the playbook.
    if not (plugins := bench.folder / "strategy_plugins").exists():
        plugins.symlink_to(next(ANSIBLE_BIN.parent.glob("lib/*/site-packages/ansible_mitogen/plugins/strategy")))
    with sshd() as variables, create_host(bench, who, variables, strategy="mitogen_linear") as host:
        # Tasks and items are short here, so it takes more of them to exceed the noise of a play's start.
        return _measure_tasks(host, "Over SSH with Mitogen", task_count=20, item_count=200)


def under_sudo(bench: Bench, who: str) -> Rows:
    """It gives no rows unless sudo runs commands as nobody without a password."""
    if not shutil.which("sudo") or subprocess.run(["sudo", "-n", "-u", "nobody", "true"], check=False).returncode:
        return {}
    with create_host(bench, who, {}, become=True, become_user="nobody") as host:
        return _measure_tasks(host, "With `become`")


def create_plan_loop_case(item_count: int) -> Callable[[Bench, str], Rows]:
    def run_case(bench: Bench, who: str) -> Rows:
        with sshd() as variables, create_host(bench, who, variables) as host:
            # This fills the host's cache.
            host.write_leases(1)
            measure = measure_plan_loop(bench, item_count, host.run_play, host.login)
        return {f"Over SSH: each item of a check-mode loop of {item_count:,}": measure}

    return run_case


def _measure_tasks(host: Host, label: str, task_count: int = COUNT, item_count: int = COUNT) -> Rows:
    # This fills the host's caches.
    host.write_leases(1)
    none, one, many = map(host.write_leases, (0, 1, 1 + task_count))
    looped = host.write_leases(1 + item_count, in_a_loop=True)
    read, read_and_written = host.write_leases(0, after_a_read=True), host.write_leases(1, after_a_read=True)
    return {
        f"{label}: each task": many._replace(seconds=(many.seconds - one.seconds) / task_count),
        f"{label}: each item of a loop": looped._replace(seconds=(looped.seconds - one.seconds) / item_count),
        f"{label}: the first use of a further module": read._replace(seconds=read_and_written.seconds - read.seconds),
        f"{label}: a run's first task": one._replace(seconds=one.seconds - none.seconds),
    }
