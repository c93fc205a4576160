"""Builds the collection's archive."""

import subprocess
import sys
from pathlib import Path

from tools import ROOT

GALAXY = Path(sys.executable).parent / "ansible-galaxy"


def build(folder: Path) -> Path:
    subprocess.run([GALAXY, "collection", "build", "--output-path", folder, ROOT], stdin=subprocess.DEVNULL, check=True)
    return next(folder.glob("kube-api-*.tar.gz"))
