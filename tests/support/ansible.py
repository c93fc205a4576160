"""Runs real Ansible. `make test-versions` sets the TEST_* variables to the oldest supported versions."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tools import BUILD

ANSIBLE_BIN = Path(os.environ.get("TEST_ANSIBLE_BIN") or Path(sys.executable).parent)
# Spelt unlike the controller's own Python, so that the task runs as an ordinary module.
MODULE_PYTHON = os.environ.get("TEST_MODULE_PYTHON") or f"{sys.prefix}/bin/../bin/python"
ENTRY_POINTS = ["action", "module"]


class Run(NamedTuple):
    code: int
    output: str
    results: list
    stdout: str

    @property
    def changes(self):
        assert self.code == 0, self.output
        assert all(result["outcome"] != "failed" for result in self.results), self.output
        return [result.get("changed", False) for result in self.results]

    @property
    def words(self):
        """The output without the line breaks that Ansible puts into warnings."""
        return " ".join(self.output.split())


def task(module, arguments=None, /, **keywords):
    return {f"kube.api.{module}": arguments or {}, **keywords}


class Ansible:
    def __init__(self, folder, environment, entry_point="action"):
        self.folder = folder
        self.variables = {"ansible_python_interpreter": MODULE_PYTHON} if entry_point == "module" else {}
        self.environment = {
            "PATH": f"{ANSIBLE_BIN}{os.pathsep}{os.defpath}",
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "XDG_CACHE_HOME": str(BUILD / "cache"),
            "LANG": "C.UTF-8",
            "ANSIBLE_REMOTE_TMP": str(folder / "remote"),
            "ANSIBLE_ASYNC_DIR": str(folder / "async"),
            "ANSIBLE_COLLECTIONS_PATH": str(BUILD / "collections"),
            "ANSIBLE_PIPELINING": "1",
            "ANSIBLE_LOCALHOST_WARNING": "0",
            "ANSIBLE_INVENTORY_UNPARSED_WARNING": "0",
            "ANSIBLE_CALLBACK_PLUGINS": str(Path(__file__).parent / "callback_plugins"),
            "ANSIBLE_BECOME_PLUGINS": str(Path(__file__).parent / "become_plugins"),
            "RECORD_FILE": str(folder / "results.jsonl"),
            **environment,
        }

    def play(self, tasks, *flags, **keywords):
        playbook = self.folder / "play.yml"
        play = {"hosts": "localhost", "gather_facts": False, **keywords, "tasks": tasks}
        playbook.write_text(json.dumps([play], indent=1, ensure_ascii=False))
        return self.playbook(playbook, *flags)

    def playbook(self, playbook, *flags):
        return self.run("ansible-playbook", playbook, "-e", json.dumps(self.variables), *flags)

    def ad_hoc(self, module, arguments, *flags):
        variables = json.dumps(self.variables)
        return self.run("ansible", "localhost", "-m", f"kube.api.{module}", "-a", arguments, "-e", variables, *flags)

    def run(self, program, *arguments):
        record = Path(self.environment["RECORD_FILE"])
        record.write_text("")
        done = subprocess.run(
            [ANSIBLE_BIN / program, *map(str, arguments)],
            env={"ANSIBLE_LOAD_CALLBACK_PLUGINS": "1", **self.environment},
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        if program in ("ansible", "ansible-playbook"):
            # The warning about strategy plugins concerns Mitogen.
            assert not re.search(r"DEPRECATION WARNING\]: (?!Use of strategy plugins)", done.stderr), done.stderr
        results = [json.loads(line) for line in record.read_text().splitlines()]
        return Run(done.returncode, done.stdout + done.stderr, results, done.stdout)
