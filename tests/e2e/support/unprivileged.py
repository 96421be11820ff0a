"""A pytest plugin with the fixture `user_box`, for tests of permissions, which root would bypass."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from sandbox import BIN, Sandbox

NOBODY = 65534


class UnprivilegedSandbox(Sandbox):
    user = NOBODY

    def __init__(self, directory):
        super().__init__(directory)
        # The build directory may be out of this user's reach.
        programs = self.path / "bin"
        programs.mkdir()
        shutil.copy(BIN / "git-remote-maka", programs)
        self.env["PATH"] = self.env["PATH"].replace(str(BIN), str(programs), 1)
        for path in [self.path, *self.path.rglob("*")]:
            os.chown(path, NOBODY, NOBODY)

    def options(self, cwd=None, env=None):
        return super().options(cwd, env) | {"user": self.user, "group": NOBODY, "extra_groups": []}


@pytest.fixture
def user_box():
    """Like `box`, but its programs never run as root."""
    # Pytest's own directories are closed to other users.
    directory = Path(tempfile.mkdtemp(prefix="maka-test-")).resolve()
    yield UnprivilegedSandbox(directory) if os.geteuid() == 0 else Sandbox(directory)
    subprocess.run(["chmod", "-R", "u+rwX", directory], check=True)
    shutil.rmtree(directory)
