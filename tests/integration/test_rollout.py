"""Each test gives kubectl and us the same start, and compares the ends."""

import pytest

from tests.support.ansible import task
from tests.support.objects import workload_spec
from tests.support.space import Space, eventually

KINDS = ["Deployment", "StatefulSet", "DaemonSet"]


class Twins:
    def __init__(self, ours, node, kind):
        self.ours, self.theirs, self.kind = ours, Space(ours.cluster), kind
        self.place = f"{kind.lower()}s/a"
        for space in (self.ours, self.theirs):
            space.add(f"{kind.lower()}s", "a", spec=workload_spec(replicas=None, node=node.name))
        self.state()
        for version in (2, 3):
            template = workload_spec(node=node.name, image=f"web:{version}")["template"]
            template["metadata"]["annotations"] = {f"only-{version}": "yes"}
            for space in (self.ours, self.theirs):
                cause = {"annotations": {"kubernetes.io/change-cause": f"to {version}"}}
                space.patch(self.place, metadata=cause, spec={"template": template})
            self.state()

    def kubectl(self, *arguments):
        done = self.ours.cluster.kubectl("-n", self.theirs.name, "rollout", *arguments, f"{self.kind}/a")
        assert done.returncode == 0, done.stderr
        return done.stdout

    def rollout(self, action, **arguments):
        return self.ours.ok("rollout", kind=self.kind, name="a", action=action, **arguments)

    def state(self):
        """Ours, once both have settled and agree."""

        def settled(space):
            obj = space.get(self.place)
            if obj["status"].get("observedGeneration") != obj["metadata"]["generation"]:
                return None
            annotations = obj["spec"]["template"]["metadata"].get("annotations", {})
            annotations.update({key: "some time" for key in annotations if key.endswith("restartedAt")})
            return obj["metadata"].get("annotations", {}), obj["spec"]

        return eventually(lambda: (ours := settled(self.ours)) == settled(self.theirs) and ours)[1]


def image(spec):
    return spec["template"]["spec"]["containers"][0]["image"].partition("/")[2]


@pytest.mark.parametrize("kind", KINDS)
def test_history_undo_and_restart(live, node, kind):
    twins = Twins(live, node, kind)
    history = [
        [str(each["revision"]), each["change_cause"] or "<none>"] for each in twins.rollout("history")["revisions"]
    ]
    assert history == [line.strip().split(None, 1) for line in twins.kubectl("history").strip().splitlines()[2:]]
    assert len(history) == 3

    for action in ("undo", "restart"):
        assert twins.rollout(action, check=True)["changed"]
    assert image(twins.state()) == "web:3"

    assert twins.rollout("undo")["changed"]
    twins.kubectl("undo")
    assert image(twins.state()) == "web:2"

    assert twins.rollout("undo", to_revision=1, wait=True, wait_timeout=60)["changed"]
    twins.kubectl("undo", "--to-revision=1")
    assert image(twins.state()) == "web:1"
    assert not twins.rollout("undo", to_revision=5)["changed"]
    assert "Its revisions: 3, 4, 5" in live.fails("rollout", kind=kind, name="a", action="undo", to_revision=9)

    assert twins.rollout("restart")["changed"]
    twins.kubectl("restart")
    assert "kubectl.kubernetes.io/restartedAt" in twins.state()["template"]["metadata"]["annotations"]


def test_pause_and_resume(live, node):
    twins = Twins(live, node, "Deployment")
    for action in ("pause", "resume"):
        assert [twins.rollout(action)["changed"] for _ in range(2)] == [True, False]
        twins.kubectl(action)
        assert twins.state().get("paused", False) == (action == "pause")
        if action == "pause":
            assert "Resume it first" in live.fails("rollout", kind="Deployment", name="a", action="restart")
    assert "Only a Deployment" in live.fails("rollout", kind="DaemonSet", name="a", action="pause")


def test_through_ansible(live, node, either_way):
    live.add("deployments", "a", spec=workload_spec(node=node.name))
    deployment = {"namespace": live.name, "kind": "Deployment", "name": "a"}
    tasks = [
        task("wait", {**deployment, "api_version": "apps/v1"}),
        task("rollout", {**deployment, "action": "restart", "wait": True}),
        task("rollout", {**deployment, "action": "history"}),
    ]
    run = either_way(live).play(tasks)
    assert run.changes == [False, True, False]
    assert [each["revision"] for each in run.results[2]["revisions"]] == [1, 2]
