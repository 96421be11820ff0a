"""The three layers: each reason, their order, and that admission changes nothing and is never cached."""

import os
import shutil

import pytest
from helper_process import HelperProcess, run_helper
from outcomes import ROUTES, expect_named, expect_refusal, on_route
from power_cut import remount_read_only, small_disk
from sandbox import fingerprint

pytest_plugins = ["unprivileged"]
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


def replace_with_file(path):
    shutil.rmtree(path)
    path.write_text("text\n")


DEFECTS = {
    "gone": ("path-missing", shutil.rmtree),
    "a file": ("path-not-directory", replace_with_file),
    "closed": ("path-unreadable", lambda remote: remote.chmod(0)),
    "closed refs": ("path-unreadable", lambda remote: (remote / "refs").chmod(0)),
    "closed objects": ("path-unreadable", lambda remote: (remote / "objects").chmod(0)),
    "closed HEAD": ("path-unreadable", lambda remote: (remote / "HEAD").chmod(0)),
    "closed config": ("path-unreadable", lambda remote: (remote / "config").chmod(0)),
    "no refs": ("not-a-repository", lambda remote: shutil.rmtree(remote / "refs")),
    "no HEAD": ("head-invalid", lambda remote: (remote / "HEAD").unlink()),
    "empty HEAD": ("head-invalid", lambda remote: (remote / "HEAD").write_text("")),
    "garbled HEAD": ("head-invalid", lambda remote: (remote / "HEAD").write_text("ref: main\n")),
    "no objects": ("objects-missing", lambda remote: shutil.rmtree(remote / "objects")),
    "objects a file": ("objects-missing", lambda remote: replace_with_file(remote / "objects")),
}


@pytest.mark.parametrize("defect", DEFECTS)
def test_a_defect_refuses_every_command(user_box, defect):
    box, (reason, damage) = user_box, DEFECTS[defect]
    remote, work = box.remote_and_clone()
    box.commit(work)
    damage(remote)
    for command in (["ls-remote"], ["fetch", "--prune"], ["push"], ["archive", "--remote=origin", "main"]):
        result = box.git(work, *command, ok=False)
        expect_refusal(result, reason, remote)
        assert result.stdout == ""
    assert "refs/remotes/origin/main" in box.refs(work)
    expect_refusal(box.run("git", "clone", f"maka::{remote}", "clone", ok=False), reason)
    assert not (box.path / "clone").exists()


@pytest.mark.parametrize("path", ["x" * 300, "x/" * 2100], ids=["one name", "whole path"])
def test_path_too_long(box, path):
    expect_refusal(box.run("git", "ls-remote", f"maka::{box.path}/{path}", ok=False), "path-too-long")


def test_a_directory_inside_a_repository_is_not_one(box):
    work = box.init("work")
    box.commit(work, "inner/file")
    expect_refusal(box.run("git", "ls-remote", "maka::work/inner", ok=False), "not-a-repository")


def test_a_gitfile_whose_target_is_gone(box):
    (box.path / "tree").mkdir()
    (box.path / "tree/.git").write_text("gitdir: ../gone\n")
    expect_refusal(box.run("git", "ls-remote", "maka::tree", ok=False), "not-a-repository")


@needs_root
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("trusted", ["{remote}", "{remote}/", "*"])
def test_another_users_repository_needs_safe_directory(each_git, route, trusted):
    box = each_git
    remote, work = box.remote_and_clone()
    tip = box.commit(work)
    os.chown(remote, 65534, 65534)
    box.git(work, "config", "safe.directory", "*")  # A repository cannot vouch for another.
    expect_refusal(box.git(work, "push", ok=False), "unsafe-owner", remote)
    box.run("git", "config", "--global", "safe.directory", trusted.format(remote=remote))
    box.git(work, "push", env=on_route(route))
    assert (remote / "refs/heads/main").read_text().strip() == tip
    box.run("git", "config", "--global", "--add", "safe.directory", "")
    expect_refusal(box.git(work, "fetch", ok=False), "unsafe-owner")


@pytest.mark.parametrize("directory", ["objects", "refs/heads"])
def test_not_writable_refuses_a_push_but_not_a_clone(user_box, directory):
    remote, work = user_box.remote_and_clone()
    user_box.commit(work)
    (remote / directory).chmod(0o555)
    before = fingerprint(remote)
    result = user_box.git(work, "push", ok=False)
    expect_refusal(result, "not-writable", remote / directory)
    assert "main -> main (not-writable)" in result.stderr
    user_box.run("git", "clone", f"maka::{remote}", "clone")
    assert fingerprint(remote) == before


def test_a_read_only_mount_is_not_writable(box):
    _, work = box.remote_and_clone()
    with small_disk(box.path / "disk", 1024) as disk:
        remote = box.init("disk/remote.git", "--bare")
        remount_read_only(disk)
        expect_refusal(box.git(work, "push", f"maka::{remote}", "main", ok=False), "not-writable")


@pytest.mark.parametrize("route", ROUTES)
def test_a_fetch_admits_the_local_repository(user_box, route):
    remote, work = user_box.remote_and_clone()
    user_box.run("git", "clone", f"maka::{remote}", "clone")
    user_box.commit(work)
    user_box.git(work, "push")
    (user_box.path / "clone/.git/objects").chmod(0o555)
    result = user_box.git(user_box.path / "clone", "fetch", env=on_route(route), ok=False)
    expect_refusal(result, "not-writable", "clone/.git/objects")


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    "command", ["ls-remote origin", "remote show origin", "archive --remote=origin main"]
)
def test_a_read_only_clone_may_still_look_at_the_remote(user_box, route, command):
    _, work = user_box.remote_and_clone()
    (work / ".git/objects").chmod(0o555)
    assert user_box.out(work, *command.split(), env=on_route(route))


def test_layers_stop_at_the_first_refusal(box):
    remote, work = box.remote_and_clone()
    box.commit(work)
    (remote / "refs/heads/main.lock").touch()
    (remote / "objects").rename(remote / "away")
    limits = {"MAKA_ALLOW": "read", "MAKA_ROOTS": work}

    def reasons():
        lines = box.git(work, "push", env=limits, ok=False).stderr.splitlines()
        return [line.split(": ")[1] for line in lines if line.startswith("maka: ")]

    assert reasons() == ["path-outside-roots"]
    del limits["MAKA_ROOTS"]
    assert reasons() == ["objects-missing"]
    (remote / "away").rename(remote / "objects")
    assert reasons() == ["not-granted"]
    del limits["MAKA_ALLOW"]
    assert reasons() == ["ref-locked"]


@pytest.mark.parametrize("route", ROUTES)
def test_admission_leaves_every_name_size_and_time_stamp(box, route):
    remote, work = box.remote_and_clone()
    box.commit(work)
    (remote / "refs/heads/held.lock").touch()
    before = fingerprint(remote)
    box.env["MAKA_ROUTE"] = route
    box.git(work, "ls-remote")
    box.git(work, "fetch")
    box.run("git", "clone", f"maka::{remote}", "clone")
    box.git(work, "push", "--dry-run", "origin", "main", "main:refs/heads/new/deep/branch")
    expect_refusal(box.git(work, "push", "origin", "main:held", ok=False), "ref-locked")
    expect_refusal(box.git(work, "push", env={"MAKA_ALLOW": "read"}, ok=False), "not-granted")
    assert fingerprint(remote) == before


@pytest.mark.parametrize("second", ["list", "list for-push", "fetch", "connect git-upload-archive"])
def test_one_process_admits_afresh_at_each_read(box, second):
    remote, work = box.remote_and_clone()
    tip = box.out(work, "rev-parse", "HEAD")
    with HelperProcess(box, remote, box.init("local.git", "--bare")) as helper:
        assert f"{tip} refs/heads/main" in helper.ask("list")
        (remote / "HEAD").write_text("garbled\n")
        answer = helper.fetch(f"{tip} refs/heads/main") if second == "fetch" else helper.ask(second)
    assert answer is None
    assert helper.returncode == 1
    expect_refusal(helper, "head-invalid")


def test_one_process_admits_afresh_at_each_push(box):
    remote, work = box.remote_and_clone()
    with HelperProcess(box, remote, work / ".git") as helper:
        assert helper.push("main:refs/heads/first") == ["ok refs/heads/first"]
        helper.ask("list for-push")
        box.git(remote, "config", "maka.accept", "read")
        assert helper.push("main:refs/heads/second") == ["error refs/heads/second not-granted"]
        box.git(remote, "config", "--unset", "maka.accept")
        assert helper.push("main:refs/heads/third") == ["ok refs/heads/third"]
    assert set(box.refs(remote)) == {"refs/heads/main", "refs/heads/first", "refs/heads/third"}


def test_a_repository_replaced_after_the_list_is_not_written(box):
    remote, work = box.remote_and_clone()
    with HelperProcess(box, remote, work / ".git") as helper:
        helper.ask("list for-push")
        remote.rename(box.path / "old.git")
        box.init("remote.git", "--bare")
        assert helper.push("main:refs/heads/topic") == ["error refs/heads/topic repository-replaced"]
    expect_named(helper, "repository-replaced", remote)
    assert box.refs(remote) == {}


def test_capabilities_and_options_need_no_admission(box):
    result = run_helper(box, box.path / "absent", "capabilities\noption verbosity 1\n\n")
    assert result.stdout.endswith("\n\nok\n")
    assert result.stderr == ""
