"""Filesystems that lack or add something. Each skips the test where it cannot be mounted."""

import contextlib

from power_cut import run_tool


@contextlib.contextmanager
def _mounted(path, *command):
    path.mkdir()
    run_tool(*command, path, or_skip=True)
    try:
        yield path
    finally:
        run_tool("umount", "--lazy", path)


def _image(directory, *make):
    image = directory / "image"
    with image.open("wb") as file:
        file.truncate(320 << 20)
    run_tool(*make, image)
    return image


@contextlib.contextmanager
def overlay(directory):
    """What `directory`/lower holds is its lower layer."""
    # The upper layer cannot itself be on overlayfs, as a container's files are.
    with _mounted(directory / "layers", "mount", "-t", "tmpfs", "tmpfs") as layers:
        for path in (directory / "lower", layers / "upper", layers / "work"):
            path.mkdir(exist_ok=True)
        options = f"lowerdir={directory}/lower,upperdir={layers}/upper,workdir={layers}/work"
        with _mounted(directory / "mount", "mount", "-t", "overlay", "-o", options, "overlay") as path:
            yield path


def ntfs(directory):
    """It ignores case, lists every name in lower case, and has hard links."""
    image = _image(directory, "mkntfs", "--quiet", "--fast", "--force")
    return _mounted(directory / "mount", "lowntfs-3g", "-o", "ignore_case", image)


@contextlib.contextmanager
def exfat(directory):
    """It ignores case but keeps it, and has no hard links, symlinks or modes."""
    device = run_tool("losetup", "--find", "--show", _image(directory, "mkfs.exfat"), or_skip=True).strip()
    try:
        with _mounted(directory / "mount", "mount.exfat-fuse", device) as path:
            yield path
    finally:
        run_tool("losetup", "--detach", device)


def xfs(directory):
    """It has reflinks."""
    return _mounted(
        directory / "mount", "mount", "-o", "loop", _image(directory, "mkfs.xfs", "-m", "reflink=1")
    )
