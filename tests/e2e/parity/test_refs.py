"""The ref writer, with a stock push to a twin repository as the oracle."""

import os
import stat

import pytest
from helper_process import HelperProcess
from outcomes import ROUTES, lock_files, on_route, routes_taken
from sandbox import fingerprint
from specimens import add_history, git_dir_of

pytest_plugins = ["unprivileged"]


class Twins:
    """Two remotes that get the same commands: one through Maka, one through file://."""

    def __init__(self, box, *init_options, umask=0o022):
        self.box, self.umask = box, umask
        self.work = box.init("work.git", "--bare")
        add_history(box, self.work, 4)
        self.ours, self.stock = (git_dir_of(box.init(name, *init_options)) for name in ("ours", "stock"))

    def git(self, *arguments):
        for remote in (self.ours, self.stock):
            self.box.git(remote, *arguments)

    def push(self, *arguments, ok=True):
        more = {"ok": ok, "umask": self.umask, "env": {"MAKA_LOG": "debug"}}
        self.box.git(self.work, "push", f"file://{self.stock}", *arguments, **more)
        result = self.box.git(self.work, "push", f"maka::{self.ours}", *arguments, **more)
        assert not ok or routes_taken(result) == ["in-process"]
        assert self.state_of(self.ours) == self.state_of(self.stock)

    def state_of(self, remote):
        state = {"refs": self.box.refs(remote)}
        for path in remote.rglob("*"):
            name = str(path.relative_to(remote))
            if path.is_file() and name.startswith(("refs/", "logs/", "packed-refs")):
                # A reflog line has the time as its fifth word.
                lines = [line.split()[:4] + line.split()[5:] for line in path.read_text().splitlines()]
                state[name] = (stat.filemode(path.stat().st_mode), lines)
        return state


@pytest.mark.parametrize("storage", ["loose", "packed", "both"])
def test_create_update_and_delete(each_git, storage):
    twins = Twins(each_git, "--bare")
    each_git.git(twins.work, "tag", "--message", "One", "v1", "main~3")
    each_git.git(twins.work, "tag", "--message", "Two", "v2", "main~3")
    twins.push("main~3:refs/heads/main", "main~3:refs/heads/a/b/c", "main~3:refs/heads/z", "v1", "v2")
    if storage != "loose":
        twins.git("pack-refs", "--all")
    if storage == "both":
        twins.push("main~2:refs/heads/a/b/c", "main~2:refs/heads/z")
    twins.push("main")
    twins.push(":a/b/c", ":v1")
    assert not (twins.ours / "refs/heads/a").exists()
    twins.push("main:refs/heads/a")
    twins.push("--atomic", ":z", "+main~1:main", "main:refs/notes/new")
    each_git.fsck(twins.ours)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", ["a", "a/b/c"])
def test_a_name_cannot_be_both_file_and_directory(box, packed, name):
    twins = Twins(box, "--bare")
    twins.push("main:refs/heads/a/b")
    if packed:
        twins.git("pack-refs", "--all")
    twins.push("--atomic", f"main:refs/heads/{name}", "main:refs/heads/other", ok=False)
    twins.push(f"main:refs/heads/{name}", "main:refs/heads/other", ok=False)


def test_empty_directories_give_way_to_a_ref(box):
    twins = Twins(box, "--bare")
    twins.git("config", "core.logAllRefUpdates", "true")
    for remote in (twins.ours, twins.stock):
        (remote / "refs/heads/a/b/c").mkdir(parents=True)
        (remote / "logs/refs/heads/a/b").mkdir(parents=True)
    twins.push("main:refs/heads/a")


@pytest.mark.parametrize("bare", [["--bare"], []], ids=["bare", "work tree"])
@pytest.mark.parametrize("setting", [None, "true", "always", "false"])
def test_reflogs(each_git, bare, setting):
    twins = Twins(each_git, *bare)
    if setting:
        twins.git("config", "core.logAllRefUpdates", setting)
    branch = "refs/heads/main" if bare else "refs/heads/side"
    twins.push(f"main~2:{branch}", "main:refs/heads/a/b", "main:refs/tags/v1", "main:refs/other/x")
    twins.push(f"main~1:{branch}", ":a/b")
    twins.git("config", "core.logAllRefUpdates", "false")
    twins.push(f"main:{branch}")


@pytest.mark.parametrize("umask", [0o022, 0o077], ids=oct)
@pytest.mark.parametrize("shared", ["false", "group", "all", "0640"])
def test_shared_permissions(box, shared, umask):
    twins = Twins(box, "--bare", f"--shared={shared}", umask=umask)
    twins.git("config", "core.logAllRefUpdates", "true")
    twins.push("main", "main:refs/heads/a/b", "main:refs/heads/gone")
    twins.git("pack-refs", "--all")
    add_history(box, twins.work, 40, "large")
    twins.push("large:refs/heads/c/d", ":gone")

    def modes(remote):
        paths = [path for top in ("objects", "refs", "logs") for path in (remote / top).rglob("*")]
        return {
            (path.relative_to(remote).parts[0], path.suffix, path.stat().st_mode)
            for path in paths
            if path.suffix != ".rev"
        }

    assert modes(twins.ours) == modes(twins.stock)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("atomic", ["false", "true"])
@pytest.mark.parametrize("refspec", ["main:refs/heads/raced", "+main:refs/heads/raced", ":refs/heads/raced"])
def test_a_ref_that_moved_since_the_list_is_left_alone(box, route, atomic, refspec):
    remote, work = box.remote_and_clone()
    box.git(remote, "branch", "raced")
    box.commit(work)
    with HelperProcess(box, remote, work / ".git", on_route(route)) as helper:
        helper.ask("list for-push")
        helper.ask_line(f"option atomic {atomic}")
        (theirs,) = add_history(box, remote, 1, "raced", "main")
        box.git(remote, "pack-refs", "--all")
        other, raced = helper.push("main:refs/heads/other", refspec)
    assert raced == "error refs/heads/raced fetch first"
    assert box.refs(remote)["refs/heads/raced"] == theirs
    assert other.startswith("ok") == ("refs/heads/other" in box.refs(remote)) == (atomic == "false")
    assert lock_files(remote) == []


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("rival", ["a/b", "a", "a/b/c"])
def test_a_name_taken_since_the_list_is_not_created(box, packed, rival):
    remote, work = box.remote_and_clone()
    box.commit(work)
    with HelperProcess(box, remote, work / ".git") as helper:
        helper.ask("list for-push")
        box.git(remote, "branch", rival)
        if packed:
            box.git(remote, "pack-refs", "--all")
        before = box.refs(remote)
        assert helper.push("main:refs/heads/a/b")[0].startswith("error refs/heads/a/b ")
    assert box.refs(remote) == before


@pytest.mark.parametrize("route", ["in-process", "handed-over"])
def test_many_refs_in_one_atomic_push(box, route):
    remote, work = box.remote_and_clone()
    tip = box.commit(work)
    box.git(work, "update-ref", "--stdin", stdin="".join(f"create refs/many/{n} {tip}\n" for n in range(600)))
    box.git(work, "push", "--atomic", "origin", "refs/many/*:refs/many/*", env=on_route(route))
    assert list(box.refs(remote).values()).count(tip) == 600


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two users")
@pytest.mark.parametrize("route", ROUTES)
def test_two_users_share_a_repository(user_box, route):
    box = user_box
    box.path.chmod(0o755)
    remote, work = box.init("remote.git", "--bare", "--shared=group"), box.init("work.git", "--bare")
    box.git(remote, "config", "core.logAllRefUpdates", "true")
    box.run("git", "config", "--global", "safe.directory", "*")
    owner = box.user
    for number, commit in enumerate(add_history(box, work, 4)):
        box.user = owner - number % 2
        refspecs = [f"{commit}:refs/heads/team/{name}" for name in ("shared", number)]
        refspecs += [f":refs/heads/team/{number - 1}"] if number else []
        box.git(work, "push", f"maka::{remote}", *refspecs, env=on_route(route), umask=0o077)
        box.git(remote, "pack-refs", "--all")
    assert box.refs(remote) == {"refs/heads/team/shared": commit, "refs/heads/team/3": commit}
    box.fsck(remote)


def test_a_dry_run_touches_nothing(box):
    remote, work = box.remote_and_clone()
    os.utime(remote / "objects", (0, 0))
    before = fingerprint(remote)
    for scheme, route in [("file://", None), ("maka::", None), ("maka::", "handed-over")]:
        box.git(work, "push", "--dry-run", f"{scheme}{remote}", "main:refs/heads/é", env=on_route(route))
        assert fingerprint(remote) == before
