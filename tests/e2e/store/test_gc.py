"""Packing and pruning, by `gc` and by pushes."""

import hashlib
import itertools
from collections import Counter

import pytest
from power_cut import small_disk
from specimens import add_history, loose_file, noise, overwrite, packs_of
from stores import QUICK, Store, settings
from tracing import run_traced
from upkeep import actions, dry_run, expect_refusals, holders, kill_again_and_again, push_load


def loose_count(replica):
    return len(list(replica.glob("objects/??/*")))


def force_away(store, work):
    """Returns a commit that only the journal reaches, in entries that are not the newest."""
    lost = store.push_commit(work)
    store.box.git(work, "reset", "--hard", "HEAD~")
    store.push_commit(work, "+main")
    store.push_commit(work)
    return lost


def test_only_prune_drops_objects_and_only_once_the_journal_has_let_go(box):
    store = Store(box)
    work = store.with_clone()
    lost = force_away(store, work)
    stray = box.out(store.replica("a"), "hash-object", "-w", "--stdin", stdin="unreachable")
    refs = store.refs()

    assert actions(dry_run(store, "gc")) == [("app", "packed")] * 3
    assert {item["node"] for item in store.json("gc", "app")["results"]} == set("abc")
    assert all(loose_count(path) == 0 and len(packs_of(path)) == 1 for path in map(store.replica, "abc"))
    assert (holders(store, lost), holders(store, stray)) == (list("abc"), ["a"])
    assert store.maka("gc").stdout == "nothing to do\n"

    store.maka("gc", "--prune")
    assert (holders(store, lost), holders(store, stray)) == (list("abc"), [])
    assert all(item["expired_entries"] > 0 for item in dry_run(store, "gc", "--prune", "--keep-days", "0"))
    store.maka("gc", "--prune", "--keep-days", "0")
    assert holders(store, lost) == [] and store.expect_sound() == refs
    assert len(store.json("log", "app")["entries"]) == 1


@pytest.mark.stress
def test_prune_keeps_a_push_that_is_decided_and_not_yet_applied(box):
    store = Store(box)
    work = store.with_clone()
    # From the end of a push backwards, until the kill falls after the decision.
    commit = box.commit(work)
    _, log = run_traced(box, ["-e", "trace=/^clone"], "git", "push", cwd=work)
    tasks = max(Counter(line.split()[0] for line in log.splitlines() if "CLONE_THREAD" in line).values())
    for count in range(tasks, 0, -1):
        commit = box.commit(work)
        options = ["-e", "trace=/^clone", "-e", f"inject=/^clone:signal=KILL:when={count}"]
        run_traced(box, options, "git", "push", cwd=work, env=settings(QUICK), ok=None)
        if "pending" in store.states().values():
            break
    assert "pending" in store.states().values()
    assert actions(store.json("gc", "--prune", "--keep-days", "0")["results"]) == [("app", "pruned")] * 3
    store.maka("watch", "--once", "--verify", "0")
    assert store.expect_sound() == {"refs/heads/main": commit}


def test_packing_leaves_a_replica_that_is_not_current_alone(box):
    store = Store(box)
    work = store.with_clone()
    with store.without("c"):
        store.push_commit(work)
        report = store.json("gc", "--prune", ok=False)
    assert sorted(item["action"] for item in report["results"]) == ["failed", "pruned", "pruned"]
    store.maka("gc")
    assert loose_count(store.replica("c")) == 3 and not packs_of(store.replica("c"))


def test_a_damaged_replica_loses_nothing_to_a_failed_gc(box):
    store = Store(box)
    work = store.with_clone()
    overwrite(loose_file(store.replica("a"), box.out(work, "rev-parse", "HEAD^{tree}")), b"garbage")
    results = store.json("gc", "--prune", ok=False)["results"]
    assert sorted(item["action"] for item in results) == ["failed", "pruned", "pruned"]
    assert loose_count(store.replica("a")) == 3
    store.maka("watch", "--once")
    store.expect_sound()


def test_pruning_beside_pushes_and_clones(box):
    store = Store(box)
    store.with_clone()
    with push_load(store, "app"):
        for number in range(5):
            with box.start(*store.command("gc", "--prune", "--keep-days", "0")) as gc:
                box.run("git", "clone", "--bare", store.url(), f"clone{number}")
                errors = gc.communicate()[1]
            assert gc.returncode == 0, errors
            box.fsck(box.path / f"clone{number}")
    store.maka("repair")
    store.expect_sound()


@pytest.mark.stress
@pytest.mark.parametrize("inside", [("/^rename", 1), ("/^unlink", 3)], ids=["writing", "removing"])
def test_a_killed_gc_loses_nothing(box, inside):
    store = Store(box)
    work = store.with_clone()
    force_away(store, work)
    arguments = ["--prune", "--keep-days", "0"]
    assert kill_again_and_again(store, "gc", *arguments, after_each=store.expect_sound, inside=inside) is None
    assert store.expect_sound() == {"refs/heads/main": box.out(work, "rev-parse", "HEAD")}
    for replica in map(store.replica, "abc"):
        assert "count: 0\n" in (counts := box.git(replica, "count-objects", "-v").stdout)
        assert "packs: 1\n" in counts and "garbage: 0\n" in counts


def test_an_untended_store_packs_itself(box):
    store = Store(box)
    work = store.with_clone()
    # Maka, like git, estimates the loose objects by those in objects/17. These stand for thousands.
    texts = (f"{number}\n".encode() for number in itertools.count())
    sampled = (text for text in texts if hashlib.sha1(b"blob %d\0%s" % (len(text), text)).digest()[0] == 0x17)
    for text in itertools.islice(sampled, 14):
        box.commit(work, content=text)
        box.git(work, "push")
    for replica in map(store.replica, "abc"):
        assert packs_of(replica) and len(list(replica.glob("objects/17/*"))) <= 8
    store.expect_sound()


def test_sha256(box):
    store = Store(box)
    work = box.init("work", "--object-format=sha256")
    url = store.create("app", "--object-format", "sha256")
    for commit in add_history(box, work, 3):
        box.git(work, "push", url, f"{commit}:refs/heads/main")
    store.maka("gc", "--prune", "--keep-days", "0")
    assert store.expect_sound() == box.refs(work) and loose_count(store.replica("a")) == 0


def test_bad_input(box):
    store = Store(box)
    store.with_clone()
    expect_refusals(
        store,
        ("gc", ["none"], "repository-missing"),
        ("gc", ["--keep-days", "1"], "needs --prune"),
        ("gc", ["--prune", "--keep-days=-1"], "whole number"),
    )
    assert "not-granted" in store.maka("gc", "--prune", env={"MAKA_ALLOW": "read,write"}, ok=False).stderr


def test_packing_never_leaves_a_disk_full(box):
    with small_disk(box.path / "disk", 4096) as disk:
        store = Store(box, "a", "--replicas=1", parent=disk)
        work = store.with_clone()
        box.commit(work, "large", noise(2_400_000))
        box.git(work, "push")
        assert "disk-full" in store.maka("watch", "--once", ok=False).stderr
        store.maka("gc", "--prune", ok=False)
        assert not list(disk.rglob("tmp_*"))
        store.push_commit(work)
