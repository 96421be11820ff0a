"""Entries in `worktrees/` that are half made, vanishing or garbage block no push, and expose no branch."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from outcomes import ROUTES, on_route, routes_taken
from specimens import add_history

pytest_plugins = ["unprivileged"]


def add_ghosts(git_dir, **more_heads):
    heads = {"empty": "", "garbage": "garbage\n", "invalid": "ref: refs/heads/.invalid\n"} | more_heads
    for name, head in heads.items():
        entry = git_dir / "worktrees" / name
        entry.mkdir(parents=True)
        (entry / "gitdir").write_text(f"{git_dir}/gone/{name}/.git\n")
        (entry / "commondir").write_text("../..\n")
        (entry / "HEAD").write_text(head)
    (git_dir / "worktrees/bare-directory").mkdir()
    (git_dir / "worktrees/no-gitdir").mkdir()
    (git_dir / "worktrees/no-gitdir/HEAD").write_text("ref: refs/heads/main\n")
    (git_dir / "worktrees/desktop.ini").write_text("[.ShellClassInfo]\n")
    (git_dir / "worktrees/loop").symlink_to("loop")


@pytest.mark.parametrize("route", ROUTES)
def test_ghosts_on_both_sides(each_git, route):
    box = each_git
    remote, work = box.remote_and_clone()
    box.git(remote, "worktree", "add", "-b", "held", box.path / "held")
    held = box.refs(remote)["refs/heads/held"]
    # Git's own programs stop at a zero id there.
    add_ghosts(remote, **({} if route == "handed-over" else {"zero": "0" * 40 + "\n"}))
    add_ghosts(work / ".git")
    tip = box.commit(work)
    assert routes_taken(box.git(work, "push", "origin", "main", env=on_route(route))) == [route]
    assert "checked out" in box.git(work, "push", "origin", "main:held", env=on_route(route), ok=False).stderr
    box.git(work, "fetch", env=on_route(route))
    assert box.refs(remote) == {"refs/heads/main": tip, "refs/heads/held": held}


@pytest.mark.parametrize("path", ["worktrees", "worktrees/held", "worktrees/held/HEAD"])
def test_a_worktree_that_cannot_be_read_is_left_to_git(user_box, path):
    remote, work = user_box.remote_and_clone()
    user_box.git(remote, "worktree", "add", "-b", "held", user_box.path / "held")
    (remote / path).chmod(0)
    tip = user_box.commit(work)
    assert "may be checked out" in user_box.git(work, "push", "origin", "main", env=on_route("")).stderr
    assert user_box.refs(remote)["refs/heads/main"] == tip


@pytest.mark.stress
def test_pushes_beside_worktrees_that_come_and_go(each_git):
    box = each_git
    remote, work = box.remote_and_clone()
    commits = add_history(box, work, 100, "topic", "main")
    done = threading.Event()

    def churn():
        rounds = 0
        while not done.is_set():
            box.git(remote, "worktree", "add", "--detach", box.path / "churn", "main")
            box.git(remote, "worktree", "remove", box.path / "churn")
            rounds += 1
        return rounds

    with ThreadPoolExecutor() as pool:
        churning = pool.submit(churn)
        try:
            for commit in commits:
                box.git(work, "push", "origin", f"{commit}:refs/heads/topic")
        finally:
            done.set()
        assert churning.result() > 0
    assert box.refs(remote)["refs/heads/topic"] == commits[-1]
