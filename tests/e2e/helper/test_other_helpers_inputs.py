"""Inputs that have broken other remote helpers."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from outcomes import ROUTES
from parity import AHEAD, BEHIND, Scenario, check
from sandbox import BIN, Sandbox, fingerprint

each_route = pytest.mark.parametrize("route", ROUTES)


@each_route
def test_one_of_two_clients_creates_a_branch(each_git, route):
    box = each_git
    remote, first = box.remote_and_clone()
    second = box.path / "second"
    box.run("git", "clone", "--quiet", f"maka::{remote}", second)
    tips = [box.commit(first), box.commit(second)]
    # Each waits in its pre-push hook for the other, so both have been told that the branch is absent.
    os.mkfifo(box.path / "meeting")
    for work, meet in ((first, "echo >../meeting"), (second, "read line <../meeting")):
        hook = work / ".git/hooks/pre-push"
        hook.write_text(f"#!/bin/sh\n{meet}\n")
        hook.chmod(0o755)
    pushes = [
        box.start("git", "push", "origin", "main:new", cwd=work, env={"MAKA_ROUTE": route})
        for work in (first, second)
    ]
    errors = [push.communicate(timeout=120)[1] for push in pushes]
    statuses = [push.returncode for push in pushes]
    assert sorted(statuses) == [0, 1], errors
    assert "rejected" in errors[statuses.index(1)]
    assert box.refs(remote)["refs/heads/new"] == tips[statuses.index(0)]
    box.fsck(remote)


@each_route
def test_a_clone_that_is_behind_must_fetch_first(each_git, route):
    box = each_git
    remote, work = box.remote_and_clone()
    box.git(
        remote, "update-ref", "refs/heads/main", box.out(remote, "commit-tree", "-pmain", "-mnext", "main:")
    )
    box.commit(work)
    before = fingerprint(remote)
    assert "(fetch first)" in box.git(work, "push", env={"MAKA_ROUTE": route}, ok=False).stderr
    assert fingerprint(remote) == before


@pytest.mark.parametrize("options", [[], ["--depth=1"], ["--origin=up"], ["--reference=work"]], ids=str)
@pytest.mark.parametrize("url", ["maka::remote.git", "maka::./work/../remote"])
def test_pull_after_a_clone_by_a_relative_path(each_git, url, options):
    box = each_git
    _, work = box.remote_and_clone()
    box.run("git", "clone", *options, url, "deep/copy")
    tip = box.commit(work)
    box.git(work, "push")
    box.git(box.path / "deep/copy", "pull")
    assert box.out(box.path / "deep/copy", "rev-parse", "HEAD") == tip


def test_a_missing_path_is_an_error_and_leaves_no_clone(each_git):
    result = each_git.run("git", "clone", f"maka::{each_git.path}/absent.git", "copy", ok=False)
    assert "maka: path-missing:" in result.stderr
    assert [path.name for path in each_git.path.iterdir()] == ["home"]


@pytest.mark.parametrize("has_commits", [True, False])
def test_a_clone_is_on_the_remotes_default_branch(each_git, has_commits):
    box = each_git
    remote = box.init("remote", "--initial-branch=trunk")
    if has_commits:
        box.commit(remote)
        box.git(remote, "branch", "main")
    box.run("git", "clone", f"maka::{remote}", "copy")
    assert box.out(box.path / "copy", "symbolic-ref", "HEAD") == "refs/heads/trunk"
    assert box.out(box.path / "copy", "config", "branch.trunk.merge") == "refs/heads/trunk"


@each_route
def test_dry_run_leaves_the_remote_untouched(each_git, route):
    box = each_git
    remote, work = box.remote_and_clone()
    box.git(work, "push", "origin", "main:old")
    box.commit(work)
    before = fingerprint(remote)
    result = box.git(
        work, "push", "--dry-run", "origin", "main", "main:new", ":old", env={"MAKA_ROUTE": route}
    )
    assert "[new branch]" in result.stderr and "[deleted]" in result.stderr
    assert fingerprint(remote) == before


@pytest.mark.parametrize("route", ["in-process", "handed-over"])
@pytest.mark.parametrize("bad", ["main:refs/heads/main/below", "main:locked", ":main"])
def test_atomic_push_with_one_bad_ref_changes_no_ref(each_git, route, bad):
    box = each_git
    remote, work = box.remote_and_clone()
    box.git(work, "push", "origin", "main:old")
    box.commit(work)
    (remote / "refs/heads/locked.lock").touch()
    before = box.refs(remote)
    box.git(
        work,
        "push",
        "--atomic",
        "origin",
        "main:a",
        bad,
        ":old",
        "main:z",
        env={"MAKA_ROUTE": route},
        ok=False,
    )
    assert box.refs(remote) == before
    assert [lock.name for lock in remote.rglob("*.lock")] == ["locked.lock"]


@pytest.fixture
def open_directory():
    """One that other users can reach, which pytest's own are not."""
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        yield Path(directory)


@pytest.mark.skipif(os.geteuid() != 0, reason="acting as two users needs root")
@each_route
def test_two_users_push_in_turn_to_a_shared_repository(open_directory, route):
    box, group, users = Sandbox(open_directory), 60000, (60001, 60002)
    programs = box.path / "bin"
    programs.mkdir()
    shutil.copy(BIN / "git-remote-maka", programs)
    box.env["PATH"] = box.env["PATH"].replace(str(BIN), str(programs))
    box.run("git", "config", "--global", "safe.directory", "*")
    remote = box.init("remote.git", "--bare", "--shared=group")
    box.git(remote, "config", "core.logAllRefUpdates", "true")
    box.run("chgrp", "-R", group, remote)
    for user in users:
        os.chown(box.init(str(user)), user, user)
        box.run("chown", "-R", f"{user}:{user}", box.path / str(user))

    for turn, user in enumerate(users * 2):
        # Odd turns send a pack, and each turn deletes what the other user made.
        script = f"""
        test {turn} = 0 || git pull -q $URL main
        for n in $(seq {120 if turn % 2 else 20}); do echo {turn} $n >file$n; done
        git add . && git commit -qm {turn} && git push $URL main main:turns/{turn}
        test {turn} = 0 || git push $URL :turns/{turn - 1}
        """
        identity = {"user": user, "group": user, "extra_groups": [group], "umask": 0o077}
        env = {"URL": f"maka::{remote}", "MAKA_ROUTE": route}
        box.run("sh", "-ec", script, cwd=box.path / str(user), env=env, **identity)

    assert box.out(remote, "log", "--format=%s", "main").split() == ["3", "2", "1", "0"]
    assert list(box.refs(remote)) == ["refs/heads/main", "refs/heads/turns/3"]
    for path in remote.rglob("*"):
        status, needed = path.stat(), 0o2070 if path.is_dir() else 0o040
        assert (status.st_gid, status.st_mode & needed) == (group, needed), path
    box.fsck(remote)


ODD_REFS = {
    "A": "it's",
    "B": '"quoted"',
    "C": "100%25%s",
    "D": "größe/日本語",
    "E": "$(x);&`y`",
    "F": "\udcff",
}
EACH_ODD_REF = 'for name in "$A" "$B" "$C" "$D" "$E" "$F"; do {} || exit; done'


def test_odd_ref_names_are_pushed(each_git):
    steps = [
        'push origin "main:refs/heads/$name"',
        'push --force-with-lease origin "topic:$name" "v2:refs/tags/t$name"',
    ]
    check(each_git, AHEAD, Scenario("\n".join(map(EACH_ODD_REF.format, steps)), env=ODD_REFS))


def test_odd_ref_names_are_fetched(each_git):
    setup = EACH_ODD_REF.format('remote branch "$name" main && remote tag -am odd "t$name" main')
    check(
        each_git, BEHIND, Scenario("git fetch\ngit ls-remote\ngit clone $REMOTE ../copy", setup, env=ODD_REFS)
    )


@each_route
@pytest.mark.parametrize("name", ["""two words 'it's' "so" 100% größe:日本語""", "a%20b $HOME `x` \\;"])
def test_odd_paths(each_git, route, name):
    box = each_git
    box.env["MAKA_ROUTE"] = route
    remote, work, copy = (
        box.init(f"{name}.git", "--bare"),
        box.init(f"{name} work"),
        box.path / f"{name} copy",
    )
    box.commit(work)
    box.git(work, "push", f"maka::{remote}", "main")
    box.run("git", "clone", f"maka::{remote}", copy)
    box.git(copy, "worktree", "add", "--detach", f"../{name} linked")
    tip = box.commit(work)
    box.git(work, "push", f"maka::../{remote.name}", "main")
    box.git(copy, "pull")
    assert box.out(copy, "rev-parse", "HEAD") == tip
    box.fsck(copy)
