"""OpenSSH's server on loopback, for the current user, with keys of its own."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import time
from pathlib import Path

from testbed.proxy import free_port

SSHD = shutil.which("sshd", path="/usr/sbin:/usr/local/sbin:/usr/bin")


def make_key(path: Path) -> Path:
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", path], check=True)
    return path


class Sshd:
    def __init__(self, directory: Path, environment: dict[str, str], program: str | None = SSHD) -> None:
        """Its sessions get `environment`. Its limits and penalties are the defaults."""
        self.directory = directory
        directory.mkdir(parents=True)
        self._keys = directory / "authorized_keys"
        self._keys.touch()
        self.key = self.authorize("user")
        self.user = getpass.getuser()
        if os.geteuid() == 0:
            # Its service would have made this. Debian's build has a place of its own.
            Path("/run/sshd" if program == SSHD else "/var/empty").mkdir(exist_ok=True)
        variables = " ".join(f'"{name}={value}"' for name, value in environment.items())
        self.port = free_port()
        (directory / "config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {make_key(directory / 'host')}\nPidFile none\n"
            f"AuthorizedKeysFile {self._keys}\nStrictModes no\nUsePAM no\nPasswordAuthentication no\n"
            f"KbdInteractiveAuthentication no\nPermitUserRC no\nSetEnv {variables}\n"
        )
        self._process = subprocess.Popen(
            [str(program), "-D", "-f", directory / "config", "-E", directory / "log"]
        )
        self.pid = self._process.pid
        while self._process.poll() is None:
            try:
                socket.create_connection(("127.0.0.1", self.port)).close()
                return
            except ConnectionError:
                time.sleep(0.01)
        raise RuntimeError(f"sshd did not start: {(directory / 'log').read_text()}")

    def authorize(self, name: str, forced_command: str | None = None) -> Path:
        key = make_key(self.directory / name)
        options = f'command="{forced_command}",restrict ' if forced_command else ""
        with self._keys.open("a") as keys:
            keys.write(options + key.with_suffix(".pub").read_text())
        return key

    def client_command(self, key: Path | None = None) -> str:
        """For GIT_SSH_COMMAND. The default key exchange would cost a tenth of a second of CPU each time."""
        options = [
            "IdentitiesOnly=yes",
            "StrictHostKeyChecking=no",
            "UserKnownHostsFile=/dev/null",
            "LogLevel=ERROR",
            "KexAlgorithms=curve25519-sha256",
        ]
        return shlex.join(
            ["ssh", "-F", "none", "-i", str(key or self.key), *(f"-o{option}" for option in options)]
        )

    def url(self, port: int | None = None) -> str:
        """To be followed by a path."""
        return f"ssh://{self.user}@127.0.0.1:{port or self.port}"

    def close(self) -> None:
        self._process.terminate()
        self._process.wait()
