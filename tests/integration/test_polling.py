"""A task that polls with `until` or `retries`, in check mode."""

import pytest

from tests.support.ansible import task
from tests.support.objects import manifest, workload_spec

READY = "web.resources[0].status.readyReplicas | default(0) == 1"
HAS_TEXT = "cm.resources[0].data.trap | length > 0"


def polling(space, name, **keywords):
    reading = {"kind": "Deployment", "namespace": space.name, "name": "web"}
    return task("k8s_info", reading, name=name, register="web", retries=1, delay=0, ignore_errors=True, **keywords)


@pytest.mark.parametrize("check", [True, False])
def test_only_a_vain_poll_in_a_plan_is_explained(space, either_way, tmp_path, check):
    trap = {"trap": f"{{{{ lookup('pipe', 'touch {tmp_path}/templated') }}}}"}
    space.add("configmaps", "trap", data=trap)
    web = manifest("apps/v1", "Deployment", "web", spec=workload_spec())
    missing = {"namespace": space.name, "name": "missing"}
    tasks = [
        task("k8s", {"namespace": space.name, "definition": web}),
        polling(space, "ready", until=READY),
        polling(space, "there", until=["web.resources | length == 1", "web is not failed"]),
        task("read_core_v1_namespaced_secret", missing, name="issued", retries=1, delay=0, ignore_errors=True),
        task("k8s_info", {"kind": "cm", "namespace": space.name}, register="cm", until=HAS_TEXT),
    ]
    run = either_way(space).play(tasks, *["--check"] * check)
    assert run.code == 0, run.output
    warned = [name for name in ("ready", "there", "issued") if f"The task '{name}' will try again" in run.words]
    assert warned == ["ready", "issued"] * check
    assert ("when: not ansible_check_mode" in run.words) == check
    assert not (tmp_path / "templated").exists()
