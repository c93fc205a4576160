"""Keeps the scan of the playbook from running lookups that may have side effects, and from printing anything."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.loader import lookup_loader
from ansible.utils.display import Display

from .controller import without_verbose_log

# Other lookups, such as `pipe` and `password`, must not run for a task that the user may have skipped.
READ_ONLY_LOOKUPS = {
    *("config", "env", "inventory_hostnames", "varnames", "vars"),
    *("csvfile", "file", "fileglob", "first_found", "ini", "kustomize", "template", "unvault"),
    *("dict", "indexed_items", "items", "list", "nested", "sequence", "subelements", "together"),
}


@contextmanager
def suppress_side_effects() -> Iterator[None]:
    """The lookups are blocked in their loader, because `hostvars` and `vars_files` have templars of their own."""
    load_lookup = lookup_loader.get

    def load_read_only_lookup(name: str, *args: Any, **kwargs: Any) -> Any:
        if name.rpartition(".")[2] not in READ_ONLY_LOOKUPS:
            raise AnsibleError(f"The lookup {name} may have side effects.")
        return load_lookup(name, *args, **kwargs)

    silenced = dict.fromkeys(("warning", "deprecated", "error_as_warning"), lambda *args, **kwargs: None)
    with (
        _override_methods(lookup_loader, {"get": load_read_only_lookup}),
        _override_methods(Display(), silenced),
        without_verbose_log(),
    ):
        yield


@contextmanager
def _override_methods(instance: object, methods: dict[str, Any]) -> Iterator[None]:
    attributes = vars(instance)
    previous = {name: attributes[name] for name in methods if name in attributes}
    attributes.update(methods)
    try:
        yield
    finally:
        for name in methods:
            del attributes[name]
        attributes.update(previous)
