"""Overlayfs, filesystems that ignore case or lack hard links, and reflinks."""

import random
import signal

import filesystems
import pytest
from contention import push_beside_gc, race_for_one_branch
from killed_pushes import kill_pushes
from power_cut import run_tool
from sandbox import Sandbox
from specimens import write_script
from stores import Store


class MountedSandbox(Sandbox):
    """The remote is on the mounted filesystem. The rest is not, since FUSE is slow."""

    def __init__(self, directory, mount):
        super().__init__(directory)
        self.mount = mount

    def init(self, name, *options):
        return super().init(self.mount / name if name == "remote.git" else name, *options)


@pytest.fixture
def mounted(request, tmp_path):
    with getattr(filesystems, request.param)(tmp_path) as mount:
        yield MountedSandbox(tmp_path / "box", mount)


def on(*names):
    return pytest.mark.parametrize("mounted", names, indirect=True)


everywhere = on("overlay", "ntfs", "exfat")


@pytest.mark.stress
@everywhere
def test_pushers_beside_gc(mounted):
    push_beside_gc(mounted, pushers=8, rounds=8)


@pytest.mark.stress
@everywhere
def test_a_race_for_one_branch(mounted):
    race_for_one_branch(mounted, "in-process")


@pytest.mark.stress
@everywhere
def test_killed_pushes(mounted):
    assert len(kill_pushes(mounted, 80, signal.SIGKILL)) <= 1


def test_a_repository_in_a_lower_layer(box):
    (box.path / "lower").mkdir()
    work = box.init("work")
    box.commit(work)
    box.git(work, "branch", "old")
    box.run("git", "clone", "--bare", "--no-local", work, "lower/remote.git")
    with filesystems.overlay(box.path) as mount:
        remote, commit = mount / "remote.git", box.commit(work)
        box.git(work, "push", "--atomic", f"maka::{remote}", "main", ":old")
        box.run("git", "clone", "--bare", f"maka::{remote}", mount / "clone.git")
        for repository in (remote, mount / "clone.git"):
            assert box.refs(repository) == {"refs/heads/main": commit}
            box.fsck(repository)


@on("overlay", "exfat")
def test_branches_that_differ_in_case_never_overwrite_each_other(mounted):
    box = mounted
    remote, work = box.remote_and_clone()
    folds = (remote / "head").exists()
    (remote / "refs/heads/Main.lock").touch()
    box.commit(work)
    assert ("ref-locked" in box.git(work, "push", ok=not folds).stderr) == folds
    (remote / "refs/heads/Main.lock").unlink()

    for state in ("loose", "packed", "handed-over"):
        names = [f"refs/heads/{state}-a", f"refs/heads/{state}-\u00e4", f"refs/heads/{state}-team/one"]
        twins = [f"refs/heads/{state}-A", f"refs/heads/{state}-\u00c4", f"refs/heads/{state}-Team/two"]
        box.git(work, "push", "origin", *(f"main:{name}" for name in names))
        if state != "loose":
            box.git(remote, "pack-refs", "--all")
        if state == "handed-over":
            write_script(remote / "hooks/pre-receive", "cat >/dev/null")
        before, commit = box.refs(remote), box.commit(work)
        pair = [f"refs/heads/{state}-new", f"refs/heads/{state}-NEW"]
        result = box.git(
            work, "push", "--force", "origin", *(f"main:{name}" for name in twins + pair), ok=not folds
        )
        assert result.stderr.count("its filesystem confuses it with") == (4 if folds else 0)
        expected = before | dict.fromkeys(pair[:1] if folds else twins + pair, commit)
        assert box.refs(remote) == expected
        assert box.out(remote, "rev-parse", *expected).split() == list(expected.values())


@on("exfat")
def test_repositories_that_differ_in_case_never_overwrite_each_other(mounted):
    box = mounted
    work = box.init("work")
    commit = box.commit(work)
    store = Store(box, "ab", f"--node=folding={box.mount}/node")
    for name, twin in [("App", "app"), ("Team/one", "team/two")]:
        store.create(name, "--from", work)
        result = store.maka("create", twin, ok=None)
        assert "ignores case" in result.stdout + result.stderr
        store.maka("repair", ok=None)
        assert box.refs(box.mount / f"node/{name}.git") == {"refs/heads/main": commit}
        store.maka("verify", name, "--objects")
        # The other two nodes are a majority.
        box.git(work, "push", store.url(twin), "main:other")
        assert "refs/heads/other" not in box.refs(box.mount / f"node/{name}.git")


def shares_blocks(path):
    extents = run_tool("xfs_io", "-r", "-c", "fiemap -v", path).splitlines()[2:]
    return all(int(extent.split()[-1], 16) & 0x2000 for extent in extents)


@on("xfs")
def test_large_files_are_reflinked_and_still_checked(mounted):
    box = Sandbox(mounted.mount)
    remote, work = box.remote_and_clone()
    content = random.Random(1).randbytes(1_200_000)

    def commit_blob(name):
        box.commit(work, name, name.encode() + content)
        blob = box.out(work, "rev-parse", f"HEAD:{name}")
        return f"objects/{blob[:2]}/{blob[2:]}"

    loose = commit_blob("sound")
    box.git(work, "push")
    assert shares_blocks(remote / loose)
    box.fsck(remote)

    box.git(work, "gc", "--quiet")
    whole = box.init("whole.git", "--bare")
    box.git(whole, "config", "receive.unpackLimit", "1")
    box.git(work, "push", f"maka::{whole}", "main")
    [pack] = whole.glob("objects/pack/*.pack")
    assert shares_blocks(pack) and pack.stat().st_nlink == 1
    box.fsck(whole)

    store = Store(box)
    store.create("app", "--from", work)
    files = [path for path in store.replica("a").glob("objects/**/*") if path.stat().st_size > len(content)]
    assert files and not any(map(shares_blocks, files))

    damaged, before = work / ".git" / commit_blob("damaged"), box.refs(remote)
    with damaged.open("r+b") as file:
        file.seek(600_000)
        file.write(b"damage")
    assert "damaged-object" in box.git(work, "push", ok=False).stderr
    assert box.refs(remote) == before
