"""An etcd cluster on loopback, with a proxy before each member's two ports."""

import base64
import json
import os
import shutil
import signal
import ssl
import subprocess
import time
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from testbed.proxy import Link, Proxy, free_port


class Member:
    def __init__(self, directory: Path, name: str, round_trip: float) -> None:
        self.name = name
        self.data = directory / name
        self.client_port, self.peer_port = free_port(), free_port()
        self.clients, self.peers = Proxy(self.client_port, round_trip), Proxy(self.peer_port)
        self.peer_url = f"http://127.0.0.1:{self.peers.port}"
        self.process: subprocess.Popen[bytes] | None = None

    def signal(self, number: signal.Signals) -> None:
        if self.process:
            self.process.send_signal(number)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None


class Etcd:
    def __init__(
        self,
        directory: Path,
        program: str,
        size: int = 3,
        round_trip: float = 0,
        tls: Path | None = None,
        options: Sequence[str] = (),
    ) -> None:
        """`tls` is a directory with ca.pem, server.pem, server.key, client.pem and client.key."""
        directory.mkdir(parents=True)
        self.directory = directory
        self.program = program
        self.tls = tls
        self.options = options
        self.members = [Member(directory, f"m{number}", round_trip) for number in range(size)]
        self.start_all()

    def url(self, prefix: str = "") -> str:
        endpoints = ",".join(f"127.0.0.1:{member.clients.port}" for member in self.members)
        return f"etcd{'s' if self.tls else ''}://{endpoints}/{prefix}".rstrip("/")

    def _own_url(self, member: Member) -> str:
        return f"http{'s' if self.tls else ''}://127.0.0.1:{member.client_port}"

    def _identity(self, member: Member) -> list[str]:
        cluster = ",".join(f"{each.name}={each.peer_url}" for each in self.members)
        return [
            f"--name={member.name}",
            f"--data-dir={member.data}",
            f"--initial-cluster={cluster}",
            f"--initial-advertise-peer-urls={member.peer_url}",
        ]

    def start(self, member: Member) -> None:
        options = [
            f"--listen-peer-urls=http://127.0.0.1:{member.peer_port}",
            "--heartbeat-interval=50",
            "--election-timeout=500",
            "--pre-vote",
        ]
        options += [
            f"--listen-client-urls={self._own_url(member)}",
            f"--advertise-client-urls={self._own_url(member)}",
        ]
        if self.tls:
            options += [
                f"--cert-file={self.tls}/server.pem",
                f"--key-file={self.tls}/server.key",
                f"--trusted-ca-file={self.tls}/ca.pem",
                "--client-cert-auth",
            ]
        with (self.directory / f"{member.name}.log").open("a") as log:
            environment = {"ETCD_UNSUPPORTED_ARCH": "arm64"} if os.uname().machine == "aarch64" else {}
            member.process = subprocess.Popen(
                [self.program, *self._identity(member), *options, *self.options],
                stdout=log,
                stderr=log,
                env=environment,
            )

    def start_all(self) -> None:
        for member in self.members:
            if not member.process:
                self.start(member)
        self.wait_until_healthy()

    def restart(self, *options: str) -> None:
        """With more options. It waits only until each member serves, since they may break the gateway."""
        self.options = [*self.options, *options]
        logs = [self.directory / f"{member.name}.log" for member in self.members]
        for member, log in zip(self.members, logs, strict=True):
            member.kill()
            log.unlink()
            self.start(member)
        deadline = time.monotonic() + 60
        while not all("ready to serve client requests" in log.read_text() for log in logs):
            if time.monotonic() > deadline:
                raise TimeoutError("etcd did not start again")
            time.sleep(0.05)

    def post(self, member: Member, method: str, body: dict[str, Any]) -> Any:
        context = (
            ssl.create_default_context(cafile=self.tls / "ca.pem")
            if self.tls
            else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        )
        if self.tls:
            context.load_cert_chain(self.tls / "client.pem", self.tls / "client.key")
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
        )
        with opener.open(
            f"{self._own_url(member)}/v3/{method}", json.dumps(body).encode(), timeout=10
        ) as answer:
            return json.load(answer)

    def wait_until_healthy(self) -> None:
        deadline = time.monotonic() + 60
        for member in self.members:
            while True:
                try:
                    self.post(member, "kv/range", {"key": base64.b64encode(b"health").decode()})
                    break
                except OSError:
                    if time.monotonic() > deadline:
                        raise
                    time.sleep(0.05)

    def leader(self) -> Member:
        self.wait_until_healthy()
        statuses = {member: self.post(member, "maintenance/status", {}) for member in self.members}
        return next(
            (
                member
                for member, status in statuses.items()
                if status.get("leader") == status["header"]["member_id"]
            ),
            self.members[0],
        )

    def isolate(self, member: Member) -> None:
        """Parts it from its peers, both ways. Clients still reach it."""
        number = int(self.post(member, "maintenance/status", {})["header"]["member_id"])
        sender = f"X-Server-From: {number:x}".encode()

        def is_its(link: Link) -> bool:
            return sender in link.opening

        for other in self.members:
            other.peers.stalls = (lambda link: True) if other is member else is_its

    def heal(self) -> None:
        for member in self.members:
            member.clients.heal()
            member.peers.heal()
            member.signal(signal.SIGCONT)
        self.start_all()

    def _tool(self, name: str) -> str:
        beside = Path(self.program).with_name(name)
        return str(beside if beside.exists() else beside.with_name("etcdctl"))

    def save_snapshot(self, path: Path) -> None:
        command = [
            self._tool("etcdctl"),
            f"--endpoints={self._own_url(self.members[0])}",
            "snapshot",
            "save",
            str(path),
        ]
        subprocess.run(command, check=True, capture_output=True, env={"ETCDCTL_API": "3"})

    def restore_snapshot(self, path: Path) -> None:
        for member in self.members:
            member.kill()
            shutil.rmtree(member.data)
            command = [self._tool("etcdutl"), "snapshot", "restore", str(path), *self._identity(member)]
            subprocess.run(command, check=True, capture_output=True, env={"ETCDCTL_API": "3"})
        self.start_all()

    def close(self) -> None:
        for member in self.members:
            member.kill()
            member.clients.close()
            member.peers.close()
