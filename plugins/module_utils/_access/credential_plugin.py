"""Runs a kubeconfig's credential plugin. The run's memory keeps the answer, so later tasks need not run it again."""

from __future__ import annotations

import json
import math
import shutil
import subprocess
import tempfile
import time

from .._context import Context
from .._errors import KubeError
from .._input.documents import parse_value
from .._input.files import captured_text
from .._memory import CREDENTIAL, topic_for
from .._objects import Object, dig
from .._times import parse_time
from .access import Credential, bearer

V1, V1BETA1 = "client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"
# A credential counts as expired this many seconds early, since it could expire while a request is under way.
EXPIRY_MARGIN = 1


def plugin_credential(
    context: Context, wanted: Credential, timeout: float, refused: Credential | None
) -> tuple[Credential, float]:
    """The plugin's credential and when it expires. One that the server refused is not used again."""
    topic = topic_for(CREDENTIAL, wanted.plugin, wanted.cluster, context.place)
    # The lock makes Ansible's other workers wait for the first one's answer, so that the plugin runs only once.
    with context.memory.notes(topic, exclusive=True) as notes:
        if status := notes.get("status"):
            credential, expiry = _unpack(status, wanted.source)
            if time.time() < expiry and credential != refused:
                return credential, expiry
        status = _run(context, wanted, timeout)
        notes.put("status", status)
        return _unpack(status, wanted.source)


def _run(context: Context, wanted: Credential, timeout: float) -> Object:
    plugin = wanted.plugin or {}
    version, mode, command = plugin.get("apiVersion"), plugin.get("interactiveMode"), plugin["command"]

    def failure(problem: str) -> KubeError:
        return KubeError(f"Could not get credentials from {wanted.source} ({command}): {problem}")

    if version not in (V1, V1BETA1):
        raise failure(f"its apiVersion must be {V1} or {V1BETA1}.")
    if mode == "Always" or (version == V1 and not mode):
        raise failure("a task has no terminal, so its interactiveMode must be Never or IfAvailable.")
    spec = {"interactive": False, **({"cluster": wanted.cluster} if plugin.get("provideClusterInfo") else {})}
    environment = {
        **context.environment,
        **{str(dig(each, "name")): str(dig(each, "value", default="")) for each in plugin.get("env") or ()},
        "KUBERNETES_EXEC_INFO": json.dumps({"apiVersion": version, "kind": "ExecCredential", "spec": spec}),
    }
    # The program is looked up in the task's PATH, even if the plugin's `env` sets another.
    program = shutil.which(command, path=context.environment.get("PATH")) or command
    # The output goes to files. A pipe would block us for as long as any child of the plugin kept it open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            code = subprocess.call(
                [program, *map(str, plugin.get("args") or ())],
                env=environment,
                cwd=context.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                timeout=timeout,
            )
        except OSError as error:
            raise failure(f"{error.strerror}. {plugin.get('installHint') or ''}") from None
        except subprocess.TimeoutExpired:
            raise failure(
                f"it did not finish within {timeout:g} s (request_timeout). {captured_text(errors)}"
            ) from None
        if code:
            raise failure(f"it exited with {code}. {captured_text(errors)}")
        try:
            answer = parse_value(captured_text(output), "its answer")
        except KubeError:
            answer = None
    if (dig(answer, "kind"), dig(answer, "apiVersion")) != ("ExecCredential", version):
        raise failure(f"it did not print an ExecCredential of {version}.")
    return dict(dig(answer, "status", default={}))


def _unpack(status: Object, source: str) -> tuple[Credential, float]:
    token, certificate, key = (status.get(name) or "" for name in ("token", "clientCertificateData", "clientKeyData"))
    if not (token or certificate) or bool(certificate) != bool(key):
        raise KubeError(f"The answer of {source} has neither a token nor a certificate with its key.")
    expiry = math.inf
    if stamp := status.get("expirationTimestamp"):
        try:
            expiry = parse_time(stamp).timestamp() - EXPIRY_MARGIN
        except ValueError:
            raise KubeError(f"The answer of {source} has an expirationTimestamp that is not RFC 3339.") from None
    return Credential(source, bearer(token, source) if token else "", certificate, key), expiry
