"""YAML as kubernetes.core reads it, by PyYAML's rules and not kubectl's. Our limits on size and depth still hold."""

from __future__ import annotations

import datetime
import math
from typing import Any

from ..._input.documents import json_documents
from ..._input.yaml_text import MERGE, TAG, Builder, build, pyyaml


def documents_in(text: str, source: str) -> list[Any]:
    documents = json_documents(text, source)
    return build(text, source, _PyYamlBuilder()) if documents is None else documents


class _PyYamlBuilder(Builder):
    def __init__(self) -> None:
        super().__init__()
        self._yaml = pyyaml()
        self._loader = self._yaml.SafeLoader("")

    def unquoted(self, text: str) -> Any:
        tag = self._loader.resolve(self._yaml.ScalarNode, text, (True, False))
        # PyYAML gives a lone = the tag "value", and then cannot construct it. So it stays text.
        if tag in (TAG + "str", TAG + "value"):
            return text
        value = self._loader.yaml_constructors[tag](self._loader, self._yaml.ScalarNode(tag, text))
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError("infinity and NaN have no JSON form")
        return value.isoformat() if isinstance(value, datetime.date) else value

    def in_order(self, pairs: list[tuple[Any, Any]], *, is_root: bool) -> list[tuple[Any, Any]]:
        """Puts `<<` first, so that a mapping's own keys win over those that it merges."""
        return sorted(pairs, key=lambda pair: pair[0] is not MERGE)
