"""Real processes that are killed or stopped, and power cuts: at every step, and at random."""

import contextlib
import itertools
import os
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fault_run
import pytest
from outcomes import expect_named, expect_refusal
from power_cut import PowerCutDisk
from specimens import add_history
from stores import QUICK, Store, settings
from upkeep import kill_at, stopped_at

pytestmark = pytest.mark.stress
# For the process that is to be stopped, so that others can pass it.
BRIEF_LEASE = settings({"maka.leaseLifetime": 150})


@pytest.fixture
def store(box):
    return Store(box)


@pytest.fixture
def disk(box):
    with PowerCutDisk(box.path / "disk", megabytes=1024) as mounted:
        yield mounted


def commits_in(box, count):
    source = box.init("source.git", "--bare")
    return source, add_history(box, source, count)


@pytest.mark.parametrize("power", ["stays", "is cut"])
def test_a_pusher_is_killed_at_every_step(box, request, power):
    """Each push moves one ref and deletes or creates another. The next client just works."""
    disk = request.getfixturevalue("disk") if power == "is cut" else None
    store = Store(box, parent=disk and disk.path)
    url = store.create()
    source, commits = commits_in(box, 200)
    before, seen = {}, set()
    for step in itertools.count(1):
        after = {"refs/heads/main": commits[step]} | (
            {} if "refs/heads/other" in before else {"refs/heads/other": commits[step]}
        )
        push = [
            "git",
            "push",
            url,
            f"{commits[step]}:refs/heads/main",
            f"{after.get('refs/heads/other', '')}:refs/heads/other",
        ]
        was_killed = kill_at(box, step, *push, cwd=source)
        shown = store.refs()
        seen |= set(store.states().values())
        if disk:
            disk.cut_power()
        assert shown in (before, after) and store.refs() in (shown, after), step
        box.run(*(push if store.refs() == before else push[:4]), cwd=source)
        if disk:
            disk.cut_power()
        assert store.refs() == after, step
        before = after
        if not was_killed:
            break
    assert step > 40 and "pending" in seen
    box.run(*push[:4], cwd=source)
    store.expect_sound()


def test_a_delete_is_stopped_at_every_step_while_an_update_races_it(box, store):
    url = store.create()
    source, commits = commits_in(box, 100)
    winners = set()
    for step in itertools.count(1):
        box.git(source, "push", "--force", url, f"{commits[step - 1]}:refs/heads/topic")
        push = ["git", "push", "--quiet", f"--force-with-lease=topic:{commits[step - 1]}", url]
        with stopped_at(box, step, *push, ":topic", cwd=source, env=BRIEF_LEASE) as (delete, stopped):
            update = box.start(*push, f"{commits[step]}:refs/heads/topic", cwd=source)
            # It waits for a process that is stopped inside a replica's lock.
            with contextlib.suppress(subprocess.TimeoutExpired):
                update.wait(timeout=0.5)
        errors = update.communicate()[1]
        assert (delete.returncode == 0) != (update.returncode == 0), (step, delete.errors, errors)
        assert store.refs() == ({} if delete.returncode == 0 else {"refs/heads/topic": commits[step]}), step
        winners.add(delete.returncode == 0)
        if not stopped:
            break
    assert winners == {True, False}
    store.maka("repair")
    store.expect_sound()


def test_a_process_stopped_inside_the_replicas_locks_is_named(box):
    store = Store(box, "a", "--replicas=1")
    work = store.with_clone()
    env = settings({"maka.nodeTimeout": 6000})
    for step in itertools.count(1):
        box.git(work, "push", "origin", "main:topic")
        with stopped_at(box, step, "git", "push", "-q", "origin", ":topic", cwd=work, env=BRIEF_LEASE) as (
            _,
            stopped,
        ):
            assert stopped
            if list(store.replica("a").glob("maka-next-*")):
                expect_named(
                    box.git(work, "push", "origin", "main:other", env=env, ok=False),
                    "no-quorum",
                    f"process {stopped}",
                )
                assert "refs/heads/topic" in store.refs()
                break


@pytest.mark.parametrize("action", ["repair", "rebuild", "recover"])
def test_repair_and_recover_are_killed_and_the_power_cut_at_every_step(box, disk, action):
    store = Store(box, parent=disk.path)
    work = store.with_clone()
    for step in itertools.count(1, 1 if action == "repair" else 3):
        with store.without("c"):
            commit = store.push_commit(work) if action != "rebuild" else box.out(work, "rev-parse", "HEAD")
        if action == "rebuild":
            (store.replica("c") / "maka-state").write_text("damaged")
        if action == "recover":
            store.lose_catalog()
        disk.sync()
        command = (
            store.command("recover", *store.node_options())
            if action == "recover"
            else store.command("repair")
        )
        was_killed = kill_at(box, step, *command, program="git-maka")
        disk.cut_power()
        if action != "recover":
            assert store.refs() == {"refs/heads/main": commit}
        box.run(*command)
        assert store.refs() == {"refs/heads/main": commit}
        assert set(store.states().values()) == {"current"}
        if not was_killed:
            break
    assert step > 10
    store.expect_sound()


def test_a_repairer_that_wakes_after_its_lease_rewinds_nothing(box, store):
    work = store.with_clone()
    for step in itertools.count(1, 3):
        with store.without("c"):
            store.push_commit(work)
        commit = box.commit(work)
        with stopped_at(box, step, *store.command("repair"), program="git-maka", env=BRIEF_LEASE) as (
            _,
            stopped,
        ):
            push = box.start("git", "push", cwd=work)
            with contextlib.suppress(subprocess.TimeoutExpired):
                push.wait(timeout=0.5)
        assert push.communicate() and push.returncode == 0
        assert store.refs() == {"refs/heads/main": commit}
        generations = [replica["generation"] for replica in store.status()["replicas"]]
        assert sorted(generations)[1] == store.status()["generation"]
        store.maka("repair")
        if not stopped:
            break
    store.expect_sound()


def test_32_pushers(box, store):
    box.env |= settings({"maka.leaseTimeout": 110_000})
    url = store.create()
    source, (base,) = commits_in(box, 1)
    box.git(source, "push", url, "main")
    commits = [
        box.out(source, "commit-tree", "-m", number, "-p", base, "main^{tree}") for number in range(32)
    ]
    with ThreadPoolExecutor(32) as pool:
        list(
            pool.map(
                lambda commit: box.git(source, "push", url, f"{commit}:refs/heads/{commit}-job"), commits
            )
        )
        race = list(pool.map(lambda commit: box.git(source, "push", url, f"{commit}:main", ok=None), commits))
    (winner,) = (commit for commit, result in zip(commits, race, strict=True) if result.returncode == 0)
    assert all(result.returncode == 0 or "[rejected]" in result.stderr for result in race)
    assert store.expect_sound() == {f"refs/heads/{commit}-job": commit for commit in commits} | {
        "refs/heads/main": winner
    }


@contextlib.contextmanager
def stopped_outside_catalog(store, process):
    """One that is stopped inside a renewal would hold the catalog's own lock."""
    try:
        with contextlib.closing(
            sqlite3.connect(store.path / "catalog/catalog.sqlite", timeout=60)
        ) as catalog:
            catalog.execute("BEGIN IMMEDIATE")
            os.kill(process, signal.SIGSTOP)
            while any(
                ") T " not in stat.read_text() for stat in Path(f"/proc/{process}/task").glob("*/stat")
            ):
                time.sleep(0.01)
        yield
    finally:
        os.kill(process, signal.SIGCONT)


def test_lock_holds_off_pushes_and_stops_its_command_if_the_lease_is_lost(box, store):
    work = store.with_clone()
    tokens = [
        tuple(map(int, store.maka("lock", "app", "--", "printenv", "MAKA_FENCING_TOKEN").stdout.split(".")))
        for _ in range(2)
    ]
    assert tokens[0] < tokens[1]
    assert store.maka("lock", "app", "--", "sh", "-c", "exit 7", ok=False).returncode == 7

    box.commit(work)
    command = store.command("lock", "app", "--", "sh", "-c", "echo held; sleep 100; :")
    with box.start(*command, env=settings({"maka.leaseLifetime": 3000})) as holder:
        assert holder.stdout.readline() == "held\n"
        # For longer than the lease would last unless it were renewed.
        result = box.git(work, "push", env=settings({"maka.leaseTimeout": 4000}), ok=False)
        expect_refusal(result, "lease-timeout", "of Test <test@example.com>")
        with stopped_outside_catalog(store, int(store.status()["lease_holder"].split()[1])):
            box.git(work, "push")
        # This returns only once `sleep`, which has the same pipes, has ended too.
        assert "maka: lease-lost" in holder.communicate(timeout=60)[1] and holder.returncode == 1


def test_pushes_under_random_faults(box, disk):
    """`scripts/store-faults` runs this for longer."""
    store = Store(box, parent=disk.path)
    store.create()

    def cut_power(run):
        with run.turnstile:
            disk.cut_power(lambda: run.signal(list(run.running), signal.SIGKILL))

    run = fault_run.FaultRun(store, settings(QUICK), fault_run.SEED)
    faults = [fault_run.kill_clients] * 2 + [fault_run.stop_clients, fault_run.repair, cut_power]

    def unmount_node(run):
        fault_run.unmount_node(run)
        disk.sync()

    run.run([*faults, unmount_node], fault_run.wanted_pushes(300), {"ok": 31, "unknown": 1}, rounds=2)
    run.check()
