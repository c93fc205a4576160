"""Collects what is wrong with an input's documents, to report it all at once."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from .._errors import BadConnectionError, KubeError, is_outage
from .._input.manifests import Manifest, Mistake
from .._objects import dig

# More mistakes than this would make the result too large for AWX.
MOST_SHOWN = 100


class Mistakes:
    """The errors found so far, each with the document that caused it. Threads may share it."""

    def __init__(self, documents: list[Manifest | Mistake]) -> None:
        self._places = {each.origin: place for place, each in enumerate(documents)}
        self._found = [each for each in documents if isinstance(each, Mistake)]

    def __bool__(self) -> bool:
        return bool(self._found)

    @contextmanager
    def noted_at(self, origin: str) -> Iterator[None]:
        """Notes an error of the block as this document's mistake, and lets the task go on with the other documents."""
        try:
            yield
        except KubeError as error:
            if stops_the_task(error):
                raise _placed(origin, error) from None
            self._found.append(Mistake(origin, _placed(origin, error)))

    @contextmanager
    def raised_at_the_end(self) -> Iterator[None]:
        """Raises all mistakes as one error, in the input's order. An error that ends the block comes last."""
        last = []
        try:
            yield
        except KubeError as error:
            last.append(error)
        in_order = sorted(self._found, key=lambda each: self._places[each.origin])
        if errors := [each.error for each in in_order] + last:
            raise _as_one(errors)


@contextmanager
def at(origin: str) -> Iterator[None]:
    """Puts the document's origin, such as its file, before the message of an error in the block."""
    try:
        yield
    except KubeError as error:
        raise _placed(origin, error) from None


def stops_the_task(error: KubeError) -> bool:
    """Whether every other document would fail in the same way."""
    return is_outage(error) or isinstance(error, BadConnectionError) or dig(error.status, "code") == 401


def _placed(origin: str, error: KubeError) -> KubeError:
    return KubeError(f"{origin}: {error}", error.status)


def _as_one(errors: list[KubeError]) -> KubeError:
    if len(errors) == 1:
        return errors[0]
    numbered = [f"({number}) {error}" for number, error in enumerate(errors[:MOST_SHOWN], 1)]
    rest = [f"And {len(errors) - MOST_SHOWN} more."] if len(errors) > MOST_SHOWN else []
    status = next((error.status for error in errors if error.status), None)
    return KubeError(" ".join([f"There are {len(errors)} problems.", *numbered, *rest]), status)
