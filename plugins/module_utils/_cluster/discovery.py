"""Which kinds a server serves. Discovery is asked about one API version at a time, and only when needed."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Iterator

from .._errors import KubeError, MissingCrdError, NotServedError, status_of
from .._http.calls import Call
from .._http.client import Client
from .._kinds.built_in import BUILT_IN_GROUPS
from .._kinds.resource import Resource, api_root, built_in_kinds, group_of, spelt
from .._objects import Object

API_VERSION = re.compile(r"([a-z0-9][-a-z0-9.]*/)?[a-z0-9][-a-z0-9]*")
LAG_TRIES, LAG_PAUSE = 5, 0.1
KINDS_NOTE = "kinds/"


class Discovery:
    def __init__(self, client: Client, *, recalls: bool = False, patience: float | None = None) -> None:
        """With `recalls`, the answer that an earlier task got from discovery is used again.

        That is safe only for a task whose first request would get a 404 if the answer were out of date.
        `patience` limits the seconds for which a request is retried.
        """
        self._client, self._recalls, self._patience = client, recalls, patience
        self._served: dict[str, list[Object]] = {}
        self._versions: dict[str, list[str]] | None = None
        self._assumed: set[Resource] = set()
        self._was_misled = False

    def serves(self, resource: Resource, subresource: str = "") -> bool:
        name = f"{resource.plural}/{subresource}".rstrip("/")
        return any(entry["name"] == name for entry in self.entries(resource.api_version))

    def find(self, api_version: str, kind: str, subresource: str = "") -> Resource | None:
        known = (each for each in self.known(api_version) if not subresource or subresource in each.subresources)
        return self.assume(_of_kind(known, kind)) or _of_kind(self.asked(api_version), kind)

    def known(self, api_version: str) -> list[Resource]:
        """The kinds that are known without a request. Pass the one that you use to assume(), for proves_stale().

        With the server 50 ms away, a play of 15 reads would take 4.0 s without this, and not 3.3 s.
        """
        if self._was_misled or api_version in self._served:
            return []
        return self._recalled(api_version) or built_in_kinds(api_version)

    def _recalled(self, api_version: str) -> list[Resource]:
        may_recall = self._recalls and not self._was_misled
        recalled = self._client.notes.get(self._key(api_version)) if may_recall else None
        return _resources(api_version, recalled or [])

    def asked(self, api_version: str) -> list[Resource]:
        return _resources(api_version, self.entries(api_version))

    def assume(self, resource: Resource | None) -> Resource | None:
        self._assumed.update(filter(None, [resource]))
        return resource

    def proves_stale(self) -> bool:
        """Asks the server after a 404, and tells whether an assumed kind is missing or has another plural or scope."""
        if self._was_misled:
            return False
        self._was_misled = any(
            (each.plural, each.namespaced) not in [(now.plural, now.namespaced) for now in self.asked(each.api_version)]
            for each in self._assumed
        )
        return self._was_misled

    def built_in(self, word: str) -> Resource:
        """The built-in kind that a word such as `deployment` names, in the group and version that kubectl would use."""
        if found := spelt(word, built_in_kinds("v1")) or spelt(word, self._built_in_resources()):
            return found
        nearest = _nearest_kind(word, self._built_in_resources())
        raise KubeError(
            f"{self._client.access.server} serves no built-in kind {word}. "
            + (f"The nearest is {nearest}. " if nearest else "")
            + "For a custom kind, give api_version, such as example.com/v1."
        )

    def _built_in_resources(self) -> Iterator[Resource]:
        """In the server's order of preference, which kubectl follows. A version is asked for when it is reached."""
        for group, api_versions in self.groups().items():
            if group in BUILT_IN_GROUPS:
                for api_version in api_versions:
                    yield from self._recalled(api_version) or self.asked(api_version)

    def find_in_group(self, group: str, kind: str) -> Resource | None:
        found = (self.find(api_version, kind) for api_version in self.groups().get(group, ()))
        return next(filter(None, found), None)

    def resource(self, api_version: str, kind: str, subresource: str = "", *, missing_crd_ok: bool = False) -> Resource:
        """With `missing_crd_ok`, a kind that only lacks its CRD draws a warning, and has no objects.

        So it does in a dry run whose plan is in doubt, as an earlier task might have installed the CRD.
        """
        found = self.find(api_version, kind, subresource)
        lacks_crd = not found and self.lacks_crd(api_version, kind)
        if found := found or self.find(api_version, kind):
            return found
        message = f"{self._client.access.server} does not serve the kind {kind} in {api_version}."
        message += f" {self._advice(api_version, kind)}."
        if not (lacks_crd and (missing_crd_ok or self._client.plan.is_in_doubt)):
            raise (MissingCrdError if lacks_crd else NotServedError)(message, status_of(404, "NotFound"))
        self._client.warn(message)
        return Resource(api_version, kind, kind.lower(), namespaced=True, served=False)

    def lacks_crd(self, api_version: str, kind: str) -> bool:
        group = group_of(api_version)
        # Every CRD's group has a dot.
        if "." not in group or group in BUILT_IN_GROUPS or spelt(kind, self.asked(api_version)):
            return False
        # The list of groups lags a moment behind a CRD that comes or goes. If it keeps listing a version whose own
        # path answers 404, then a gateway gave that 404, and the CRD may well exist.
        for _ in range(LAG_TRIES):
            if self.entries(api_version) or api_version not in self.groups().get(group, ()):
                return not self.find_in_group(group, kind)
            time.sleep(LAG_PAUSE)
            self.forget(api_version)
        return False

    def give_up_on(self, api_version: str) -> None:
        self._served[api_version] = []

    def forget(self, api_version: str) -> None:
        self._served.pop(api_version, None)
        self._versions = None

    def _advice(self, api_version: str, kind: str) -> str:
        if other := self.find_in_group(group_of(api_version), kind):
            return f"Use api_version {other.api_version}"
        if nearest := _nearest_kind(kind, self.asked(api_version)):
            return f"The nearest kind is {nearest}"
        return "Check both names, and that its CRD is installed or its API is switched on"

    def entries(self, api_version: str) -> list[Object]:
        if not API_VERSION.fullmatch(api_version):
            raise KubeError(f"{api_version!r} is not an API version, such as v1 or apps/v1.")
        if api_version not in self._served:
            try:
                self._served[api_version] = (
                    self._ask(api_root(api_version), f"the kinds of {api_version}").get("resources") or []
                )
            except NotServedError:
                self._served[api_version] = []
            self._client.notes.put(self._key(api_version), self._served[api_version])
        return self._served[api_version]

    def groups(self) -> dict[str, list[str]]:
        """The API versions of each group, the preferred one first."""
        if self._versions is None:
            groups = self._ask("/apis", "the API groups")["groups"]
            versions = {each["name"]: [one["groupVersion"] for one in each["versions"]] for each in groups}
            self._versions = {"": ["v1"], **versions}
        return self._versions

    def _ask(self, path: str, what: str) -> Object:
        return self._client.send(
            Call("GET", path, f"discover {what}", is_discovery=True, patience=self._patience)
        ).json()

    def _key(self, api_version: str) -> str:
        return f"{KINDS_NOTE}{self._client.login_id}/{self._client.dry_run}/{api_version}"


def forget_kinds(client: Client) -> None:
    """Drops the run's notes on discovery. Call it when a task has changed which kinds the server serves."""
    client.notes.delete(*client.notes.keys_under(KINDS_NOTE))


def _resources(api_version: str, entries: list[Object]) -> list[Resource]:
    """The resources with the most verbs come first.

    OpenShift lists the kind Template as both `templates` and `processedtemplates`, and only the first stores objects.
    """
    paths = [each["name"].partition("/") for each in entries]
    resources = [
        Resource(
            api_version,
            each["kind"],
            each["name"],
            each["namespaced"],
            tuple(subresource for plural, _, subresource in paths if subresource and plural == each["name"]),
            verbs=tuple(each.get("verbs") or ()),
            other_names=(*filter(None, [each.get("singularName")]), *(each.get("shortNames") or ())),
        )
        for each in entries
        if "/" not in each["name"]
    ]
    return sorted(resources, key=lambda each: -len(each.verbs))


def _nearest_kind(word: str, resources: Iterable[Resource]) -> str | None:
    from difflib import get_close_matches

    kinds = {spelling: each.kind for each in resources for spelling in each.spellings}
    return next((kinds[each] for each in get_close_matches(word.lower(), kinds, n=1, cutoff=0.7)), None)


def _of_kind(resources: Iterable[Resource], kind: str) -> Resource | None:
    return next((each for each in resources if each.kind == kind), None)
