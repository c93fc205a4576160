"""Runs the same tasks as dry runs of one playbook run, and then for real."""

import tempfile
from pathlib import Path

from ansible_collections.kube.api.plugins.module_utils._objects import content, without_metadata


def planned_and_real(space, folder, tasks):
    """What can be compared of each task's result, for both runs."""

    def play(*, check):
        run_folder = Path(tempfile.mkdtemp(dir=folder))
        return [
            space.run(module, **{"diff": True, **arguments}, check=check, run_folder=run_folder)
            for module, arguments in tasks
        ]

    def snapshot():
        return [space.get(kind)["items"] for kind in ("configmaps", "deployments", "gadgets", "jobs")]

    before, planned = snapshot(), play(check=True)
    assert snapshot() == before
    return list(map(_comparable, planned)), list(map(_comparable, play(check=False)))


def _comparable(result):
    if result.get("failed"):
        assert "a bug in kube.api" not in result["msg"]
        return {"outcome": "failed", "changed": result["changed"]}
    objects = [] if result["changed"] else filter(None, result.get("resources", [result.get("resource")]))
    return {
        "outcome": "changed" if result["changed"] else "ok",
        "diff": result.get("diff"),
        "objects": [without_metadata(content(obj), "uid", "creationTimestamp") for obj in objects],
    }
