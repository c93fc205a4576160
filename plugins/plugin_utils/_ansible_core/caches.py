"""Fills the caches of ansible-core that each worker would otherwise fill again."""

from __future__ import annotations

import importlib
from contextlib import suppress


def warm_ansible_caches() -> None:
    """Only constants are cached, so no result depends on this. A version that lacks a cache skips it."""
    for plugin_type in ("action", "connection", "shell"):
        with suppress(ImportError):
            importlib.import_module(f"ansible_collections.ansible.builtin.plugins.{plugin_type}")
    with suppress(ImportError, AttributeError, TypeError):
        result_class = importlib.import_module("ansible._internal._task").UnifiedTaskResult
        for source_is_module in (False, True):
            result_class.get_result_key_to_resolved_field_mapping(source_is_module=source_is_module)
