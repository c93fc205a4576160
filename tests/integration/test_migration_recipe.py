"""The manual's recipe for a migration shows the Job's log, however the Job ends."""

import re

import pytest
import yaml

from tools import ROOT


class AnyPodsLog(dict):
    """A Job's pods have random names."""

    def get(self, *_):
        return b"adding a column\n{{ 6 * 7 }}\n"


@pytest.fixture
def migrate(live, node, ansible, monkeypatch):
    monkeypatch.setattr(node, "logs", AnyPodsLog())
    recipe = re.search(r"## Running a migration.*?```yaml\n(.*?)```", (ROOT / "docs/day-two.md").read_text(), re.DOTALL)

    def run(version, *flags, times=1):
        tasks = yaml.safe_load(recipe[1].replace("shop", live.name))
        return ansible(live).play(tasks * times, "-e", f"version={version}", *flags)

    return run


def test_a_migration_is_planned_and_runs_once(migrate, live):
    assert (migrate("1.2", "--check").changes[0], live.names("jobs")) == (True, [])
    run = migrate("1.2", times=2)
    assert (run.changes[0], any(run.changes[1:])) == (True, False)
    shown = [result["msg"] for result in run.results if isinstance(result.get("msg"), list)]
    assert shown == [["adding a column", "{{ 6 * 7 }}"]] * 2
    assert live.get("jobs/migrate-1.2")["status"]["succeeded"] == 1


def test_a_failed_migration_shows_its_log_and_fails_the_play(migrate):
    run = migrate("failing")
    assert (run.code, "it has failed" in run.results[0]["msg"]) == (2, True)
    assert run.results[-1]["msg"][0] == "adding a column"
