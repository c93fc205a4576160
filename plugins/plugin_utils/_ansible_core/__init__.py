"""Everything that touches ansible-core's internals, or differs between its versions."""

from __future__ import annotations

from ansible.release import __version__

VERSION = tuple(int(number) for number in __version__.split(".")[:2])
