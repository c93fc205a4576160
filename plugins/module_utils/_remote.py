"""Runs a task that the courier has brought to another process. Its arguments are validated already."""

from __future__ import annotations

import base64
import json
import stat
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from ._context import Context, module_context
from ._http.session import LoopTransportCache
from ._memory_snapshot import MemorySnapshot, pack, unpack
from ._objects import Object
from ._playbook import PlaybookScan
from ._task.perform import perform
from ._task.task import Operation, Request

# A key of the result that the action plugin takes out: what the task has for the run's memory.
TO_CONTROLLER = "_to_controller"
# A key of the result: the task has stopped before its first write, and must be sent again with the playbook's scan.
NEEDS_PLAYBOOK_SCAN = "_needs_playbook_scan"
# The key for the result as one string. Ansible would take a key such as __ansible_type in the user's data for its own.
RESULT_TEXT = "_result"
# Only Mitogen's process runs more than one task.
TRANSPORTS = LoopTransportCache()


def run_sent(operation: Operation, arguments: Object) -> Object:
    """`arguments` are the courier's."""
    _set_open_file_limit(arguments["open_file_limit"])
    result = _run_task(operation, unpack(arguments["task"]), arguments["loop_id"])
    if not arguments["returns_text"]:
        return result
    # Ansible adds its own warnings to ours, so it has to see them.
    warnings = {"warnings": result.pop("warnings")} if "warnings" in result else {}
    return {**warnings, RESULT_TEXT: json.dumps(result)}


def _set_open_file_limit(limit: int) -> None:
    if limit:
        import resource

        hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(limit, hard_limit), hard_limit))


def _run_task(operation: Operation, sent: Object, loop_id: str) -> Object:
    memory = MemorySnapshot(**sent["memory"])
    missing: Object = {}

    def get_playbook_scan() -> PlaybookScan:
        if "playbook_scan" not in sent:
            missing[NEEDS_PLAYBOOK_SCAN] = True
        memory.require(not missing)
        return PlaybookScan.from_json(sent["playbook_scan"])

    context = module_context(sent["context"], memory)._replace(scan_playbook=get_playbook_scan)
    if async_folder := context.environment.get("ANSIBLE_ASYNC_DIR"):
        _make_private(context.locate(async_folder))
    request = Request(**sent["request"], session_for=partial(TRANSPORTS.create_session, loop_id))
    if sent["files"]:
        result = _perform_with_files(operation, request, context, sent["files"])
    else:
        result = perform(operation, request, context)
    if memory.is_shared:
        result[TO_CONTROLLER] = pack(memory.get_use(with_credentials=sent["shares_credentials"])._asdict())
    return {**result, **missing}


def _perform_with_files(operation: Operation, request: Request, context: Context, files: Object) -> Object:
    """Lays the controller's files out under a private folder, each at its own path, for as long as the task runs."""
    from ._private_folder import PrivateFolder

    with closing(PrivateFolder()) as folder:
        root = str(folder.path)
        for path, content in files["contents"].items():
            _lay_out(Path(root + path), content)
        found = {written: root + path for written, path in files["found"].items()}
        result = perform(operation, request, context._replace(found=found))
    # Messages should name the controller's files.
    if "msg" in result:
        result["msg"] = result["msg"].replace(root, "")
    if "warnings" in result:
        result["warnings"] = [each.replace(root, "") for each in result["warnings"]]
    return result


def _lay_out(path: Path, content: str | None) -> None:
    """Makes the file, or a folder if there is no content."""
    if content is None:
        path.mkdir(parents=True, exist_ok=True)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(base64.b64decode(content))


def _make_private(folder: Path) -> None:
    """Closes the async folder to other users.

    Ansible leaves results there with mode 0644, and they may hold Secrets.
    """
    with suppress(OSError):
        # A folder in which anyone may write is shared on purpose.
        if not folder.stat().st_mode & stat.S_IWOTH:
            folder.chmod(stat.S_IRWXU)
