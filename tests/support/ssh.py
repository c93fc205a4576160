"""An SSH server on loopback. Unlike sshd, it needs no system user when the tests run as root."""

import asyncio
import os
import tempfile
import threading
from contextlib import suppress

import asyncssh

from tests.support.ansible import MODULE_PYTHON
from tools import BUILD, programs


class SshHost:
    """Runs commands in its folder, with its own environment. `variables` reach it through OpenSSH's client."""

    def __init__(self, folder, environment=None):
        self.folder = folder
        # All tests share one cache, so that each does not compile the runtime again.
        directories = {"HOME": str(folder), "TMPDIR": str(folder), "XDG_CACHE_HOME": str(BUILD / "cache")}
        self.environment = {"PATH": os.defpath, **directories, **(environment or {})}
        # Each command that it ran, and all that they got as input.
        self.commands, self.received = [], bytearray()
        self._connections = set()

    def __enter__(self):
        self.folder.mkdir(exist_ok=True)
        host_key, user_key = (asyncssh.generate_private_key("ssh-ed25519") for _ in range(2))
        (self.folder / "user_key").touch(0o600)
        user_key.write_private_key(self.folder / "user_key")
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(self._listen(host_key, user_key))
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        # The path of a socket must be short.
        self._sockets = tempfile.TemporaryDirectory(dir="/tmp")
        port, known_hosts = self._server.get_port(), self.folder / "known_hosts"
        known_hosts.write_text(f"[127.0.0.1]:{port} {host_key.export_public_key().decode()}")
        sharing = f"-o ControlMaster=auto -o ControlPersist=60 -o ControlPath={self._sockets.name}/ssh"
        self.variables = {
            "ansible_connection": "ssh",
            "ansible_host": "127.0.0.1",
            "ansible_port": port,
            "ansible_ssh_private_key_file": str(self.folder / "user_key"),
            "ansible_ssh_args": f"-F /dev/null -o UserKnownHostsFile={known_hosts} {sharing}",
            "ansible_ssh_executable": str(programs.installed("openssh") / "ssh"),
            "ansible_ssh_transfer_method": "piped",
            "ansible_ssh_use_tty": False,
            "ansible_python_interpreter": MODULE_PYTHON,
        }
        return self

    def __exit__(self, *_):
        """The client's shared connection ends when the server hangs up."""
        for each in (self._server, *self._connections):
            self._loop.call_soon_threadsafe(each.close)
        self._sockets.cleanup()

    async def _listen(self, host_key, user_key):
        return await asyncssh.listen(
            "127.0.0.1",
            0,
            server_host_keys=[host_key],
            authorized_client_keys=asyncssh.import_authorized_keys(user_key.export_public_key().decode()),
            acceptor=self._connections.add,
            process_factory=self._run,
            encoding=None,
        )

    async def _run(self, session):
        self.commands.append(session.command)
        pipe = asyncio.subprocess.PIPE
        shell = await asyncio.create_subprocess_shell(
            session.command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=self.folder, env=self.environment
        )
        feeding = asyncio.create_task(self._feed(session.stdin, shell.stdin))
        with suppress(ConnectionError):
            await asyncio.gather(_relay(shell.stdout, session.stdout), _relay(shell.stderr, session.stderr))
            session.exit(await shell.wait())
        feeding.cancel()

    async def _feed(self, source, sink):
        with suppress(ConnectionError, asyncssh.Error):
            while data := await source.read(2**16):
                self.received += data
                sink.write(data)
                await sink.drain()
        sink.close()


async def _relay(source, sink):
    while data := await source.read(2**16):
        sink.write(data)
