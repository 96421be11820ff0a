"""`maka-inspect` gives the helper's verdict and changes nothing."""

import json
import os
import pty
import shutil

import pytest
from sandbox import BIN, fingerprint


@pytest.fixture
def remote(box):
    return box.init("remote.git", "--bare")


def inspect(box, *arguments, code=0, **more):
    result = box.run(BIN / "maka-inspect", "--json", *arguments, ok=None, **more)
    assert result.returncode == code, result.stdout + result.stderr
    return json.loads(result.stdout)


def test_every_form_of_argument_is_admitted_and_nothing_changes(box):
    remote, work = box.remote_and_clone()
    box.git(work, "config", "maka.team.path", box.path)
    box.git(work, "config", f"url.maka::{box.path}/.insteadOf", "short:")
    before = fingerprint(box.path)
    urls = [f"maka::{remote}", f"maka://{remote}", f"file://{remote}", "maka://team/remote", "short:remote"]
    for target in [*urls, remote, "../remote", "origin"]:
        for operation in ["read", "write"]:
            report = inspect(box, "--op", operation, target, cwd=work)
            assert (report["admitted"], report["reason"], report["retryable"]) == (True, None, False)
            assert (report["git_dir"], report["route"]) == (str(remote), "fast")
            assert {check["layer"] for check in report["checks"]} == {"path", "repository", "operation"}
    assert "in-process or bulk, by size" in box.run("maka-inspect", remote).stdout
    assert fingerprint(box.path) == before


def test_a_refusal_names_its_layer_and_is_the_helpers_own(box, remote):
    (box.path / "empty").mkdir()
    for target, env, layer, reason in [
        (box.path / "missing", {}, "path", "path-missing"),
        (remote, {"MAKA_ROOTS": box.home}, "path", "path-outside-roots"),
        (box.path / "empty", {}, "repository", "not-a-repository"),
        (remote, {"MAKA_ALLOW": "write"}, "operation", "not-granted"),
    ]:
        report = inspect(box, target, env=env, code=1)
        assert (report["admitted"], report["layer"], report["reason"]) == (False, layer, reason)
        assert not report["checks"][-1]["passed"]
        line = f"{reason}: {report['message']}"
        assert line in box.run("git", "ls-remote", f"maka::{target}", env=env, ok=False).stderr
        assert line in box.run("maka-inspect", target, env=env, ok=False).stdout


def test_only_a_lock_that_the_operation_needs_gives_75(box, remote):
    (remote / "refs/heads/topic.lock").touch()
    (remote / "packed-refs.lock").touch()
    inspect(box, remote)
    inspect(box, "--ref", "main", remote)
    report = inspect(box, "--op", "write", "--ref", "topic", "--ref", "refs/tags/v1", remote, code=75)
    assert (report["reason"], report["retryable"]) == ("ref-locked", True)
    verdicts = [(ref["ref"], ref["admitted"]) for ref in report["refs"]]
    assert verdicts == [("refs/heads/topic", False), ("refs/tags/v1", True)]
    assert inspect(box, "--op", "delete", "--ref", "main", remote, code=75)["reason"] == "packed-refs-locked"
    # Waiting cannot cure the other ref's refusal.
    inspect(box, "--ref", "topic", "--ref", "main", remote, env={"MAKA_ALLOW": "write:refs/heads/t*"}, code=1)


def test_index_operation(box):
    work = box.init("work")
    assert inspect(box, "--op", "index", work)["route"] == "handed-over"
    (work / ".git/index.lock").touch()
    assert inspect(box, "--op", "index", work, code=75)["reason"] == "index-locked"


def test_a_remote_is_resolved_as_git_resolves_it(box, remote):
    work, mirror = box.init("work"), box.init("mirror.git", "--bare")
    (work / "below").mkdir()
    box.git(work, "remote", "add", "origin", "maka::../remote.git")
    assert inspect(box, "origin", cwd=work / "below")["git_dir"] == str(remote)

    box.git(work, "config", f"url.maka::{mirror}.pushInsteadOf", "maka::../remote.git")
    assert inspect(box, "--op", "write", "origin", cwd=work)["git_dir"] == str(mirror)
    assert inspect(box, "origin", cwd=work)["git_dir"] == str(remote)

    box.git(work, "config", "--add", "remote.origin.pushurl", f"maka::{remote}")
    box.git(work, "config", "--add", "remote.origin.pushurl", f"maka::{box.path}/gone")
    report = inspect(box, "--op", "write", "origin", cwd=work, code=1)
    assert report["reason"] == "path-missing"
    assert [other["git_dir"] for other in report["other_urls"]] == [str(remote)]

    box.git(work, "config", "remote.origin.makaAllow", "write")
    assert inspect(box, "origin", cwd=work, code=1)["reason"] == "not-granted"
    inspect(box, remote, cwd=work)


def test_the_route_says_why_it_is_handed_over(box, remote):
    assert "HEAD is unborn" in inspect(box, remote)["route_cause"]
    assert "is checked out" in inspect(box, "--ref", "main", box.init("work"))["route_cause"]
    assert inspect(box, "--ref", "main", remote, env={"MAKA_ROUTE": "bulk"})["route"] == "bulk"
    (remote / "hooks/update").touch(0o755)
    report = inspect(box, "--op", "write", remote)
    assert (report["route"], report["route_cause"]) == ("handed-over", "the remote has the hook 'update'")


@pytest.mark.parametrize(
    "url", ["maka://me:hunter2@team/app", "https://me:hunter2@localhost/app", "me:hunter2@localhost:app"]
)
def test_a_password_is_never_printed(box, url):
    work = box.init("work")
    box.git(work, "remote", "add", "origin", url)
    for arguments in [[url], ["--json", url], ["origin"], ["--doctor", url], ["--ref", url, "origin"]]:
        result = box.run("maka-inspect", *arguments, cwd=work, env={"MAKA_LOG": "debug"}, ok=False)
        assert "hunter2" not in result.stdout + result.stderr
    assert inspect(box, url, code=1)["reason"] == "credential-in-url"


def test_a_fault_is_reported_in_json_too(box, remote):
    assert inspect(box, remote, env={"MAKA_ALLOW": "raed"}, code=1)["reason"] == "bad-grant"
    for url in ["https://localhost/app", "localhost:app", "maka://no-such-alias/app", ""]:
        report = inspect(box, url, code=1)
        assert (report["admitted"], report["reason"], report["checks"]) == (False, "bad-url", [])


def test_odd_bytes_in_names_stay_text(box):
    remote = box.init(os.fsdecode(b"caf\xe9\x1b[2J.git"), "--bare")
    assert inspect(box, "--ref", os.fsdecode(b"\xff"), remote)["refs"][0]["ref"] == "refs/heads/\ufffd"
    assert "\x1b" not in box.run("maka-inspect", remote).stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["--op", "eat"],
        ["--ref", "a..b"],
        ["--ref", ""],
        ["--ref", "HEAD"],
        ["second"],
        ["--doctor", "--op", "read"],
    ],
)
def test_bad_usage(box, remote, arguments):
    assert box.run("maka-inspect", *arguments, remote, ok=False).returncode == 2


@pytest.mark.parametrize(
    ("env", "coloured"),
    [({}, True), ({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)],
)
def test_colour_on_a_terminal(box, remote, env, coloured):
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as output, open(terminal, "wb") as stdout:
        box.start("maka-inspect", remote, env=env, stdout=stdout).communicate(timeout=60)
        shown = b""
        while b"admitted" not in shown:
            shown += output.read(4096)
    assert (b"\x1b[32m" in shown) == coloured


def test_doctor_is_content_with_and_without_setup(box):
    for expected in ["note", "ok"]:
        checks = {check["name"]: check["result"] for check in inspect(box, "--doctor")["checks"]}
        assert (checks["git-remote-maka"], checks["setup"]) == ("ok", expected)
        box.run("git", "maka", "setup")


def test_doctor_finds_a_broken_installation(box):
    def failures(**env):
        report = inspect(box, "--doctor", env=env, code=1)
        return [check["name"] for check in report["checks"] if check["result"] == "failed"]

    programs = box.path / "bin"
    programs.mkdir()
    assert "git" in failures(PATH=programs)
    (programs / "git").symlink_to(shutil.which("git"))
    assert failures(PATH=programs) == ["git-remote-maka", "git-maka"]
    (programs / "git-remote-maka").write_text("#!/bin/sh\necho maka 0.0.0\n")
    (programs / "git-remote-maka").chmod(0o755)
    assert failures(PATH=f"{programs}:{BIN}") == ["git-remote-maka"]
    assert failures(MAKA_ALLOW="raed") == ["config"]
    box.run("git", "config", "--global", "protocol.allow", "never")
    assert failures() == ["config"]


def test_doctor_lists_locks_and_leftovers(box, remote):
    leftovers = ["objects/pack/a.keep", "objects/pack/tmp_pack_a", "objects/tmp_obj_a", "packed-refs.new"]
    for name in [*leftovers, "refs/heads/main.lock"]:
        (remote / name).touch()
    before = fingerprint(remote)
    for report in [inspect(box, "--doctor", remote), inspect(box, "--doctor", cwd=remote)]:
        assert [file["name"] for file in report["leftovers"]] == leftovers
        assert [lock["name"] for lock in report["locks"]] == ["packed-refs.new", "refs/heads/main.lock"]
    text = box.run("maka-inspect", "--doctor", remote).stdout
    assert all(name in text for name in [*leftovers, "refs/heads/main.lock"])
    assert fingerprint(remote) == before
    assert not inspect(box, "--doctor", box.path / "missing", code=1)["sound"]


@pytest.mark.parametrize(("name", "content"), [("refs/heads/x", ""), ("packed-refs", "no id refs/heads/x\n")])
def test_a_ref_that_stops_the_helper_is_reported(box, name, content):
    remote, work = box.remote_and_clone()
    (remote / name).write_text(content)
    box.git(remote, "fsck", ok=False)
    assert "damaged-ref" in box.git(work, "fetch", "origin", ok=False).stderr
    for options in ([], ["--ref", "x"]):
        assert inspect(box, *options, remote, code=1)["reason"] == "damaged-ref"
    for arguments, directory in (([remote], work), ([], remote)):
        checks = inspect(box, "--doctor", *arguments, cwd=directory, code=1)["checks"]
        (failed,) = [check for check in checks if check["result"] == "failed"]
        assert "damaged-ref" in failed["message"] and name in failed["message"]


def test_a_ref_that_the_operation_does_not_need_is_only_noted(box):
    remote, _ = box.remote_and_clone()
    (remote / "refs/heads/desktop.ini").write_text("[.ShellClassInfo]\n")
    (note,) = [check for check in inspect(box, "--doctor", remote)["checks"] if check["name"] == "refs"]
    assert note["result"] == "note" and "desktop.ini" in note["message"]
    (remote / "refs/stash").write_text("")
    for options in ([], ["--ref", "main"]):
        assert "refs/stash" in box.run("maka-inspect", *options, remote).stderr
