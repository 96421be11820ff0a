"""Fixtures that every end-to-end test shares. `support/sandbox.py` has the helpers that they return."""

import pytest
from sandbox import GITS, Sandbox
from servers import etcd, sshd  # noqa: F401


@pytest.fixture
def box(tmp_path):
    """An empty home and directory, with the system's git."""
    return Sandbox(tmp_path)


@pytest.fixture(params=list(GITS))
def each_git(request, tmp_path):
    """The same, once with the system's git and once with the newest."""
    if GITS[request.param] is None:
        pytest.skip("MAKA_NEWEST_GIT does not name a git")
    return Sandbox(tmp_path, GITS[request.param])
