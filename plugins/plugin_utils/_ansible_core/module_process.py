"""The settings of a module's process that Ansible applies only through AnsiballZ, or not at all."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ansible import constants

from .action import Action


@contextmanager
def use_utf8_mode(action: Action) -> Iterator[None]:
    """Makes the module's Python encode file names as UTF-8 whatever the host's locale, as Ansible's modules do."""
    task = action._task
    original = task.environment
    task.environment = [*(original or ()), {"PYTHONUTF8": "1"}]
    try:
        yield
    finally:
        task.environment = original


def get_open_file_limit(action: Action) -> int:
    """Returns `ansible_python_module_rlimit_nofile`, or 0 if it is not set."""
    limit = constants.config.get_config_value("PYTHON_MODULE_RLIMIT_NOFILE", variables=action.variables)
    return int(action._templar.template(limit) or 0)
