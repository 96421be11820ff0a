"""A pytest plugin with the fixtures `sshd` and `etcd`, which start real servers on loopback."""

import contextlib
import os
import shutil
import time

import pytest
from testbed.etcd import Etcd
from testbed.sshd import SSHD, Sshd

ETCDS = {"system": shutil.which("etcd"), "newest": os.environ.get("MAKA_NEWEST_ETCD") or None}
SSHDS = {"system": SSHD, "newest": os.environ.get("MAKA_NEWEST_SSHD") or None}


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def make_certificates(box, directory):
    """An authority, what it has signed, and a stranger. etcd's gateway cannot work with "server-only"."""
    directory.mkdir()
    new_key = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key"]
    signed += ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    for name, options in {
        "ca": [],
        "stranger": [],
        "server": signed,
        "server-only": [*signed, "-addext", "extendedKeyUsage=serverAuth"],
        "client": signed,
    }.items():
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
        box.run(*new_key, "-subj", f"/O={name}", *files, *options, cwd=directory)
    return directory


def start_etcd(directory, release="system", options=(), **more):
    if ETCDS[release] is None:
        pytest.skip(
            "etcd is not installed" if release == "system" else "MAKA_NEWEST_ETCD does not name an etcd"
        )
    # Tests only kill its processes, which loses no write, and a stalled disk must not start an election.
    return contextlib.closing(
        Etcd(directory, ETCDS[release], options=["--unsafe-no-fsync", *options], **more)
    )


@pytest.fixture
def sshd(box, request):
    """Also makes the sandbox's ssh use it. It takes the same indirect parameter as `etcd`."""
    release = getattr(request, "param", "system")
    if SSHDS[release] is None:
        pytest.skip(
            "sshd is not installed" if release == "system" else "MAKA_NEWEST_SSHD does not name an sshd"
        )
    environment = {name: box.env[name] for name in ("PATH", "HOME", "GIT_CONFIG_NOSYSTEM")}
    with contextlib.closing(Sshd(box.path / "sshd", environment, SSHDS[release])) as server:
        box.env["GIT_SSH_COMMAND"] = server.client_command()
        yield server


@pytest.fixture
def etcd(box, request):
    """Three members; of the system's release, unless the test's indirect parameter says "newest"."""
    with start_etcd(box.path / "etcd", getattr(request, "param", "system")) as cluster:
        yield cluster
