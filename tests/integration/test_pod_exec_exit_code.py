"""pod_exec and k8s_exec return the command's own exit code and output, or fail if the node's connection drops."""

import os
import shlex
import shutil
import sys

import pytest

from tests.support.ansible import task
from tests.support.objects import pod_spec
from tests.support.space import eventually, unique
from tools.control_plane.node import StandInNode

either_module = pytest.mark.parametrize("module", ["pod_exec", "k8s_exec"])
# Fills the stdout pipe in non-blocking mode, which the parent shell shares.
NON_BLOCKING_WRITER = "import os; os.set_blocking(1, False); os.write(1, b'x' * 65536)"
COMMANDS = {
    "exit code": ["sh", "-c", "printf out; printf err >&2; exit 7"],
    "exit code of the wrapper": ["sh", "-c", "exit 99"],
    "exit code 127": ["sh", "-c", "exit 127"],
    "SIGKILL": ["sh", "-c", "echo a; kill -KILL $$"],
    "SIGTERM": ["sh", "-c", "echo a; kill -TERM $$"],
    "SIGINT": ["sh", "-c", "echo a; kill -INT $$"],
    "signal to the process group": ["sh", "-c", "trap '' TERM; kill -TERM 0; echo survived"],
    "SIGKILL to the process group": ["sh", "-c", "echo a; kill -KILL 0"],
    "background process": ["sh", "-c", "echo a; (sleep 0.1; echo b; echo c >&2) &"],
    "shell builtin": ["echo", "-e", r"a\tb"],
    "argv[0]": ["ls", "--no-such-option"],
    "file descriptors": ["ls", "/proc/self/fd"],
    "signal dispositions": ["grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status"],
    "environment": ["env"],
    "environment of a child": ["sh", "-c", "env | sort | grep -v -e ^SHLVL= -e ^_="],
    "long arguments": ["sh", "-c", 'echo "${#0} ${#1}"', "x" * 70_000, "y" * 70_000],
    "non-blocking stdout": [sys.executable, "-c", NON_BLOCKING_WRITER],
}


@pytest.fixture
def no_shell(node, monkeypatch, tmp_path):
    monkeypatch.setitem(node.environment, "PATH", str(tmp_path))


def build_arguments(space, module, command):
    if module == "pod_exec":
        return {"namespace": space.name, "name": "a", "command": command}
    return {"namespace": space.name, "pod": "a", "command": shlex.join(command)}


def run_command(space, command, module="pod_exec", **options):
    return space.run(module, **build_arguments(space, module, command), **options)


def get_outcome(result):
    return result.get("rc"), result.get("stdout"), result.get("stderr")


def assert_connection_error(result):
    assert (result.get("failed"), result.get("rc"), result["changed"]) == (True, None, True), result
    assert "connection" in result["msg"]


@either_module
@pytest.mark.parametrize("byte_count", [3, 7, 20, 7 + 35])
def test_a_dropped_connection_fails_the_task_and_the_command_runs_once(pod, node, tmp_path, module, byte_count):
    node.drops[:] = [None, byte_count]
    result = run_command(pod, ["sh", "-c", f"echo ran >> {tmp_path}/runs; echo abcdef; exit 7"], module)
    assert_connection_error(result)
    assert (tmp_path / "runs").read_text() == "ran\n"


def test_a_dropped_connection_with_stdin(pod, node):
    node.drops[:] = [None, 3]
    assert_connection_error(run_command(pod, ["cat"], stdin="abcdef"))


def test_a_connection_that_drops_after_the_end_marker(pod, node):
    node.drops[:] = [None, 1000]
    assert_connection_error(run_command(pod, ["sh", "-c", "(sleep 0.1; head -c 2000 /dev/zero) &"]))


def test_the_command_does_not_run_if_the_connection_drops_during_the_shell_probe(pod, node, tmp_path):
    node.drops[:] = [0]
    result = run_command(pod, ["touch", f"{tmp_path}/ran"])
    assert (result.get("failed"), result["changed"], (tmp_path / "ran").exists()) == (True, False, False)


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_results_equal_those_of_kubectl(pod, node, monkeypatch, tmp_path, shell):
    (tmp_path / "sh").symlink_to(shutil.which(shell))
    monkeypatch.setitem(node.environment, "PATH", f"{tmp_path}:{os.defpath}")
    for name, command in COMMANDS.items():
        expected = pod.cluster.kubectl("-n", pod.name, "exec", "a", "--", *command)
        stderr = expected.stderr.removesuffix(f"command terminated with exit code {expected.returncode}\n")
        assert get_outcome(run_command(pod, command)) == (expected.returncode, expected.stdout, stderr), name


def test_a_search_of_command_lines_does_not_match_the_wrapper(pod):
    """As with `pgrep -f`. The pattern is an argument of the command, so the command's own process is excluded."""
    script = 'grep -qa -- "$0" /proc/$PPID/cmdline'
    assert run_command(pod, ["sh", "-c", script, unique("pattern")])["rc"] == 1


def test_variables_whose_names_are_not_shell_identifiers_are_kept(pod, node, monkeypatch):
    monkeypatch.setitem(node.environment, "discovery.type", "single-node")
    command = [sys.executable, "-c", "import os; print(os.environ['discovery.type'])"]
    assert get_outcome(run_command(pod, command)) == (0, "single-node\n", "")


@pytest.mark.parametrize("program", ["no-such-program", "cd", "/no/such/program", "/etc/passwd", "/etc"])
def test_a_program_that_cannot_start_gives_the_error_of_the_runtime(pod, program):
    result = run_command(pod, [program])
    assert (result["failed"], result["changed"], result.get("rc")) == (True, False, None)
    assert f"exec: {program}: " in result["msg"]


@either_module
def test_a_container_without_a_shell(pod, node, no_shell, tmp_path, module):
    command = ["/bin/sh", "-c", f"echo ran >> {tmp_path}/runs; echo abcdef; exit 7"]
    result = run_command(pod, command, module)
    assert (get_outcome(result), result.get("warnings")) == ((7, "abcdef\n", ""), None)
    node.drops[:] = [None, 3]
    assert_connection_error(run_command(pod, command, module))
    assert (tmp_path / "runs").read_text() == "ran\n" * 2


def test_stdin_without_a_shell_warns_that_success_is_unverified(pod, no_shell):
    result = run_command(pod, ["/bin/cat"], stdin="abc")
    assert (get_outcome(result), "could not be verified" in result["warnings"][0]) == ((0, "abc", ""), True)


@pytest.mark.parametrize("exit_code", [1, 126, 255])
def test_a_runtime_that_reports_a_missing_shell_as_an_exit_code(pod, no_shell, tmp_path, exit_code):
    (tmp_path / "sh").write_text(f"#!/bin/sh\necho 'executable file not found'; exit {exit_code}\n")
    (tmp_path / "sh").chmod(0o700)
    assert get_outcome(run_command(pod, ["/bin/echo", "a"])) == (0, "a\n", "")


def test_an_admission_policy_that_denies_the_shell(pod):
    policy_name, api = unique("no-shell"), "/apis/admissionregistration.k8s.io/v1"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CONNECT"], "resources": ["pods/exec"]}
    selector = {"matchLabels": {"kubernetes.io/metadata.name": pod.name}}
    policy = {
        "matchConstraints": {"resourceRules": [rule], "namespaceSelector": selector},
        "validations": [{"expression": "object.command[0] != 'sh'"}],
    }
    pod.add(f"{api}/validatingadmissionpolicies", policy_name, spec=policy)
    binding = {"policyName": policy_name, "validationActions": ["Deny"]}
    pod.add(f"{api}/validatingadmissionpolicybindings", policy_name, spec=binding)
    eventually(lambda: pod.cluster.kubectl("-n", pod.name, "exec", "a", "--", "sh", "-c", ":").returncode)
    assert get_outcome(run_command(pod, ["/bin/echo", "a"])) == (0, "a\n", "")


def test_a_server_older_than_1_30(old):
    with StandInNode(old.cluster, unique("legacy")) as node:
        old.add("pods", "a", spec=pod_spec(nodeName=node.name, automountServiceAccountToken=False))
        assert get_outcome(run_command(old, COMMANDS["exit code"], "k8s_exec")) == (7, "out", "err")
        assert get_outcome(run_command(old, ["cat"])) == (0, "", "")
        node.drops[:] = [None, 1]
        assert_connection_error(run_command(old, COMMANDS["exit code"]))


def test_through_ansible(pod, node, anywhere, tmp_path):
    command = ["sh", "-c", f"echo ran >> {tmp_path}/runs; echo abcdef; exit 7"]
    tasks = [
        task(module, build_arguments(pod, module, command), ignore_errors=True)
        for module in ("pod_exec", "k8s_exec", "pod_exec")
    ]
    node.drops[:] = [None, 3, None, 3]
    *dropped, completed = anywhere(pod).play(tasks).results
    assert [(result.get("rc"), "connection" in result["msg"]) for result in dropped] == [(None, True)] * 2
    assert (completed["rc"], completed["stdout_lines"]) == (7, ["abcdef"])
    assert (tmp_path / "runs").read_text() == "ran\n" * 3
