"""`git maka unlock` explains locks, and removes only the one that it is told to."""

import os

import pytest
from sandbox import fingerprint

LOCK = "refs/heads/main.lock"


@pytest.fixture
def remote(box, tmp_path):
    """Its name is its own, so that no other test's helper can be taken for a user of it."""
    return box.init(f"locked-{tmp_path.name}.git", "--bare")


def unlock(box, *arguments, **more):
    return box.run("git", "maka", "unlock", *arguments, **more)


def expect_protected(box, remote, evidence):
    assert evidence in unlock(box, remote).stdout
    refusal = unlock(box, remote, "--remove", LOCK, ok=False).stderr
    assert refusal.startswith("maka: lock-in-use: ")
    assert evidence in refusal
    assert (remote / LOCK).exists()


def test_listing_says_what_is_blocked_and_changes_nothing(box, remote):
    assert "no lock files" in unlock(box, remote).stdout
    (remote / "worktrees/w").mkdir(parents=True)
    for name in [LOCK, "packed-refs.lock", "worktrees/w/index.lock", "hooks/Cargo.lock"]:
        (remote / name).touch()
    before = fingerprint(remote)
    lines = [line.split(maxsplit=1) for line in unlock(box, ".", cwd=remote).stdout.splitlines()]
    stale = [text for label, text in lines if label == "stale"]
    assert stale == ["packed-refs.lock", LOCK, "worktrees/w/index.lock"]
    blocked = [text for label, text in lines if label == "blocks"]
    assert "deleting any ref" in blocked[0]
    assert "refs/heads/main" in blocked[1]
    assert "work tree" in blocked[2]
    assert fingerprint(remote) == before


@pytest.mark.parametrize("name", ["refs/heads/topic.lock", "packed-refs.lock", "packed-refs.new"])
def test_removing_a_stale_lock_lets_the_push_through(box, remote, name):
    work = box.init("work")
    box.commit(work)
    box.git(work, "remote", "add", "origin", f"maka::{remote}")
    box.git(work, "push", "origin", "main:topic")
    box.git(remote, "pack-refs", "--all")
    (remote / name).touch()
    (remote / LOCK).touch()
    box.git(work, "-c", "core.packedRefsTimeout=0", "push", "origin", ":topic", ok=False)
    unlock(box, "origin", "--remove", name, cwd=work)
    assert (remote / LOCK).exists()
    unlock(box, remote, "--remove", remote / LOCK)
    box.git(work, "push", "origin", ":topic")
    assert box.refs(remote) == {}


def test_a_live_git_keeps_its_lock_however_old(each_git):
    box = each_git
    remote = box.init("with-work-tree")
    commit = box.commit(remote)
    with box.start("git", f"--git-dir={remote}/.git", "update-ref", "--stdin") as holder:
        holder.stdin.write(f"start\ndelete refs/heads/main {commit}\nprepare\n")
        holder.stdin.flush()
        assert [holder.stdout.readline() for _ in range(2)] == ["start: ok\n", "prepare: ok\n"]
        os.utime(remote / ".git" / LOCK, (0, 0))
        expect_protected(box, remote / ".git", f"process {holder.pid} (git)")
        holder.kill()
    unlock(box, remote, "--remove", LOCK)


@pytest.mark.parametrize("start", ["", "maka://only-its-own-alias/"])
def test_a_live_helper_may_own_a_lock_that_nobody_has_open(box, remote, start):
    (remote / "objects/tmp_obj_a").touch()
    os.link(remote / "objects/tmp_obj_a", remote / LOCK)
    alias = {"GIT_CONFIG_PARAMETERS": f"'maka.only-its-own-alias.path'='{box.path}'"}
    with box.start("git-remote-maka", "origin", start + remote.stem, env=alias) as helper:
        helper.stdin.write("capabilities\n")
        helper.stdin.flush()
        assert helper.stdout.readline()
        expect_protected(box, remote, f"process {helper.pid} (git-remote-maka) is working on this")


def test_any_program_that_has_it_open_may_own_it_and_force_overrides(box, remote):
    with open(remote / LOCK, "w"):
        expect_protected(box, remote, "has it open")
        unlock(box, remote, "--remove", LOCK, "--force")
    assert not (remote / LOCK).exists()


def test_a_pid_file_is_believed_and_goes_with_its_lock(box, remote):
    (remote / LOCK).touch()
    with box.start("cat") as owner:
        (remote / "refs/heads/main~pid.lock").write_text(f"pid {owner.pid}\n")
        expect_protected(box, remote, "is named in its pid file")
        assert "~pid" not in unlock(box, remote).stdout
    unlock(box, remote, "--remove", LOCK)
    assert list((remote / "refs/heads").iterdir()) == []


def test_git_at_work_elsewhere_is_no_owner(box, remote):
    (remote / LOCK).touch()
    with box.start("git", "cat-file", "--batch", cwd=box.init("other")):
        unlock(box, remote, "--remove", LOCK)
    assert not (remote / LOCK).exists()


def test_only_a_lock_of_that_repository_is_ever_removed(box, remote):
    other = box.init("other")
    (other / "Cargo.lock").touch()
    (remote / "hooks/Cargo.lock").touch()
    (remote / "refs/heads/link").symlink_to(other)
    before = fingerprint(box.path)
    outside = ["../other/Cargo.lock", other / "Cargo.lock", "refs/heads/link/Cargo.lock"]
    for name in ["HEAD", "config", LOCK, "hooks/Cargo.lock", *outside]:
        assert "not-a-lock" in unlock(box, remote, "--remove", name, "--force", ok=False).stderr
    assert "not-a-lock" in unlock(box, other, "--remove", other / "Cargo.lock", ok=False).stderr
    assert fingerprint(box.path) == before


def test_bad_arguments(box, remote):
    assert "path-missing" in unlock(box, "missing", ok=False).stderr
    assert "not-a-repository" in unlock(box, box.home, ok=False).stderr
    assert "path-outside-roots" in unlock(box, remote, env={"MAKA_ROOTS": box.home}, ok=False).stderr
    assert unlock(box, ok=False).returncode == 2
    assert unlock(box, remote, "--force", ok=False).returncode == 2
