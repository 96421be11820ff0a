"""The commits that the log names are kept, whichever replicas missed which pushes, until they are pruned."""

import itertools
import shutil

import pytest
from outcomes import hinted_commands
from specimens import loose_file, packs_of, swap_content
from stores import QUICK, Store, settings, use_fake_ssh
from upkeep import (
    PRUNE_ALL,
    add_node,
    expect_logged_commits,
    held_in_git,
    holders,
    kill_at,
    members,
    rewrite_documents,
)


def overwrite_tip(store, work):
    store.box.git(work, "reset", "--hard", "HEAD~")
    store.push_commit(work, "+main")


def overwritten_without(store, work, node):
    with store.without(node):
        commit = store.push_commit(work)
        overwrite_tip(store, work)
    return commit


def lose_commit(store, commit, *nodes):
    """As on a replica that an earlier release has caught up."""
    for node in nodes:
        replica = store.replica(node)
        loose_file(replica, commit).unlink(missing_ok=True)
        for index in replica.glob("objects/pack/*.idx"):
            if bytes.fromhex(commit) in index.read_bytes():
                index.unlink()


@pytest.mark.parametrize("transport", ["local", "ssh"])
@pytest.mark.parametrize("by", ["repair", "push"])
def test_a_replica_that_is_caught_up_gets_what_it_missed(box, by, transport):
    store = Store(box, prefix=use_fake_ssh(box) if transport == "ssh" else "")
    work = store.with_clone()
    commit = overwritten_without(store, work, "c")
    store.maka("repair") if by == "repair" else store.push_commit(work)
    entries = store.json("log", "app")["entries"]
    with store.without("a", "b"):
        assert commit in expect_logged_commits(store)
        assert store.json("log", "app")["entries"] == entries


@pytest.mark.parametrize("hash_name", ["sha1", "sha256"])
def test_a_move_gathers_commits_from_every_replica(box, hash_name):
    store = Store(box)
    work = box.init("work", f"--object-format={hash_name}")
    box.git(work, "remote", "add", "origin", store.create("app", "--object-format", hash_name))
    store.push_commit(work)
    commits = []
    for node in "abc":
        commits.append(overwritten_without(store, work, node))
        store.maka("repair")
        lose_commit(store, commits[-1], node)
        assert node not in holders(store, commits[-1])
    add_node(store, "d")
    store.maka("node drain", "a")
    assert [holders(store, commit) for commit in commits] == [list("bcd")] * 3


def test_a_move_keeps_the_old_copy_while_it_has_the_only_copy_of_a_commit(box):
    store = Store(box)
    work = store.with_clone()
    commit = store.push_commit(work)
    blob = loose_file(store.replica("a"), box.out(work, "rev-parse", "HEAD:file"))
    overwrite_tip(store, work)
    lose_commit(store, commit, "b", "c")
    sound = blob.read_bytes()
    swap_content(blob)
    add_node(store, "d")
    assert "may have the only copy" in store.maka("node drain", "a", ok=False).stderr
    assert holders(store, commit) == ["a"] and "a" in members(store)["app"]

    blob.write_bytes(sound)
    store.maka("node drain", "a")
    assert holders(store, commit) == list("bcd")


def test_watch_fills_the_gaps_in_a_replicas_log(box):
    store = Store(box)
    work = store.with_clone()
    commit = store.push_commit(work)
    overwrite_tip(store, work)
    entries = store.json("log", "app")["entries"]
    lose_commit(store, commit, "b")
    (store.replica("c") / "maka-journal").unlink()
    assert "the log on b, c" in store.maka("watch", "--once").stdout
    assert holders(store, commit) == list("abc") and "the log" not in store.maka("watch", "--once").stdout
    with store.without("a", "b"):
        assert store.json("log", "app")["entries"] == entries


def moved_off_a(store):
    """Leaves the old copy on a."""
    add_node(store, "d", "--weight", "1000000")
    add_node(store, "a", "--weight", "0.000001")
    with store.without("a"):
        store.maka("rebalance")


@pytest.mark.parametrize("command", [["gc"], ["node drain", "a"]], ids=lambda command: command[0])
def test_an_old_copy_hands_over_what_only_it_has(box, command):
    store = Store(box)
    work = store.with_clone()
    commit = store.push_commit(work)
    overwrite_tip(store, work)
    lose_commit(store, commit, "b", "c")
    moved_off_a(store)
    store.maka(*command)
    assert holders(store, commit) == list("bcd")


def test_a_rename_keeps_what_only_a_replica_that_is_left_out_has(box):
    store = Store(box)
    work = store.with_clone()
    commit = store.push_commit(work)
    overwrite_tip(store, work)
    lose_commit(store, commit, "b", "c")
    swap_content(loose_file(store.replica("a"), box.out(work, "rev-parse", "HEAD:file")))
    store.maka("verify", "--objects", ok=False)
    store.maka("rename", "app", "new")
    assert commit in expect_logged_commits(store, "new")


def test_the_log_says_nothing_of_an_earlier_repository_of_the_name(box):
    store = Store(box)
    store.with_clone()
    with store.without("c"):
        store.maka("remove", "app")
        store.create()
    assert [entry["kind"] for entry in store.json("log", "app")["entries"]] == ["create"]


def secret_missed_by_c(store):
    work = store.with_clone()
    secret = store.push_commit(work)
    with store.without("c"):
        overwrite_tip(store, work)
        store.push_commit(work)
    return work, secret


@pytest.mark.parametrize("first", [None, "repair", "recover"])
def test_a_secret_goes_from_a_node_that_missed_its_removal(box, first):
    store = Store(box)
    _, secret = secret_missed_by_c(store)
    with store.without("c"):
        store.maka("gc", "app", *PRUNE_ALL, ok=False)
    if first == "repair":
        store.maka("repair")
    elif first == "recover":
        store.lose_catalog()
        store.recover()
    store.maka("gc", "app", *PRUNE_ALL)
    assert holders(store, secret) == [] and secret not in expect_logged_commits(store)
    store.expect_sound()


def test_a_late_repair_does_not_prolong_a_secret_but_keeps_an_edit(box):
    store = Store(box)
    _, secret = secret_missed_by_c(store)
    edit = box.out(store.replica("c"), "commit-tree", "-m", "edit", "main^{tree}")
    box.git(store.replica("c"), "update-ref", "refs/heads/edit", edit)
    for node in "abc":
        rewrite_documents(store.replica(node) / "maka-journal", lambda entry: entry | {"time": 10**9})
    store.maka("repair")
    store.maka("gc", "--prune", "--keep-days", "30")
    assert (holders(store, secret), holders(store, edit)) == ([], ["c"])


def test_prune_fails_for_a_damaged_member_until_its_hint_is_followed(box):
    store = Store(box)
    work, secret = secret_missed_by_c(store)
    store.maka("repair")
    swap_content(loose_file(store.replica("b"), box.out(work, "rev-parse", "HEAD:file")))
    store.maka("verify", "--objects", ok=False)
    (hint,) = hinted_commands(store.maka("gc", "app", *PRUNE_ALL, ok=False))
    box.run("sh", "-c", hint)
    store.maka("gc", "app", *PRUNE_ALL)
    assert holders(store, secret) == []


@pytest.mark.parametrize("left_by", ["move", "rename"])
def test_prune_fails_until_an_old_copy_is_gone(box, left_by):
    store = Store(box)
    _, secret = secret_missed_by_c(store)
    store.maka("repair")
    if left_by == "move":
        moved_off_a(store)
    name = "new" if left_by == "rename" else "app"
    with store.without("a"):
        if left_by == "rename":
            store.maka("rename", "app", name)
        store.maka("gc", name, *PRUNE_ALL, ok=False)
    assert "a" in holders(store, secret)
    store.maka("gc", name, *PRUNE_ALL)
    assert holders(store, secret) == holders(store, secret, name) == []


def test_prune_drops_what_killed_commands_have_left(box):
    store = Store(box)
    _, secret = secret_missed_by_c(store)
    store.maka("gc")
    identity = store.json("list")["repositories"][0]["identity"]
    add_node(store, "d")
    (pack,) = packs_of(store.replica("a"))
    shutil.copy(pack, pack.with_stem("pack-" + "0" * 40))
    for place in (f"rebuilding/{identity}-sha1", "discarded/app"):
        shutil.copytree(store.replica("a"), store.node("d") / ".maka" / place)
    store.maka("gc", "app", *PRUNE_ALL)
    assert holders(store, secret) == []
    assert len(list(store.parent.glob("store-*/**/*.pack"))) == 3


def test_prune_is_not_stopped_by_a_commit_that_a_replica_has_only_part_of(box):
    store = Store(box)
    work = store.with_clone()
    commit = store.push_commit(work)
    loose_file(store.replica("a"), box.out(work, "rev-parse", "HEAD^{tree}")).unlink()
    overwrite_tip(store, work)
    store.maka("gc", "--prune")
    assert holders(store, commit) == ["b", "c"]


def test_prune_drops_a_push_that_was_prepared_and_never_decided(box):
    store = Store(box)
    work = store.with_clone()
    refs, secret = store.refs(), box.commit(work)
    for step in itertools.count(1, 2):
        assert kill_at(box, step, "git", "push", cwd=work, env=settings(QUICK))
        if list(store.parent.glob("store-*/app.git/maka-intent")):
            break
    assert holders(store, secret)
    store.maka("gc", "app", *PRUNE_ALL)
    assert holders(store, secret) == [] and store.expect_sound() == refs


def test_prune_fails_for_a_replica_that_another_is_checking(box):
    store = Store(box)
    _, secret = secret_missed_by_c(store)
    with held_in_git(store, "fsck", "verify", "--objects"):
        result = store.maka("gc", *PRUNE_ALL, env=settings({"maka.nodeTimeout": 1000}), ok=False)
    assert "packing or checking it" in result.stderr and holders(store, secret)


def test_what_a_prune_has_dropped_is_not_copied_back(box):
    store = Store(box)
    _, secret = secret_missed_by_c(store)
    store.maka("repair")
    with store.without("c"):
        store.maka("gc", *PRUNE_ALL, ok=False)
    store.maka("watch", "--once")
    assert holders(store, secret) == ["c"] and secret not in expect_logged_commits(store)


def test_prune_fails_if_a_move_has_copied_the_secret_meanwhile(box):
    store = Store(box, "ab", "--replicas", "1", "--weight", "a=1000000")
    work = store.with_clone()
    secret = store.push_commit(work)
    overwrite_tip(store, work)
    store.push_commit(work)
    with held_in_git(store, "pack-objects", "gc", *PRUNE_ALL) as prune:
        store.maka("node drain", "a")
    assert prune.returncode == 1 and holders(store, secret) == ["b"]
    store.maka("gc", *PRUNE_ALL)
    assert holders(store, secret) == []
