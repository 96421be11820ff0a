"""Bad input gets a named error and changes nothing. A read error is never taken for an empty repository."""

import re

import pytest
from helper_process import run_helper
from outcomes import FAST_ROUTES, ROUTES, expect_named, expect_refusal, file_contents, on_route
from power_cut import small_disk
from sandbox import fingerprint
from specimens import add_history, loose_file, noise

pytest_plugins = ["unprivileged"]

GOOD_PUSH = "push main:refs/heads/good\n"
BAD_SCRIPTS = {
    "unknown command": "dance\n",
    "unknown service": "connect git-dance\n",
    "cut-off batch": GOOD_PUSH,
    "cut-off line": GOOD_PUSH + "push main:refs/heads/ma",
    "cut-off fetch": "fetch {tip} refs/heads/main\n",
    "mixed batch": GOOD_PUSH + "fetch {tip} refs/heads/main\n\n",
    "overlong line": GOOD_PUSH + "push main:refs/heads/" + "x" * (2 << 20) + "\n\n",
    "NUL": "push main:refs/heads/a\0b\n\n",
    "CRLF": "push main:refs/heads/good\r\n\r\n",
    "short id": "fetch abc123 refs/heads/main\n\n",
    "id not hex": f"fetch {'z' * 40} refs/heads/main\n\n",
    "id of another hash": f"fetch {'a' * 64} refs/heads/main\n\n",
    "bad id in a lease": "option cas refs/heads/good:xyz\n" + GOOD_PUSH + "\n",
    "no colon": GOOD_PUSH + "push main\n\n",
    "unknown source": GOOD_PUSH + "push nothing:refs/heads/other\n\n",
    "ref twice": GOOD_PUSH + GOOD_PUSH + "\n",
} | {
    f"ref {name!r}": f"{GOOD_PUSH}push main:{name}\n\n"
    for name in ["", "refs/../config", "refs/heads/a.lock", "refs/heads/a b", "refs//a", "/refs/a", "refs/a/"]
}


@pytest.mark.parametrize("case", BAD_SCRIPTS)
def test_a_bad_request(box, case):
    remote, work = box.remote_and_clone()
    script = BAD_SCRIPTS[case].replace("{tip}", box.commit(work))
    before = fingerprint(box.path)
    result = run_helper(box, remote, script, work / ".git", ok=False)
    assert result.returncode > 0
    expect_named(result, "bad-request")
    assert len(result.stderr) < 2000
    assert fingerprint(box.path) == before


@pytest.mark.parametrize("name", ["HEAD", "config", "objects/info/alternates", "refs/heads/" + "x" * 300])
def test_a_ref_that_cannot_be_stored(box, name):
    remote, work = box.remote_and_clone()
    before = file_contents(remote)
    result = run_helper(box, remote, f"push +main:{name}\n\n", work / ".git", ok=None)
    assert result.stdout.startswith(f"error {name} ")
    assert file_contents(remote) == before


def test_a_fetch_of_an_object_that_is_not_there(box):
    remote, work = box.remote_and_clone()
    result = run_helper(box, remote, f"fetch {'1' * 40} refs/heads/main\n\n", work / ".git", ok=False)
    expect_named(result, "missing-object", "1" * 40)


def test_a_push_without_a_local_repository(box):
    expect_named(run_helper(box, box.init("remote.git", "--bare"), GOOD_PUSH + "\n", ok=False), "bad-request")


@pytest.mark.parametrize("setting", ["maka.lockTimeout=soon", "maka.lockTimeout=-1"])
def test_a_bad_setting(box, setting):
    _, work = box.remote_and_clone()
    expect_named(box.git(work, "-c", setting, "fetch", ok=False), "bad-config", "maka.lock")


def test_an_unknown_route(box):
    _, work = box.remote_and_clone()
    expect_refusal(box.git(work, "fetch", env={"MAKA_ROUTE": "fast"}, ok=False), "bad-config", "MAKA_ROUTE")


def test_a_damaged_remote_config(box):
    remote, work = box.remote_and_clone()
    (remote / "config").write_text("[maka\naccept = read\n")
    expect_named(box.git(work, "push", "origin", "main:topic", ok=False), "bad-config", remote)


def test_hashes_that_differ(box):
    _, work = box.remote_and_clone()
    other = box.init("other.git", "--bare", "--object-format=sha256")
    expect_refusal(box.git(work, "push", f"maka::{other}", "main", ok=False), "hash-mismatch")


def expect_no_command_to_succeed(box, remote, work, route, fault):
    """Above all, no fetch prunes a ref that merely could not be read."""
    refs = box.refs(work)
    clone = ["clone", f"maka::{remote}", box.path / "clone"]
    for command in (["fetch", "--prune"], ["ls-remote"], ["push", "origin", "main:topic"], clone):
        result = box.git(work, *command, env=on_route(route), ok=False)
        git_names_it = route == "handed-over" and re.search(
            "^fatal: .*packed-refs", result.stderr, re.MULTILINE
        )
        if not git_names_it:
            expect_named(result, fault)
    assert box.refs(work) == refs


@pytest.mark.parametrize("route", ["in-process", "handed-over"])
@pytest.mark.parametrize(
    "content",
    [
        "garbage\n",
        "{tip} refs/heads/cut-of",
        "# pack-refs with: sorted \n{tip} refs/heads/a\nzz{tip} refs/heads/b\n",
        "{tip} refs/tags/a\n^garbage\n",
        "\0" * 64,
        "{tip} refs/heads/a\r\n",
    ],
    ids=["garbage", "cut off", "bad id", "bad peel", "zeroed", "CRLF"],
)
def test_damaged_packed_refs(box, route, content):
    remote, work = box.remote_and_clone()
    box.git(work, "push", "origin", "main:side")
    (remote / "packed-refs").write_text(content.format(tip=box.out(work, "rev-parse", "HEAD")))
    before = fingerprint(remote)
    expect_no_command_to_succeed(box, remote, work, route, "damaged-ref")
    assert fingerprint(remote) == before


@pytest.mark.parametrize("route", ["in-process", "handed-over"])
def test_unreadable_packed_refs(user_box, route):
    remote, work = user_box.remote_and_clone()
    user_box.git(remote, "pack-refs", "--all")
    (remote / "packed-refs").chmod(0)
    expect_no_command_to_succeed(user_box, remote, work, route, "io-error")


@pytest.mark.parametrize("route", FAST_ROUTES)
def test_an_unreadable_pack_directory(user_box, route):
    remote, _ = user_box.remote_and_clone()
    user_box.git(remote, "gc", "--quiet")
    (remote / "objects/pack").chmod(0)
    result = user_box.run("git", "clone", f"maka::{remote}", "clone", env=on_route(route), ok=False)
    expect_named(result, "io-error", "objects/pack")


@pytest.mark.parametrize("route", FAST_ROUTES)
@pytest.mark.parametrize("revision", ["main", "main~1", "main^{tree}", "main:file"])
def test_a_missing_object_in_the_remote(box, route, revision):
    remote, work = box.remote_and_clone()
    box.commit(work)
    box.git(work, "push")
    lost = box.out(remote, "rev-parse", revision)
    loose_file(remote, lost).unlink()
    result = box.run("git", "clone", f"maka::{remote}", "clone", env=on_route(route), ok=False)
    expect_named(result, "missing-object", lost)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("packed", [False, True])
def test_a_push_to_a_full_disk(box, route, packed):
    work = box.init("work")
    add_history(box, work, 50 if packed else 1)
    box.git(work, "reset", "--hard")
    box.commit(work, content=noise(600_000))
    with small_disk(box.path / "disk", 512):
        remote = box.init("disk/remote.git", "--bare", "--template=")
        before = file_contents(remote)
        result = box.git(work, "push", f"maka::{remote}", "main", env=on_route(route), ok=False)
        if route == "handed-over":
            assert "No space left" in result.stderr or "Out of diskspace" in result.stderr
        else:
            expect_refusal(result, "disk-full", remote)
        assert file_contents(remote) == before


@pytest.mark.parametrize("route", FAST_ROUTES)
def test_a_fetch_to_a_full_disk(box, route):
    work = box.init("work")
    box.commit(work, content=noise(600_000))
    with small_disk(box.path / "disk", 512):
        local = box.init("disk/local.git", "--bare", "--template=")
        result = box.git(local, "fetch", f"maka::{work}", "main:main", env=on_route(route), ok=False)
        expect_refusal(result, "disk-full")
        assert file_contents(local / "objects") == file_contents(local / "refs") == {}


@pytest.mark.parametrize(
    "refspecs", [["main:b", "main:c", "main:a"], [":packed", "main:a"]], ids=["create", "delete"]
)
def test_an_atomic_push_is_whole_wherever_the_disk_fills(box, refspecs):
    _, work = box.remote_and_clone()
    with small_disk(box.path / "disk", 256) as disk:
        remote = box.init("disk/remote.git", "--bare", "--template=")
        box.git(work, "push", f"maka::{remote}", "main", "main:packed")
        box.git(remote, "pack-refs", "--all")
        box.git(remote, "config", "core.logAllRefUpdates", "true")
        box.git(remote, "update-ref", "refs/heads/b", "main")  # So that one reflog exists already.
        box.commit(work)
        before, logs = box.refs(remote), file_contents(remote / "logs")
        with (disk / "filler").open("wb", buffering=0) as filler:
            size = filler.write(bytes(1 << 20))
            while (
                result := box.git(work, "push", "--atomic", f"maka::{remote}", *refspecs, ok=None)
            ).returncode:
                expect_named(result, "disk-full")
                assert box.refs(remote) == before
                assert file_contents(remote / "logs") == logs
                size = filler.truncate(size - 4096)
        assert "refs/heads/a" in box.refs(remote)
        box.fsck(remote)
