"""An operation, and one run of it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar, cast

from .._access.access import Access
from .._access.settings import choose_access
from .._cluster.discovery import Discovery
from .._cluster.retirement import Retirement
from .._cluster.target import Target
from .._context import Context
from .._errors import KubeError
from .._http.client import DEFAULT_TIMEOUT, Client
from .._http.session import Session
from .._input.arguments import Declared
from .._input.options import MAX_SECONDS, Options, is_blank
from .._kinds.address import path_segment
from .._kinds.resource import Resource, option_name
from .._kinds.secrets import masked
from .._memory import Notes
from .._merging.history import DEFAULT_MANAGER
from .._objects import Object, dig, given, without, without_metadata
from .._options import (
    CommonOptions,
)
from .._results.change import Effect
from .._results.report import Report
from .connecting import login_id, plan_topic, with_notes

OptionsT = TypeVar("OptionsT", bound=CommonOptions, covariant=True)
OtherOptionsT = TypeVar("OtherOptionsT", bound=CommonOptions)


class Operation:
    """What a module is: a verb, its options, and what it acts on."""

    def __init__(
        self,
        verb: Callable[[Task[Any]], None],
        options: type[CommonOptions],
        *,
        groups: Sequence[type[Options]] = (),
        parameters: Declared | None = None,
        fields: Declared | None = None,
        query: Sequence[str] = (),
        resource: Resource | None = None,
        subresource: str = "",
        path: str = "",
        retirement: Retirement | None = None,
        connect: Callable[[Any, Context], Access] = choose_access,
        removes_what_is_left_out: bool = False,
    ) -> None:
        self.verb, self.options, self.connect = verb, options, connect
        # A task that prunes has to know whether it is its target's sole writer: see Caller.
        self.removes_what_is_left_out = removes_what_is_left_out
        # `resource` is None if the task's options name the kind. `path` is for operations such as /version.
        self.resource, self.subresource, self.path, self.retirement = resource, subresource, path, retirement
        # The API's names for the options that are fields of the object, and for those that go into the query.
        self.fields, self.query = list(fields or ()), query
        self.declared = {
            **{name: option for group in (options, *groups) for name, option in group.declared().items()},
            **{option_name(name): option for name, option in {**(parameters or {}), **(fields or {})}.items()},
        }

    @property
    def argument_spec(self) -> Object:
        return {name: option.spec for name, option in self.declared.items()}


class Request(NamedTuple):
    """What Ansible asks of one run."""

    # The validated options, and the names of those that were blank.
    values: Object
    blank: Collection[str] = ()
    check_mode: bool = False
    wants_diff: bool = False
    # Whether Ansible runs with -v.
    is_verbose: bool = False
    session_for: Callable[[Access, Context], Session] = Session
    # The options whose ~ and $VARIABLES the controller has expanded, as they name its own files.
    already_expanded: Collection[str] = ()


class Task(Generic[OptionsT]):
    """One run of an operation. A verb gets its options, its client and its targets here, and returns values."""

    def __init__(self, operation: Operation, request: Request, context: Context, report: Report) -> None:
        params = request.values
        self.operation = operation
        self.options = cast(OptionsT, operation.options(without(params, *map(option_name, operation.fields))))
        # `fields` and `query` use the API's names, such as labelSelector.
        self.fields = given({name: params[option_name(name)] for name in operation.fields})
        self.query = given({name: params[option_name(name)] for name in operation.query})
        self.blank_fields = [name for name in operation.fields if option_name(name) in request.blank]
        self.blank = request.blank
        self.context = context
        self.report = report
        self.dry_run = request.check_mode or bool(self.options.dry_run)
        self.wants_diff = request.wants_diff
        self.is_verbose = request.is_verbose
        self.joins_the_plan = True
        # A verb sets this before it connects, if hosts must run it in turn so that each knows what the others wrote.
        self.takes_turns = False
        # These run when the task ends. They save the notes and release the locks.
        self.cleanups = ExitStack()
        self.subresource = operation.subresource or self.options.subresource or ""
        self._session_for = request.session_for
        self._discovery: Discovery | None = None

    def with_options(self, options: OtherOptionsT) -> Task[OtherOptionsT]:
        """A copy of the task with other options, for a verb that hands its work on to another."""
        other = cast("Task[OtherOptionsT]", copy(self))
        other.options = options
        return other

    @cached_property
    def client(self) -> Client:
        access = self.operation.connect(self.options, self.context)
        if not access.trust.verify:
            self.report.warn(
                f"The TLS certificate of {access.server} is not verified: anyone on the way can pose as it."
            )
        client = Client(
            self._session_for(access, self.context),
            self.context,
            self.report,
            self._request_timeout,
            self.dry_run,
            has_default_timeout=self.options.request_timeout is None,
            login_id=login_id(access, self.context),
            log_lines=self.options.log_lines,
        )
        return self._in_the_run(client)

    @property
    def _request_timeout(self) -> float:
        return self.options.request_timeout or DEFAULT_TIMEOUT

    def _in_the_run(self, client: Client) -> Client:
        """The client with the run's notes and plan.

        Dry runs take turns at the plan, so each sees the others' writes.
        """
        memory = self.context.memory
        topic = plan_topic(client) if self.joins_the_plan and memory.is_shared else None
        notes = self.cleanups.enter_context(memory.notes(topic, exclusive=self.dry_run)) if topic else Notes({})
        client = with_notes(client, self.cleanups, takes_turns=self.takes_turns and not self.dry_run)
        if not (topic or self.dry_run):
            return client
        from .._plan.plan import DryRunPlan, RealRunPlan

        plan = DryRunPlan(notes, waits=self.options.wait) if self.dry_run else RealRunPlan(notes)
        if not topic:
            # This dry run does not know what earlier tasks would have made.
            plan.doubt()
        return replace(client, plan=plan)

    def skip_in_dry_run(self, why: str) -> None:
        """Reports a change that a dry run can neither make nor predict, such as a command's.

        The plan is then in doubt.
        """
        self.report.add_effect(Effect(why))
        self.report.skip(why)
        self.client.plan.doubt()

    def discovery(self, *, recalls: bool, patience: float | None = None) -> Discovery:
        self._discovery = self._discovery or Discovery(self.client, recalls=recalls, patience=patience)
        return self._discovery

    def was_misled(self, error: KubeError) -> bool:
        """Whether it failed, before any write, because a kind is no longer what we knew."""
        may_be = dig(error.status, "code") == 404 and not self.report.has_written
        return bool(may_be and self._discovery and self._discovery.proves_stale())

    @property
    def names_a_built_in_kind(self) -> bool:
        """Whether this is a module for any kind, and the task gives no api_version."""
        return not (self.operation.resource or self.options.api_version)

    def api_version_and_kind(self) -> tuple[str, str]:
        """Those that the options of a module for any kind stand for."""
        if not self.names_a_built_in_kind:
            return str(self.options.api_version), str(self.options.kind)
        found = self.discovery(recalls=True).built_in(str(self.options.kind))
        return found.api_version, found.kind

    def resource(self, *, missing_crd_ok: bool = False) -> Resource:
        """The resource that the task acts on: the module's own, or the one that api_version and kind name."""
        named, retirement = self.operation.resource, self.operation.retirement
        if named:
            return retirement.choose(self.client, named, self.subresource) if retirement else named
        api_version, kind = self.api_version_and_kind()
        discovery = self.discovery(recalls=True)
        found = discovery.resource(api_version, kind, self.subresource, missing_crd_ok=missing_crd_ok)
        # The server's 404 for an unknown subresource would look like a missing object.
        if self.subresource and found.served and self.subresource not in found.subresources:
            known = ", ".join(found.subresources) or "none"
            raise KubeError(f"{found.kind} has no subresource {self.subresource!r}. It has: {known}.")
        return found

    @property
    def waits(self) -> bool:
        return self.options.wait and not self.dry_run

    @property
    def wait_timeout(self) -> int:
        return min(self.options.wait_timeout, MAX_SECONDS)

    def collection(self, body: Any = None, resource: Resource | None = None) -> Target:
        resource, options = resource or self.resource(), self.options
        namespace = None
        named = options.namespace
        everywhere = "namespace" not in self.operation.declared or options.all_namespaces
        if resource.namespaced and not everywhere:
            namespace = _agreed("namespace", named, body) or self.client.access.namespace
            path_segment(namespace, "namespace")
        elif resource.namespaced and named:
            raise KubeError("Give namespace or all_namespaces, not both.")
        write_options = {
            "fieldManager": options.field_manager or DEFAULT_MANAGER,
            "fieldValidation": options.field_validation,
        }
        return Target(self.client, resource, namespace, write_options=write_options)

    def target(self, body: Any = None, resource: Resource | None = None) -> Target:
        name = _agreed("name", self.options.name, body)
        if name is None:
            raise KubeError("The object has no name. Give name, or metadata.name.")
        path_segment(name, "name")
        return self.collection(body, resource)._replace(name=name, subresource=self.subresource)

    def shown(self, obj: Object, *, reveal: bool = False) -> Object:
        """The object for the result.

        Secret values are masked, unless the task exists to read them and says `reveal`.
        """
        if not self.options.show_managed_fields:
            obj = without_metadata(obj, "managedFields")
        return obj if reveal else masked(obj)

    def fetch(self, url: str, *, allows_http: bool = False) -> tuple[str, str]:
        from .._http.download import download

        return download(self.context, self._request_timeout, url, allows_http=allows_http)

    def returns(self, **values: Any) -> None:
        self.report.returns(**values)


def _agreed(key: str, option: object, body: Any) -> Any:
    """The name or namespace, from the option or from the body's metadata. Raises if the two differ."""
    own = dig(body, "metadata", key)
    if option is not None and own not in (None, "", option):
        raise KubeError(f"{key} is {option!r}, but metadata.{key} is {own!r}. Make them agree, or give only one.")
    if option is None and is_blank(own) and key in dig(body, "metadata", default=()):
        raise KubeError(f"metadata.{key} is blank. Give it a value, leave it out, or give the option {key}.")
    return option or own
