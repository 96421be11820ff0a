"""Someone else's lock is waited for, named if it stays, and never removed."""

import itertools
import time

import pytest
from outcomes import ROUTES, expect_refusal, lock_files, on_route
from sandbox import expect_no_crash, fingerprint
from specimens import write_script

REFUSED = "verdict result=refused"


def push_past_lock(box, work, lock, attempts, *arguments, env=None):
    """Holds the lock until the push has been refused that many times, so the machine's speed is no factor."""
    lock.touch()
    patience = ["-c", "maka.lockTimeout=60000"] if attempts == 1 else []
    with box.start("git", *patience, *arguments, cwd=work, env={"MAKA_LOG": "debug"} | (env or {})) as push:
        log = ""
        while log.count(REFUSED) < attempts and (line := push.stderr.readline()):
            log += line
        lock.unlink()
        log += push.stderr.read()
    expect_no_crash(log)
    assert push.returncode == 0, log
    assert log.count(REFUSED) >= attempts


@pytest.mark.parametrize("route", ROUTES)
def test_a_ref_lock_is_waited_out(box, route):
    remote, work = box.remote_and_clone()
    tip = box.commit(work)
    push_past_lock(box, work, remote / "refs/heads/main.lock", 1, "push", env=on_route(route))
    assert box.refs(remote)["refs/heads/main"] == tip


def test_a_lock_held_for_300_ms_is_waited_out(box):
    remote, work = box.remote_and_clone()
    tip = box.commit(work)
    lock = remote / "refs/heads/main.lock"
    lock.touch()
    # Counted from before the push starts, which leaves this process time to be late.
    started = time.monotonic()
    with box.start("git", "push", cwd=work) as push:
        time.sleep(0.3)
        lock.unlink()
        held = time.monotonic() - started
        log = push.communicate()[1]
    if push.returncode != 0 and held > 0.7:
        pytest.skip(f"the machine is so busy that the lock was held for {held:.3f} s")
    assert push.returncode == 0, log
    assert box.refs(remote)["refs/heads/main"] == tip


@pytest.mark.parametrize("route", ROUTES)
def test_a_lock_that_stays_is_named_and_left_alone(box, route):
    remote, work = box.remote_and_clone()
    box.commit(work)
    lock = remote / "refs/heads/main.lock"
    lock.write_text("theirs")
    before = fingerprint(remote)
    result = box.git(work, "push", env=on_route(route), ok=False)
    expect_refusal(result, "ref-locked", lock)
    assert "main -> main (ref-locked)" in result.stderr
    assert "git maka unlock" in result.stderr
    assert result.stderr.count(REFUSED) == 6
    assert fingerprint(remote) == before


@pytest.mark.parametrize("atomic", [[], ["--atomic"]])
def test_a_lock_fails_its_own_ref_alone_unless_atomic(box, atomic):
    remote, work = box.remote_and_clone()
    (remote / "refs/heads/held.lock").touch()
    expect_refusal(box.git(work, "push", *atomic, "origin", "main:held", "main:free", ok=False), "ref-locked")
    assert ("refs/heads/free" in box.refs(remote)) == (not atomic)
    assert lock_files(remote) == [remote / "refs/heads/held.lock"]


def test_only_the_locks_that_an_operation_needs_count(box):
    remote, work = box.remote_and_clone()
    for name in ("packed-refs", "index", "config", "refs/heads/other"):
        (remote / f"{name}.lock").touch()
    box.commit(work)
    assert REFUSED not in box.git(work, "push", env={"MAKA_LOG": "debug"}).stderr
    (remote / "refs/heads/main.lock").touch()
    box.run("git", "clone", f"maka::{remote}", "clone")
    assert len(lock_files(remote)) == 5


def test_a_delete_needs_packed_refs(box):
    remote, work = box.remote_and_clone()
    box.git(remote, "branch", "topic")
    lock = remote / "packed-refs.lock"
    lock.touch()
    expect_refusal(box.git(work, "push", "origin", ":topic", ok=False), "packed-refs-locked", lock)
    assert "refs/heads/topic" in box.refs(remote)
    push_past_lock(box, work, lock, 1, "push", "origin", ":topic")
    assert "refs/heads/topic" not in box.refs(remote)


def test_updating_a_work_tree_needs_its_index(box):
    _, work = box.remote_and_clone()
    box.git(work, "config", "receive.denyCurrentBranch", "updateInstead")
    box.run("git", "clone", "maka::work", "clone")
    clone, lock = box.path / "clone", work / ".git/index.lock"
    tip = box.commit(clone)
    lock.touch()
    expect_refusal(box.git(clone, "push", ok=False), "index-locked", lock)
    push_past_lock(box, clone, lock, 1, "push")
    assert box.out(work, "rev-parse", "HEAD") == tip


@pytest.mark.parametrize(
    "setting", ["maka.lockTimeout", "core.filesRefLockTimeout", "core.packedRefsTimeout"]
)
def test_a_longer_timeout_prolongs_the_wait(box, setting):
    remote, work = box.remote_and_clone()
    box.git(remote, "branch", "topic")
    box.git(work if setting.startswith("maka") else remote, "config", setting, "60000")
    lock, attempts = ("packed-refs.lock", 25) if "packed" in setting else ("refs/heads/topic.lock", 8)
    push_past_lock(box, work, remote / lock, attempts, "push", "origin", ":topic")
    assert "refs/heads/topic" not in box.refs(remote)


@pytest.mark.parametrize(
    ("lock", "setting", "by_default"),
    [
        ("refs/heads/topic.lock", "core.filesRefLockTimeout", 1000),
        ("packed-refs.lock", "core.packedRefsTimeout", 30_000),
        ("reftable/tables.list.lock", "reftable.lockTimeout", 30_000),
    ],
)
def test_git_waits_for_a_lock_that_comes_after_admission(each_git, lock, setting, by_default):
    box = each_git
    remote, work = box.remote_and_clone(*["--ref-format=reftable"][: "reftable" in lock])
    hook = remote / "hooks/pre-receive"

    def timeout_given_to_git(*options):
        write_script(hook, f"echo timeout $(git config {setting}); exit 1")
        said = box.git(work, *options, "push", "origin", "main:other", ok=False).stderr
        return int(said.split("remote: timeout")[1].split()[0])

    assert timeout_given_to_git() == by_default
    assert timeout_given_to_git("-c", "maka.lockTimeout=45000") == 45_000
    box.git(remote, "config", setting, "-1")
    assert timeout_given_to_git() == -1
    box.git(remote, "config", "--unset", setting)

    # Held for longer than git would wait by itself.
    box.git(remote, "branch", "topic")
    release = f"(sleep {1.3 if 'packed' in lock else 0.3}; rm {lock}) </dev/null >/dev/null 2>&1 &"
    write_script(hook, f"touch {lock}; {release}")
    box.git(work, "-c", "maka.lockTimeout=60000", "push", "origin", ":topic")
    assert "refs/heads/topic" not in box.refs(remote)


def test_a_reftable_lock_that_stays_is_named(each_git):
    box = each_git
    remote, work = box.remote_and_clone("--ref-format=reftable")
    lock = remote / "reftable/tables.list.lock"
    lock.touch()
    result = box.git(work, "push", "origin", "main:a", env={"MAKA_LOG": "debug"}, ok=False)
    expect_refusal(result, "ref-locked", lock)
    assert result.stderr.count(REFUSED) == 6


def test_a_slow_push_that_holds_the_reftable_lock_is_waited_for(each_git):
    box = each_git
    remote, work = box.remote_and_clone("--ref-format=reftable")
    hold = f"echo holding >&2; until test -e {box.path}/go; do sleep 0.02; done"
    write_script(remote / "hooks/reference-transaction", f'test "$1" != prepared || {{ rm "$0"; {hold}; }}')
    with box.start("git", "push", "origin", "main:slow", cwd=work) as holder:
        try:
            assert any("holding" in line for line in holder.stderr)
            other = box.start("git", "push", "origin", "main:other", cwd=work, env={"MAKA_LOG": "debug"})
            refusals = (line for line in other.stderr if REFUSED in line)
            assert len(list(itertools.islice(refusals, 8))) == 8
        finally:
            (box.path / "go").touch()
        holder.communicate(), other.communicate()
    assert (holder.returncode, other.returncode) == (0, 0)


def test_a_push_queues_for_a_reftable_lock_that_is_never_seen_free(each_git):
    box = each_git
    remote, work = box.remote_and_clone("--ref-format=reftable")
    lock = remote / "reftable/tables.list.lock"
    lock.touch()
    command = ["git", "-c", "maka.lockTimeout=60000", "push", "origin", "main:a"]
    with box.start(*command, cwd=work, env={"MAKA_LOG": "debug"}) as push:
        for count, line in enumerate(push.stderr):
            if "route=handed-over" in line:
                break
            lock.write_text("x" * count)
        lock.unlink()
        push.communicate()
    assert push.returncode == 0


def test_no_other_refusal_is_retried(box):
    _, work = box.remote_and_clone()
    result = box.git(
        work, "push", "origin", "main:a", env={"MAKA_LOG": "debug", "MAKA_ALLOW": "read"}, ok=False
    )
    assert result.stderr.count(REFUSED) == 1
