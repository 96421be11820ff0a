"""A ref that cannot be read fails only what depends on it, and is never taken for a deleted one."""

import os

import pytest
from outcomes import ROUTES, expect_named, on_route
from specimens import flip_bit, loose_file, write_script
from stores import Store
from tracing import run_traced

pytest_plugins = ["unprivileged"]

BOTH_WAYS = ["in-process", "handed-over"]
SIDE, COPY = "refs/heads/team/side", "refs/remotes/origin/team/side"
LOST_VALUES = {
    "garbage": lambda path: path.write_text("garbage\n"),
    "empty": lambda path: path.write_text(""),
    "zero id": lambda path: path.write_text("0" * 40 + "\n"),
}
NO_VALUES = {
    "dangling symlink": lambda path: path.symlink_to("nowhere"),
    "looping symlink": lambda path: path.symlink_to(path.name),
    "looping symbolic ref": lambda path: path.write_text(f"ref: {SIDE}\n"),
}


class Scene:
    """A remote with a loose `team/side`, over an older packed value if asked, and a current clone."""

    def __init__(self, box, route, packed=True):
        self.box, self.env = box, on_route(route)
        self.remote, self.work = box.remote_and_clone()
        self.url = f"maka::{self.remote}"
        self.old = box.out(self.work, "rev-parse", "HEAD")
        if packed:
            box.git(self.work, "push", "origin", f"main:{SIDE}")
            box.git(self.remote, "pack-refs", "--all")
        self.tip = box.commit(self.work)
        box.git(self.work, "push", "origin", "main", f"main:{SIDE}")

    def git(self, *arguments, **more):
        return self.box.git(self.work, *arguments, env=self.env, **more)

    def clone(self, name, *options, **more):
        return self.git("clone", *options, self.url, self.box.path / name, **more)

    def spoil(self, how):
        (self.remote / SIDE).unlink()
        how(self.remote / SIDE)

    def expect_the_rest_to_work(self):
        assert "team" in self.git("fetch", "--prune", "origin", "main").stderr.split("maka: warning:")[1]
        self.clone("single", "--single-branch")
        self.clone("shallow", "--depth=1")
        assert self.box.out(self.box.path / "shallow", "rev-list", "HEAD") == self.tip
        assert self.old not in self.git("ls-remote").stdout

    def expect_the_copy_to_stay(self, fault):
        refspec = "+refs/heads/*:refs/remotes/origin/*"
        for command in (
            ["fetch", "--prune"],
            ["-c", "fetch.prune=true", "fetch"],
            ["fetch", "-p", self.url, refspec],
        ):
            assert any(f"maka: {name}" in self.git(*command, ok=False).stderr for name in (fault, "warning"))
        self.git("remote", "prune", "origin")
        assert self.box.refs(self.work)[COPY] == self.tip

    def expect_pushes_to_fail_alone(self, fault):
        new = self.box.commit(self.work)
        for refspec in (f"+main:{SIDE}", f":{SIDE}"):
            result = self.git("push", "--porcelain", "origin", refspec, "main", ok=False)
            assert f"{SIDE}\t[remote rejected] ({fault})" in result.stdout
        self.git("push", "--atomic", "origin", f"+main:{SIDE}", "main:refs/heads/other", ok=False)
        assert self.box.out(self.remote, "rev-parse", "main") == new
        assert not (self.remote / "refs/heads/other").exists()


@pytest.mark.parametrize("route", ROUTES)
def test_stray_files_stop_nothing(each_git, route):
    scene = Scene(each_git, route)
    expected = each_git.refs(scene.remote)
    for directory in [scene.remote / "refs", *filter(os.path.isdir, (scene.remote / "refs").rglob("*"))]:
        for name in ("desktop.ini", "Thumbs.db", ".DS_Store"):
            (directory / name).write_text("[.ShellClassInfo]\r\n")
    for name in ("main (conflicted copy)", "main~"):
        (scene.remote / "refs/heads" / name).write_text(f"{scene.old}\n")
    assert "desktop.ini' is not a ref" in scene.clone("mirror", "--mirror").stderr
    assert each_git.refs(each_git.path / "mirror") == expected
    scene.git("fetch", "--prune")
    tip = each_git.commit(scene.work)
    scene.git("push", "origin", "main", f":{SIDE}")
    assert scene.git("ls-remote", "--refs").stdout == f"{tip}\trefs/heads/main\n"


@pytest.mark.parametrize("route", BOTH_WAYS)
@pytest.mark.parametrize("damage", LOST_VALUES)
def test_a_branch_whose_value_is_lost(box, route, damage):
    scene = Scene(box, route)
    scene.spoil(LOST_VALUES[damage])
    assert scene.git("ls-remote").stdout == scene.git("ls-remote", f"file://{scene.remote}").stdout
    scene.expect_the_rest_to_work()
    scene.expect_the_copy_to_stay("damaged-ref")
    assert SIDE in scene.clone("mirror", "--mirror", ok=False).stderr
    scene.expect_pushes_to_fail_alone("damaged-ref")
    scene.git("push", "--mirror", ok=False)


@pytest.mark.parametrize("route", BOTH_WAYS)
@pytest.mark.parametrize("damage", NO_VALUES)
def test_a_branch_that_git_passes_over(each_git, route, damage):
    scene = Scene(each_git, route, packed=False)
    scene.spoil(NO_VALUES[damage])
    scene.clone("whole")
    scene.git("fetch")
    each_git.git(each_git.path / "whole", "fetch", "--prune", env=scene.env)
    scene.expect_the_copy_to_stay("damaged-ref")
    scene.expect_pushes_to_fail_alone("damaged-ref")


@pytest.mark.parametrize("route", BOTH_WAYS)
def test_a_dangling_symlink_does_not_expose_the_packed_value(each_git, route):
    scene = Scene(each_git, route)
    scene.spoil(NO_VALUES["dangling symlink"])
    scene.expect_the_rest_to_work()
    scene.expect_the_copy_to_stay("damaged-ref")
    expect_named(scene.clone("whole", ok=False), "damaged-ref", SIDE)


@pytest.mark.parametrize("route", BOTH_WAYS)
def test_a_pipe_hangs_nothing(each_git, route):
    scene = Scene(each_git, route, packed=False)
    scene.spoil(os.mkfifo)
    result = scene.clone("whole", ok=True if route == "in-process" else None, timeout=20)
    assert "neither a regular file" in result.stderr


@pytest.mark.parametrize("route", BOTH_WAYS)
@pytest.mark.parametrize(
    ("path", "mode", "packed"),
    [(SIDE, 0, True), *(("refs/heads/team", *rest) for rest in [(0, True), (0, False), (0o400, True)])],
)
def test_a_ref_or_directory_without_permission(user_box, route, path, mode, packed):
    scene = Scene(user_box, route, packed)
    (scene.remote / path).chmod(mode)
    scene.expect_the_rest_to_work()
    scene.expect_the_copy_to_stay("io-error")
    scene.clone("mirror", "--mirror", ok=False)
    scene.expect_pushes_to_fail_alone("io-error")


@pytest.mark.parametrize("path", [SIDE, "refs/heads/team"])
def test_a_read_error_prunes_nothing(box, path):
    scene = Scene(box, "in-process", packed=False)
    options = ["-P", scene.remote / path, "-e", "inject=/^open:error=EIO"]
    result, _ = run_traced(box, options, "git", "fetch", "--prune", cwd=scene.work, ok=False)
    expect_named(result, "io-error", path)
    assert box.refs(scene.work)[COPY] == scene.tip


@pytest.mark.parametrize("route", BOTH_WAYS)
def test_a_broken_default_branch(each_git, route):
    scene = Scene(each_git, route)
    (scene.remote / "refs/heads/main").write_text("garbage\n")
    expect_named(scene.clone("default", "--depth=1", ok=False), "damaged-ref", "refs/heads/main")
    scene.clone("side", "--single-branch", "--branch", "team/side")
    tip = each_git.commit(scene.work)
    scene.git("push", "origin", f"main:{SIDE}")
    assert each_git.out(scene.remote, "rev-parse", SIDE) == tip


@pytest.mark.parametrize("route", ROUTES)
def test_tags_that_nothing_asks_for(box, route):
    scene = Scene(box, route)
    (scene.remote / "refs/tags/garbage").write_text("garbage\n")
    (scene.remote / "refs/tags/missing").write_text("1" * 40 + "\n")
    box.git(scene.work, "update-ref", "-d", COPY)
    scene.git("fetch")
    assert box.refs(scene.work)[COPY] == scene.tip
    scene.git("tag", "garbage")
    scene.git("fetch", "--prune", "--prune-tags", ok=False)
    assert "refs/tags/garbage" in box.refs(scene.work)
    scene.git("push", "origin", ":refs/tags/missing")
    assert not (scene.remote / "refs/tags/missing").exists()


def test_a_damaged_tag_object_that_nothing_asks_for(box):
    scene = Scene(box, "in-process")
    box.git(scene.remote, "tag", "--message=old", "v1", scene.old)
    flip_bit(loose_file(scene.remote, box.out(scene.remote, "rev-parse", "v1")), 20)
    scene.clone("branches", "--no-tags")
    assert box.refs(box.path / "branches")[COPY] == scene.tip


def test_a_hook_runs_beside_a_broken_ref(each_git):
    scene = Scene(each_git, "")
    write_script(scene.remote / "hooks/pre-receive", "echo checked")
    scene.spoil(LOST_VALUES["garbage"])
    each_git.commit(scene.work)
    assert "remote: checked" in scene.git("push", "origin", "main").stderr


def test_hidden_refs_stay_hidden_beside_a_broken_ref(user_box):
    scene = Scene(user_box, "")
    user_box.git(scene.remote, "update-ref", "refs/hidden/sound", "main")
    user_box.git(scene.remote, "config", "transfer.hideRefs", "refs/hidden")
    (scene.remote / "refs/hidden/broken").write_text("garbage\n")
    (scene.remote / "refs/heads/team").chmod(0)
    assert "hidden" not in scene.git("ls-remote").stdout
    scene.expect_the_rest_to_work()
    scene.expect_the_copy_to_stay("io-error")


@pytest.mark.parametrize("kind", ["plain", "store"])
@pytest.mark.parametrize("damage", ["garbage", "dangling symlink"])
def test_a_broken_local_ref_deletes_nothing_unless_asked(each_git, kind, damage):
    box = each_git
    work = Store(box).with_clone() if kind == "store" else box.remote_and_clone()[1]
    box.git(work, "branch", "team/side")
    box.git(work, "push", "origin", SIDE, f"{SIDE}:refs/backup/team/side")
    (work / ".git" / SIDE).unlink()
    (LOST_VALUES | NO_VALUES)[damage](work / ".git" / SIDE)

    def names():
        return box.out(work, "ls-remote", "origin").split()

    for arguments in (["--prune", "origin", "refs/heads/*:refs/backup/*"], ["--prune", "--all"]):
        expect_named(box.git(work, "push", *arguments, ok=False), "damaged-ref", SIDE)
    assert {SIDE, "refs/backup/team/side"} <= set(names())
    box.git(work, "push", "--mirror", ok=False)
    assert SIDE in names()
    box.git(work, "push", "origin", "--delete", "team/side")
    assert SIDE not in names()


def test_a_stray_local_file_stops_no_push(each_git):
    scene = Scene(each_git, "")
    (scene.work / ".git/refs/heads/desktop.ini").write_text("[.ShellClassInfo]\r\n")
    tip = each_git.commit(scene.work)
    scene.git("push", "--all", f"file://{each_git.init('stock.git', '--bare')}")
    scene.git("push", "--all")
    assert each_git.refs(scene.remote) == {"refs/heads/main": tip, SIDE: scene.tip}


def test_a_partial_clone_beside_a_ref_that_git_would_misread(each_git):
    scene = Scene(each_git, "")
    each_git.git(scene.remote, "config", "uploadpack.allowFilter", "true")
    scene.spoil(NO_VALUES["dangling symlink"])
    scene.clone("partial", "--single-branch", "--filter=blob:none")
    partial = each_git.path / "partial"
    assert "?" in each_git.out(partial, "rev-list", "--objects", "--missing=print", "HEAD")
    assert each_git.out(partial, "show", "HEAD~:file") == each_git.out(scene.work, "show", "HEAD~:file")


@pytest.mark.parametrize("route", ROUTES)
def test_a_fetch_into_a_repository_with_a_broken_ref(user_box, route):
    scene = Scene(user_box, route)
    scene.clone("clone")
    clone = user_box.path / "clone"
    (clone / ".git/refs/heads/link").symlink_to("link")
    user_box.git(clone, "branch", "private/topic")
    (clone / ".git/refs/heads/private").chmod(0)
    tip = user_box.commit(scene.work)
    scene.git("push", "origin", "main")
    user_box.git(clone, "pull", env=scene.env)
    assert user_box.out(clone, "rev-parse", "HEAD") == tip


@pytest.mark.parametrize("route", BOTH_WAYS)
def test_packed_refs_out_of_order(each_git, route):
    scene = Scene(each_git, route)
    each_git.git(scene.remote, "tag", "v1", "main")
    each_git.git(scene.remote, "pack-refs", "--all")
    expected = each_git.refs(scene.remote) | {"refs/heads/a": scene.old, "refs/heads/b": scene.old}
    with (scene.remote / "packed-refs").open("a") as file:
        file.writelines(f"{scene.old} refs/heads/{name}\n" for name in ("b", "a", "bad name", "a"))
    scene.clone("mirror", "--mirror")
    for _ in range(2):
        assert each_git.refs(each_git.path / "mirror") == expected
        each_git.git(each_git.path / "mirror", "fetch", "--prune", env=scene.env)
    scene.clone("partial", "--depth=1", "--no-single-branch")
    assert each_git.refs(each_git.path / "partial")["refs/remotes/origin/a"] == scene.old
    scene.git("push", "--force-with-lease=b:", "origin", "main:b", ok=False)
    if route == "in-process":
        scene.git("push", "origin", "main:b", ":a")
        del expected["refs/heads/a"]
        assert each_git.refs(scene.remote) == expected | {"refs/heads/b": scene.tip}


def append_packed_refs(box, remote, names):
    commit = box.out(remote, "rev-parse", "main")
    with (remote / "packed-refs").open("a") as packed:
        packed.writelines(f"{commit} {name}\n" for name in names)


def test_a_line_appended_to_a_large_packed_refs(each_git):
    box = each_git
    remote, work = box.remote_and_clone()
    box.git(remote, "pack-refs", "--all")
    append_packed_refs(box, remote, [*(f"refs/pull/{number:06}" for number in range(11_000)), "refs/heads/a"])
    box.git(work, "fetch")
    assert "refs/remotes/origin/a" in box.refs(work)


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_handed_over_clone_beside_an_appended_line(each_git, option):
    box = each_git
    remote, _ = box.remote_and_clone()
    box.git(remote, "config", "uploadpack.allowFilter", "true")
    box.git(remote, "tag", "--message", "A tag", "v1", "main")
    box.git(remote, "pack-refs", "--all")
    append_packed_refs(box, remote, ["refs/heads/a"])
    clone = ["git", "clone", "--bare", "--no-single-branch", option, f"maka::{remote}", "clone"]
    # Newer gits report a bug of their own here, which `box.run` would take for a crash of Maka's.
    with box.start(*clone) as first:
        errors = first.communicate()[1]
    if first.returncode != 0:
        assert "hint: remove the word 'sorted'" in errors
        packed = remote / "packed-refs"
        packed.write_text(packed.read_text().replace("sorted", "", 1))
        box.run(*clone)
    assert list(box.refs(box.path / "clone")) == ["refs/heads/a", "refs/heads/main", "refs/tags/v1"]


def test_a_packed_refs_that_claims_no_order_may_repeat_a_name(each_git):
    box = each_git
    remote, work = box.remote_and_clone()
    append_packed_refs(box, remote, ["refs/heads/b", "refs/heads/a", "refs/heads/b"])
    box.git(work, "-c", "protocol.version=0", "fetch", "--prune")
    assert "refs/remotes/origin/a" in box.refs(work)


def test_a_directory_may_have_the_name_of_a_git_command(box):
    remote, work = box.remote_and_clone()
    box.git(remote, "branch", "topic", "main")
    (remote / "refs/heads/main").write_text("")
    work.rename(box.path / "clone")
    box.run("git", "-C", "clone", "fetch", "origin", "topic")
    assert "refs/remotes/origin/topic" in box.refs(box.path / "clone")


def litter(directory):
    for path in [directory, *filter(os.path.isdir, directory.rglob("*"))]:
        (path / "desktop.ini").write_text("[.ShellClassInfo]\r\n")


@pytest.mark.parametrize("first", [["repair"], ["verify", "--objects"], ["gc"]], ids=lambda words: words[0])
def test_a_store_with_litter_in_every_directory(box, first):
    store = Store(box)
    work = store.with_clone()
    refs = store.refs()
    for name in store.names:
        litter(store.node(name))
        (store.replica(name) / "refs/heads/main (conflicted copy)").write_text("garbage\n")
    assert store.refs() == refs
    store.maka(*first)
    assert store.expect_sound() == refs
    for name in store.names:
        litter(store.node(name))
    commit = store.push_commit(work)
    assert store.expect_sound() == {"refs/heads/main": commit}


def test_garbage_in_front_of_a_replicas_ref_is_repaired(box):
    store = Store(box)
    store.with_clone()
    refs = store.refs()
    (store.replica("a") / "refs/heads/main").write_text("garbage\n")
    assert store.states()["a"] != "current"
    store.maka("repair")
    assert store.expect_sound() == refs
