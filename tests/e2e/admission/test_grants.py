"""Grants: what each allows, where they come from, and that no source widens another."""

import pytest
from helper_process import HelperProcess
from outcomes import ROUTES, expect_refusal, on_route, stored_objects
from sandbox import fingerprint

SOURCES = [
    "variable",
    "system",
    "global",
    "included",
    "local",
    "worktree",
    "-c",
    "counted",
    "remote",
    "accept",
]


def set_grants(box, source, grants):
    """Returns the options that the git command needs."""
    work, file = box.path / "work", box.path / f"{source}.config"
    box.run("git", "config", "--file", file, "maka.allow", grants)
    match source:
        case "variable":
            box.env["MAKA_ALLOW"] = grants
        case "system":
            box.env |= {"GIT_CONFIG_NOSYSTEM": None, "GIT_CONFIG_SYSTEM": file}
        case "included":
            box.git(work, "config", "--global", f"includeIf.gitdir:{work}/.path", file)
        case "global" | "local" | "worktree":
            box.git(work, "config", "extensions.worktreeConfig", "true")
            box.git(work, "config", f"--{source}", "maka.allow", grants)
        case "counted":
            box.env |= {"GIT_CONFIG_COUNT": 1, "GIT_CONFIG_KEY_0": "Maka.Allow", "GIT_CONFIG_VALUE_0": grants}
        case "remote":
            box.git(work, "config", "remote.origin.makaAllow", grants)
        case "accept":
            box.git(box.path / "remote.git", "config", "maka.accept", grants)
    return ["-c", f"MAKA.allow={grants}"] if source == "-c" else []


@pytest.mark.parametrize("source", SOURCES)
def test_each_source_narrows_and_no_other_widens_it(box, source):
    remote, work = box.remote_and_clone()
    wide = set_grants(box, "variable" if source == "-c" else "-c", "read,write,force,delete")
    options = set_grants(box, source, "read,write:refs/heads/job-7/*") + wide
    result = box.git(work, *options, "push", "origin", "main:job-7/a/b", "main:job-70/a", ok=False)
    expect_refusal(result, "not-granted", "'write'", "refs/heads/job-70/a")
    assert "main -> job-70/a (not-granted)" in result.stderr
    assert set(box.refs(remote)) == {"refs/heads/main", "refs/heads/job-7/a/b"}


@pytest.mark.parametrize("source", SOURCES)
def test_an_empty_source_grants_nothing(box, source):
    _, work = box.remote_and_clone()
    options = set_grants(box, source, "")
    expect_refusal(box.git(work, *options, "ls-remote", ok=False), "not-granted")
    expect_refusal(box.git(work, *options, "push", "origin", "main:topic", ok=False), "not-granted")


@pytest.mark.parametrize("source", ["variable", "local", "-c", "accept"])
def test_a_misspelt_grant_is_an_error(box, source):
    remote, work = box.remote_and_clone()
    options = set_grants(box, source, "read,write,delte")
    before = fingerprint(remote)
    expect_refusal(box.git(work, *options, "push", "origin", "main:topic", ok=False), "bad-grant", "delte")
    assert fingerprint(remote) == before


@pytest.mark.parametrize(
    "grants",
    ["read write", "read;write", "write:", "write:main", "write:refs/heads/a/", "read:refs/*", "all"],
)
def test_malformed_grants(box, grants):
    box.init("remote.git", "--bare")
    result = box.run("git", "ls-remote", "maka::remote.git", env={"MAKA_ALLOW": grants}, ok=False)
    expect_refusal(result, "bad-grant", "MAKA_ALLOW")


@pytest.mark.parametrize("source", ["variable", "local", "-c"])
@pytest.mark.parametrize(
    "grants",
    ["READ,Write:refs/heads/job", " read , write : refs/heads/job ,", "read,\twrite:refs/heads/job\r\n"],
)
def test_grants_as_people_type_them(box, source, grants):
    remote, work = box.remote_and_clone()
    options = set_grants(box, source, grants)
    box.git(work, *options, "fetch")
    box.git(work, *options, "push", "origin", "main:job", "main:JOB", ok=False)
    assert set(box.refs(remote)) == {"refs/heads/main", "refs/heads/job"}


def test_a_config_file_with_crlf_and_a_byte_order_mark(box):
    _, work = box.remote_and_clone()
    (box.home / ".gitconfig").write_bytes(b"\xef\xbb\xbf[Maka]\r\n\tAllow = read ; no pushes\r\n")
    box.git(work, "fetch")
    expect_refusal(box.git(work, "push", "origin", "main:topic", ok=False), "not-granted")


@pytest.mark.parametrize("route", ["in-process", "handed-over"])
@pytest.mark.parametrize(
    ("needed", "arguments"),
    [
        ("write", ["main:refs/heads/new"]),
        ("write", ["main:topic"]),
        ("write", ["+main:topic"]),
        ("force", ["+main~2:topic"]),
        ("force", ["--force-with-lease", "main~2:topic"]),
        ("force", ["+main:refs/tags/v1"]),
        ("delete", [":topic"]),
    ],
)
def test_each_change_needs_its_own_grant(box, route, needed, arguments):
    remote, work = box.remote_and_clone()
    box.commit(work)
    box.git(work, "push", "origin", "main:topic", "main:refs/tags/v1")
    box.commit(work)
    before, refs = fingerprint(remote), box.refs(remote)
    others = ",".join({"read", "write", "force", "delete", "index"} - {needed})
    result = box.git(
        work, "push", "origin", *arguments, env=on_route(route) | {"MAKA_ALLOW": others}, ok=False
    )
    expect_refusal(result, "not-granted", f"'{needed}'")
    assert fingerprint(remote) == before
    box.git(work, "push", "origin", *arguments, env=on_route(route) | {"MAKA_ALLOW": needed})
    assert box.refs(remote) != refs


@pytest.mark.parametrize(
    "command", [["fetch"], ["fetch", "--depth=1"], ["archive", "--remote=origin", "main"]]
)
def test_reading_needs_read(box, command):
    _, work = box.remote_and_clone()
    expect_refusal(box.git(work, *command, env={"MAKA_ALLOW": "write"}, ok=False), "not-granted", "'read'")
    box.git(work, *command, env={"MAKA_ALLOW": "read"})


@pytest.mark.parametrize("route", ROUTES)
def test_a_refused_ref_sends_no_objects_and_fails_all_only_if_atomic(box, route):
    remote, work = box.remote_and_clone()
    allowed, refused = box.commit(work), box.commit(work)
    box.env |= on_route(route) | {"MAKA_ALLOW": "write:refs/heads/job"}
    push = ["push", "origin", f"{allowed}:refs/heads/job", "main"]
    before = fingerprint(remote)
    expect_refusal(box.git(work, *push, "--atomic", ok=False), "not-granted")
    assert fingerprint(remote) == before
    box.git(work, *push, ok=False)
    assert box.refs(remote)["refs/heads/job"] == allowed
    assert refused not in stored_objects(box, remote)


def test_a_symbolic_ref_is_judged_by_its_target(box):
    remote, work = box.remote_and_clone()
    box.git(remote, "symbolic-ref", "refs/heads/job/link", "refs/heads/main")
    tip = box.commit(work)
    push = ["push", "origin", "main:refs/heads/job/link"]
    result = box.git(work, *push, env={"MAKA_ALLOW": "write:refs/heads/job/*"}, ok=False)
    expect_refusal(result, "not-granted", "refs/heads/main")
    box.git(work, *push, env={"MAKA_ALLOW": "write:refs/heads/main"})
    assert box.refs(remote)["refs/heads/main"] == tip


def test_updating_a_work_tree_needs_index(box):
    _, work = box.remote_and_clone()
    box.run("git", "clone", "maka::work", "clone")
    box.git(work, "config", "receive.denyCurrentBranch", "updateInstead")
    clone = box.path / "clone"
    box.commit(clone, content=b"pushed\n")
    expect_refusal(box.git(clone, "push", env={"MAKA_ALLOW": "write"}, ok=False), "not-granted", "'index'")
    box.git(clone, "push", "origin", "main:topic", env={"MAKA_ALLOW": "write"})
    box.git(clone, "push", env={"MAKA_ALLOW": "write,index"})
    assert (work / "file").read_text() == "pushed\n"


def test_a_remotes_grant_binds_that_remote_alone(box):
    remote, work = box.remote_and_clone()
    box.git(work, "remote", "add", "Mirror.1", f"maka::{remote}")
    box.git(work, "config", "remote.Mirror.1.makaAllow", "read")
    expect_refusal(box.git(work, "push", "Mirror.1", "main:topic", ok=False), "not-granted")
    box.git(work, "push", "origin", "main:topic")


def test_the_pusher_cannot_override_accept(box):
    remote, work = box.remote_and_clone()
    box.git(remote, "config", "include.path", "rules")
    (remote / "rules").write_text("[maka]\n\taccept = read\n")
    result = box.git(work, "-c", "maka.accept=write", "push", "origin", "main:topic", ok=False)
    expect_refusal(result, "not-granted", "maka.accept")


def test_grants_are_fixed_at_start(box):
    remote, work = box.remote_and_clone()
    box.git(work, "config", "maka.allow", "read")
    with HelperProcess(box, remote, work / ".git") as helper:
        helper.ask("list for-push")
        box.git(work, "config", "--unset", "maka.allow")
        assert helper.push("main:refs/heads/topic") == ["error refs/heads/topic not-granted"]
