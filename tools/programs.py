"""Installs programs from conda-forge under .build, with nothing but Python."""

import asyncio
import fcntl
import sys
from pathlib import Path

import rattler

from tools import BUILD

CURRENT = "1.34.3"
LEGACY = "1.15.4"
ETCD = "etcd=3.4.16"
HELMS = {3: "kubernetes-helm=3.19.0", 4: "kubernetes-helm=4.2.0"}
KUSTOMIZE = "kustomize=5.8.1"


def installed(package: str) -> Path:
    """The bin folder of a conda package such as `etcd=3.4.16`, installed on first use."""
    prefix = BUILD / "programs" / package.replace("=", "-")
    prefix.mkdir(parents=True, exist_ok=True)
    done = prefix / ".installed"
    with (prefix / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            print(f"Installing {package} from conda-forge", file=sys.stderr)
            asyncio.run(_install(package, prefix))
            done.touch()
    return prefix / "bin"


def kubernetes(version: str) -> Path:
    return installed(f"kubernetes={version}")


async def _install(package: str, prefix: Path) -> None:
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    print(installed(sys.argv[1]))
