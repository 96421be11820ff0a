"""Filesystems for fault tests: a disk whose power can be cut, and a small one that fills up.

Both skip the test where it may not mount.
"""

import contextlib
import os
import shutil
import subprocess
import time

import pytest

SEARCH_PATH = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/sbin"])


def run_tool(program, *arguments, or_skip=False):
    path = shutil.which(program, path=SEARCH_PATH)
    if path is None:
        pytest.skip(f"{program} is not installed")
    result = subprocess.run([path, *map(str, arguments)], capture_output=True, text=True, check=False)
    if or_skip and result.returncode != 0:
        pytest.skip(f"cannot mount here (it takes root): {result.stderr.strip()}")
    assert result.returncode == 0, result.stderr
    return result.stdout


class PowerCutDisk:
    """ext4 on a loop device, mounted at `path` inside a `with` block."""

    def __init__(self, path, megabytes=64):
        self.path = path
        self._image = path.with_name(path.name + ".img")
        self._megabytes = megabytes

    def __enter__(self):
        self.path.mkdir()
        with self._image.open("wb") as image:
            image.truncate(self._megabytes << 20)
        run_tool("mkfs.ext4", "-q", "-b", 4096, self._image)
        self._mount(or_skip=True)
        return self

    def __exit__(self, *failure):
        if self.path.is_mount():
            run_tool("umount", "--lazy", self.path)
        self._image.unlink()

    def sync(self):
        """Makes everything so far durable."""
        run_tool("sync", "--file-system", self.path)

    def cut_power(self, end_users=lambda: None):
        """Drops whatever has not been synced, calls `end_users`, then mounts the disk again."""
        run_tool("xfs_io", "-x", "-c", "shutdown", self.path)
        end_users()
        # A process that has been killed takes a moment to close its files.
        for _ in range(500):
            if subprocess.run(["umount", self.path], capture_output=True, check=False).returncode == 0:
                break
            time.sleep(0.01)
        assert not self.path.is_mount()
        self._mount()

    def _mount(self, or_skip=False):
        # Otherwise ext4 itself would save a program that forgets to sync: on a timer, and at a rename.
        run_tool("mount", "-o", "loop,commit=600,noauto_da_alloc", self._image, self.path, or_skip=or_skip)


@contextlib.contextmanager
def small_disk(path, kilobytes):
    path.mkdir()
    run_tool("mount", "-t", "tmpfs", "-o", f"size={kilobytes}k", "tmpfs", path, or_skip=True)
    try:
        yield path
    finally:
        run_tool("umount", "--lazy", path)


def remount_read_only(path):
    run_tool("mount", "-o", "remount,ro", path)
