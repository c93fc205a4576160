"""Finds Vault ciphertext in a chart's rendered output."""

from __future__ import annotations

import base64

# The line after the header has 80 digits of the random salt, so its start identifies the file.
SAMPLE_LENGTH = 60


def contains_ciphertext(rendered: str, encrypted_file: bytes) -> bool:
    """Also finds it in base64, once or twice encoded, at any offset and with any line wrapping."""
    sample = encrypted_file.partition(b"\n")[2].strip()[:SAMPLE_LENGTH]
    if len(sample) < SAMPLE_LENGTH:
        return False
    encoded = _list_base64_forms(sample)
    encoded_twice = [form for each in encoded for form in _list_base64_forms(each)]
    text = "".join(rendered.split()).encode()
    return any(form in text for form in [sample, *encoded, *encoded_twice])


def _list_base64_forms(data: bytes) -> list[bytes]:
    """One for each alignment. The last four characters are dropped, since they depend on the bytes that follow."""
    return [base64.b64encode(data[offset:])[:-4] for offset in range(3)]
