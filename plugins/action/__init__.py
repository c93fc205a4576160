"""Ansible imports this package before it forks a worker for each task, so what is done here is done only once."""

from __future__ import annotations

import gc
import importlib
import ssl

from ..plugin_utils._ansible_core.caches import warm_ansible_caches
from ..plugin_utils._ansible_core.controller import is_check_run
from . import request

__all__ = ["request"]

# What most plays use. Each worker would otherwise load it again, and a write task would take 33 ms, not 28.
VERBS = (
    "create",
    "delete",
    "patch",
    "read",
    "replace",
    "manifests",
    "keys",
    "lease",
    "k8s.absent",
    "k8s.connection",
    "k8s.info",
    "k8s.manage",
)
RUNTIME = [
    "_module",
    "_access.kubeconfig",
    "_waiting.waiting",
    *(f"_verbs.{verb}" for verb in VERBS),
    *(["_plan.plan"] if is_check_run() else []),
]
for name in (
    "concurrent.futures.thread",
    "encodings.idna",
    "ansible.plugins.action.normal",
    "..modules",
    *(f"..module_utils.{each}" for each in RUNTIME),
):
    importlib.import_module(name, __package__)

warm_ansible_caches()
# OpenSSL loads its algorithms for a process's first context, which takes 3 ms.
ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

# From here on, the garbage collector skips what exists by now, which is mostly modules and the parsed playbook.
# An ad-hoc command takes a fifth less time.
gc.freeze()
