"""From ansible-core 2.21, a task's own keywords can read its result as `_task.result`, without `register`."""

import base64

import pytest

from tests.support.ansible import Ansible, task
from tests.support.objects import config_map, manifest

PASSWORD = base64.b64encode(b"correct-horse").decode()
UNREAD_PASSWORD = base64.b64encode(b"battery-staple").decode()
HAS_PASSWORD = f"_task.result.result.data.password == '{PASSWORD}'"


@pytest.fixture(scope="module", autouse=True)
def require_task_variable(tmp_path_factory):
    output = Ansible(tmp_path_factory.mktemp("version"), {}).run("ansible", "--version").stdout
    if tuple(map(int, output.partition("[core ")[2].split(".")[:2])) < (2, 21):
        pytest.skip("_task needs ansible-core 2.21")


def write_secret(space, name, password=PASSWORD, **keywords):
    definition = manifest("v1", "Secret", name, data={"password": password})
    return task("k8s", {"namespace": space.name, "definition": definition}, ignore_errors=True, **keywords)


def test_conditions_see_the_whole_result(space, either_way):
    large = {"namespace": space.name, "body": config_map("large", text="x" * 700_000)}
    is_first_or_follows_password = f"item == 1 or _task.loop_result.results[0].result.data.password == '{PASSWORD}'"
    tasks = [
        write_secret(space, "failed-when", failed_when=f"not ({HAS_PASSWORD})"),
        write_secret(space, "changed-when", changed_when=[True, HAS_PASSWORD]),
        write_secret(space, "until", until=HAS_PASSWORD, retries=1, delay=0),
        write_secret(space, "indirect", failed_when="not checks.password", vars={"checks": {"password": "{{ ok }}"}}),
        write_secret(space, "break-{{ item }}", loop=[1, 2], loop_control={"break_when": HAS_PASSWORD}),
        write_secret(space, "when-{{ item }}", loop=[1, 2], when=is_first_or_follows_password),
        write_secret(
            space,
            "copy-{{ item }}",
            f"{{{{ '{PASSWORD}' if item == 1 else _task.loop_result.results[0].result.data.password }}}}",
            loop=[1, 2],
        ),
        task("create_core_v1_namespaced_config_map", large, failed_when="_task.result.resource is not defined"),
    ]
    run = either_way(space).play(tasks, vars={"ok": f"{{{{ {HAS_PASSWORD} }}}}"})
    assert [(result["outcome"], result["changed"]) for result in run.results] == [("ok", True)] * len(tasks)
    assert {"break-1", "break-2", "when-2"} & set(space.names("secrets")) == {"break-1", "when-2"}
    assert space.get("secrets/copy-2")["data"] == {"password": PASSWORD}


def test_other_conditions_reveal_no_secret(space, ansible):
    space.add("configmaps", "note", data={"text": "{{ _task.result }}"})
    tasks = [
        task("read_core_v1_namespaced_config_map", {"namespace": space.name, "name": "note"}, register="note"),
        write_secret(space, "constant", UNREAD_PASSWORD, changed_when=False),
        write_secret(space, "untrusted", UNREAD_PASSWORD, failed_when="note.resource.data.text == ''"),
        write_secret(
            space, "similar", UNREAD_PASSWORD, failed_when="my_task.failed", vars={"my_task": {"failed": False}}
        ),
        write_secret(space, "loop-{{ item }}", UNREAD_PASSWORD, loop=[1], when="item == 1"),
    ]
    run = ansible(space).play(tasks, "-v")
    assert run.changes == [False, False, True, True, True]
    assert UNREAD_PASSWORD not in run.output


def test_polling_warning_evaluates_the_task_variable_and_projections(space, ansible):
    space.add("configmaps", "present")

    def poll(name, object_name, **keywords):
        arguments = {"kind": "ConfigMap", "namespace": space.name, "name": object_name}
        return task("k8s_info", arguments, name=name, retries=1, delay=0, ignore_errors=True, **keywords)

    conditions = {
        "until": {"until": "_task.result.resources | length == 1"},
        "projection": {"register": {"found": "_task.result.resources"}, "until": "found | length == 1"},
        "failed_when": {"failed_when": "_task.result.resources | length == 0"},
    }
    tasks = [
        poll(f"{name} {object_name}", object_name, **keywords)
        for name, keywords in conditions.items()
        for object_name in ("present", "absent")
    ]
    run = ansible(space).play(tasks, "--check")
    assert [result["outcome"] for result in run.results] == ["ok", "failed"] * len(conditions)
    warned = [each["name"] for each in tasks if f"The task '{each['name']}' will try again" in run.words]
    assert warned == [f"{name} absent" for name in conditions]
