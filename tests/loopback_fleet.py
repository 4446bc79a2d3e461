# SPDX-License-Identifier: GPL-2.0-only
"""Real sshd instances on loopback, one for each host of a test's fleet."""

import os
import shlex
import socket
import subprocess
import time
from pathlib import Path

from suite_runs import LAB, ROOT
from vpmu_lab import cache


class LoopbackFleet:
    """A context manager. Only the names given to add() or add_unreachable() lead anywhere."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.ssh_config = folder / "ssh_config"
        self._key = folder / "key"
        self._servers: list[subprocess.Popen] = []
        self._reserved: list[socket.socket] = []
        subprocess.check_call(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self._key])
        (folder / "known_hosts").write_text("fleet " + (folder / "key.pub").read_text())
        self.ssh_config.write_text(
            f"HostName 127.0.0.1\nHostKeyAlias fleet\nUserKnownHostsFile {folder}/known_hosts\n"
            f"IdentityFile {self._key}\nIdentitiesOnly yes\nIdentityAgent none\n"
            "KexAlgorithms curve25519-sha256\n")
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)  # sshd insists on it

    def __enter__(self) -> "LoopbackFleet":
        return self

    def __exit__(self, *_error) -> None:
        for server in self._servers:
            server.terminate()
            server.wait()
        for reserved in self._reserved:
            reserved.close()

    def add_unreachable(self, name: str) -> int:
        """Holds a port without listening, so that nothing but our sshd can come to answer there."""
        reserved = socket.socket()
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        self._reserved.append(reserved)
        with self.ssh_config.open("a") as config:
            config.write(f"Host {name}\n  Port {reserved.getsockname()[1]}\n")
        return reserved.getsockname()[1]

    def add(self, name: str, forced_command: str = "") -> None:
        """forced_command is a shell line that finds ours in $SSH_ORIGINAL_COMMAND."""
        port = self.add_unreachable(name)
        config, log = self.folder / f"{name}.conf", self.folder / f"{name}.log"
        config.write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {self._key}\nPidFile none\nUsePAM no\n"
            f"AuthorizedKeysFile {self._key}.pub\nStrictModes no\nPasswordAuthentication no\n"
            f"KbdInteractiveAuthentication no\nSetEnv HOME={self.folder}\n"
            + (f"ForceCommand {forced_command}\n" if forced_command else ""))
        log.touch()
        self._servers.append(subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", config, "-E", log]))
        while "Server listening" not in log.read_text():
            assert self._servers[-1].poll() is None, log.read_text()
            time.sleep(0.02)

    def add_lab(self, name: str, *options: str) -> None:
        """A host whose commands run in a freshly booted lab."""
        lab = shlex.join(["env", f"VPMU_CHECK_CACHE={cache.root()}", str(LAB), "exec", *options])
        self.add(name, f'{lab} -- "$SSH_ORIGINAL_COMMAND"')

    def command(self, *arguments) -> list[str]:
        return [f"{ROOT}/scripts/fleet", f"--ssh-options=-F {self.ssh_config}",
                *map(str, arguments)]

    def run(self, *arguments, **options) -> subprocess.CompletedProcess:
        return subprocess.run(self.command(*arguments), capture_output=True, text=True,
                              timeout=600, check=False, **options)
