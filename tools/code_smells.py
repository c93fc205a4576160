"""Runs the code-smell scripts of `ansible-test sanity`, which itself would set up from the internet.

Usage: code_smells.py ENVIRONMENT, in the installed collection. The scripts differ between versions of
ansible-core, so they are taken from the virtual environment that is named.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

SCRIPTS = "lib/python*/site-packages/ansible_test/_util/controller/sanity/code-smell"
# This one downloads a tool, and is for changelog fragments, which we do not have.
NEEDS_THE_INTERNET = "changelog"


def concerns(settings: dict[str, Any], path: Path) -> bool:
    """Each script's settings say which files it wants."""
    return (
        (path.is_file() or settings.get("include_directories", False))
        and str(path).startswith(tuple(settings.get("prefixes", [""])))
        and path.suffix in settings.get("extensions", [path.suffix])
        and path.name in settings.get("files", [path.name])
    )


def complaints(environment: Path) -> str:
    (folder,) = {each.resolve() for each in environment.glob(SCRIPTS)}
    paths = [path for path in Path().rglob("*") if "__pycache__" not in path.parts]
    output = ""
    for settings_file in sorted(folder.glob("*.json")):
        settings = json.loads(settings_file.read_text())
        # tests/config.yml rules Python 2 out.
        if settings_file.stem == NEEDS_THE_INTERNET or settings.get("py2_compat"):
            continue
        names = [f"{path}/" if path.is_dir() else str(path) for path in paths if concerns(settings, path)]
        command = [sys.executable, str(settings_file.with_suffix(".py"))]
        output += subprocess.run(command, input="\n".join(names), stdout=subprocess.PIPE, text=True, check=True).stdout
    return output


if __name__ == "__main__":
    sys.exit(complaints(Path(sys.argv[1])) or 0)
