"""Upkeep commands beside each other."""

import shutil
import sqlite3

import pytest
from outcomes import hinted_commands
from stores import Store, settings, use_fake_ssh
from upkeep import add_node, held_in_git, kill_at, members, replicas_on_disk, reseal, stopped_at
from upkeep_run import UpkeepRun, wanted_seeds

pytestmark = pytest.mark.stress


def node_names(store):
    return {node["name"] for node in store.json("status", ok=None)["nodes"]}


@pytest.mark.parametrize("seed", wanted_seeds(2))
def test_upkeep_under_random_faults(box, seed):
    prefixes = [use_fake_ssh(box), "", "ssh://host", ""] if seed % 4 == 1 else ""
    run = UpkeepRun(Store(box, "abcd", prefix=prefixes), seed)
    run.run(rounds=6)
    run.check()


def test_a_drain_waits_for_an_import_that_has_chosen_the_node(box):
    store = Store(box)
    source = box.init("source", "--object-format=sha256")  # So that git checks each copy.
    box.commit(source)
    with held_in_git(store, "rev-list --objects", "create", "app", "--from", source) as create:
        add_node(store, "d")
        result = store.maka("node drain", "a", env=settings({"maka.leaseTimeout": 100}), ok=False)
        assert "lease-timeout" in result.stderr
    assert create.returncode == 0, create.errors
    store.maka("node drain", "a")
    assert members(store) == {"app": set("bcd")} and store.expect_sound() == box.refs(source)


@pytest.mark.parametrize("step", [12, 36, 60])
def test_a_rebalance_gives_nothing_to_a_node_that_is_drained_meanwhile(box, step):
    store = Store(box)
    store.with_clone()
    add_node(store, "d", "--weight", "1000000")
    hurried = settings({"maka.leaseLifetime": 300, "maka.leaseTimeout": 1000, "maka.nodeTimeout": 1000})
    with stopped_at(box, step, "git-maka", "rebalance", store.path, program="git-maka", env=hurried):
        store.maka("node drain", "d", env=hurried, ok=None)
    assert members(store)["app"] <= node_names(store)


def drop_from_settings(store, names):
    """As a drain of an earlier release could."""
    database = sqlite3.connect(store.path / "catalog/catalog.sqlite", isolation_level=None)
    ((text,),) = database.execute("SELECT CAST(value AS TEXT) FROM entries WHERE key = 'settings'")
    text = reseal(text, lambda old: old | {"nodes": [n for n in old["nodes"] if n["name"] not in names]})
    database.execute("UPDATE entries SET value = ? WHERE key = 'settings'", [text])
    database.close()


def with_departed(box, names):
    store = Store(box)
    work = store.with_clone()
    for name in "def"[: len(names)]:
        add_node(store, name)
    drop_from_settings(store, names)
    return store, work


@pytest.mark.parametrize("departed", ["a", "ab"])
def test_the_hint_replaces_members_that_have_left_the_store(box, departed):
    store, work = with_departed(box, departed)
    for name in departed:
        shutil.rmtree(store.node(name))
    box.run("sh", "-c", hinted_commands(store.maka("status", ok=False))[0])
    store.maka("status")
    commit = store.push_commit(work)
    store.lose_catalog()
    store.recover(sorted(members_left := set("abcde"[: 3 + len(departed)]) - set(departed)))
    assert members(store) == {"app": members_left} and store.expect_sound() == {"refs/heads/main": commit}


@pytest.mark.parametrize("way", ["add", "replace"])
def test_a_node_that_has_left_with_the_last_replica_is_taken_in_again(box, way):
    store, work = with_departed(box, "abc")
    assert "node add" in store.maka("rebalance", ok=False).stderr
    add_node(store, "a") if way == "add" else store.maka("node replace", "a", store.node("a"))
    store.maka("rebalance")
    commit = store.push_commit(work)
    assert members(store)["app"] <= node_names(store) and store.expect_sound() == {"refs/heads/main": commit}


def remove(store):
    store.maka("remove", "app")


def purge_and_reuse(store):
    remove(store)
    store.maka("remove", "app", "--purge")
    store.create()


def rename_and_back(store):
    store.maka("rename", "app", "new")
    store.maka("rename", "new", "app")


def move(store):
    for old, new in zip("abc", "def", strict=True):
        add_node(store, new)
        store.maka("node drain", old)


def rebuild(store):
    for node in "abc":
        (store.replica(node) / "maka-state").unlink()
        store.maka("repair")


@pytest.mark.parametrize("upheaval", [remove, purge_and_reuse, rename_and_back, move, rebuild])
@pytest.mark.parametrize(
    "held", [["pack-objects", "gc"], ["fsck", "verify", "--objects"]], ids=["gc", "verify"]
)
def test_a_replica_goes_while_it_is_packed_or_checked(box, held, upheaval):
    store = Store(box)
    store.with_clone()
    refs = store.refs()
    with held_in_git(store, *held):
        upheaval(store)
    if upheaval is remove:
        assert not list(store.parent.glob("store-*/app.git"))
        store.maka("remove", "app", "--undo")
    if upheaval is purge_and_reuse:
        assert store.expect_sound() == {} and not list(store.parent.glob("store-*/**/*.pack"))
    else:
        assert store.expect_sound() == refs
    assert {path.parent for path in store.parent.glob("store-*/app.git")} == set(
        map(store.node, members(store)["app"])
    )


def test_what_a_late_writer_has_left_blocks_no_name_and_is_kept(box):
    store = Store(box, "abcd")
    store.with_clone()
    for name, node in zip(["new", "other"] * 2, "abdc", strict=True):
        (packs := store.replica(node, name) / "objects/pack").mkdir(parents=True)
        (packs / "tmp_pack_late").write_text(name)
    store.maka("rename", "app", "new")
    store.create("other")
    store.maka("status")
    assert replicas_on_disk(store) == members(store)
    assert len(list(store.parent.glob("store-*/.maka/strays/*/objects/pack/tmp_pack_late"))) == 4


def cut_off_with_new_replica(store, name, *command):
    """Kills a rename once some node has the new name, which the catalog lacks."""
    for step in range(5, 1000, 5):
        assert kill_at(store.box, step, "git-maka", *store.command(*command)[2:], program="git-maka")
        if name in replicas_on_disk(store):
            assert name not in members(store)
            return


def test_a_rename_that_is_called_off_leaves_the_new_name_free(box):
    store = Store(box, "abcd")
    store.with_clone()
    cut_off_with_new_replica(store, "new", "rename", "app", "new")
    assert "is being renamed to 'new'" in store.maka("create", "new", ok=False).stderr
    (other,) = set("abcd") - members(store)["app"]
    foreign = box.init(store.replica(other, "new"), "--bare")
    assert "repository-exists" in store.maka("rename", "app", "new", ok=False).stderr
    shutil.rmtree(foreign)
    store.create("new")
    store.maka("status")


def test_an_undo_that_was_cut_off_is_not_purged(box):
    store = Store(box)
    store.with_clone()
    refs = store.refs()
    store.maka("remove", "app")
    cut_off_with_new_replica(store, "app", "remove", "app", "--undo")
    (hint,) = hinted_commands(store.maka("remove", "app", "--purge", ok=False))
    box.run("sh", "-c", hint)
    assert store.expect_sound() == refs
