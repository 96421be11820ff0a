"""A pytest plugin with the fixtures `sshd` and `etcd`, which start real servers on loopback."""

import contextlib
import os
import shutil

import pytest
from testbed.etcd import Etcd
from testbed.sshd import SSHD, Sshd

ETCDS = {"system": shutil.which("etcd"), "newest": os.environ.get("MAKA_NEWEST_ETCD") or None}


def start_etcd(directory, release="system", **more):
    if ETCDS[release] is None:
        pytest.skip(
            "etcd is not installed" if release == "system" else "MAKA_NEWEST_ETCD does not name an etcd"
        )
    # Tests only kill its processes, which loses no write, and a stalled disk must not start an election.
    return contextlib.closing(Etcd(directory, ETCDS[release], options=["--unsafe-no-fsync"], **more))


@pytest.fixture
def sshd(box):
    """Also makes the sandbox's ssh use it."""
    if SSHD is None:
        pytest.skip("sshd is not installed")
    with contextlib.closing(
        Sshd(box.path / "sshd", {name: box.env[name] for name in ("PATH", "HOME", "GIT_CONFIG_NOSYSTEM")})
    ) as server:
        box.env["GIT_SSH_COMMAND"] = server.client_command()
        yield server


@pytest.fixture
def etcd(box, request):
    """Three members; of the system's release, unless the test's indirect parameter says "newest"."""
    with start_etcd(box.path / "etcd", getattr(request, "param", "system")) as cluster:
        yield cluster
