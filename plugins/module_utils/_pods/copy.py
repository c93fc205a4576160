"""Copying files to or from a container."""

from __future__ import annotations

import io
import os
import tarfile
from pathlib import Path, PurePosixPath
from typing import IO

from .._cluster.target import Target
from .._context import Context
from .._errors import KubeError
from .._input.files import is_encrypted, read_bytes
from .._results.change import Effect
from .commands import Container
from .download import download
from .upload import UploadOptions, upload


def decrypting(context: Context) -> UploadOptions:
    def open_file(path: Path) -> IO[bytes]:
        return io.BytesIO(read_bytes(context, path, str(path))) if is_encrypted(path) else path.open("rb")

    return UploadOptions(open_file)


def skips_a_planned_pod(pod: Target) -> bool:
    """A pod that exists only in the plan has no files to compare, so a copy is skipped and counts as a change."""
    if not pod.client.plan.has_only(pod.client, pod.address):
        return False
    pod.read()
    pod.client.warn(f"{pod} is only planned, so its files are not known.")
    pod.client.report.add_effect(Effect(pod.path))
    return True


def copy(
    context: Context, container: Container, src: str, dest: str, *, to_pod: bool, options: UploadOptions
) -> list[str]:
    """Returns the paths that were written, or in a dry run would be."""
    in_pod = dest if to_pod else src
    if not in_pod.startswith("/") or ".." in PurePosixPath(in_pod).parts:
        raise KubeError(f"The path in the pod must be absolute and without '..', but is {in_pod!r}.")
    if not (src.strip() and dest.strip()):
        raise KubeError("Neither src nor dest may be blank.")
    try:
        if to_pod:
            copied = upload(container, context.locate(src).resolve(strict=True), Path(src).name, dest, options)
        else:
            copied = download(container, src, context.locate(dest).resolve(), into_folder=dest.endswith("/"))
    except OSError as error:
        raise KubeError(f"Could not copy {src} to {dest}: {error.strerror} ({error.filename}).") from None
    except tarfile.TarError as error:
        raise KubeError(f"Could not copy {src} to {dest}: the pod sent a broken archive ({error}).") from None
    if copied:
        container.pod.client.report.add_effect(Effect(dest))
    # A result must be text, and a file's name need not be.
    return [os.fsencode(path).decode(errors="replace") for path in copied]
