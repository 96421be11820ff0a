"""`list`, `rename`, `remove` and `log`."""

import pytest
from specimens import loose_file, swap_content
from stores import Store
from upkeep import actions, dry_run, expect_refusals, kill_again_and_again, members, replicas_on_disk


def names(store, *options):
    return store.maka("list", *options).stdout.split()


def test_a_rename_keeps_refs_policy_and_history(box):
    store = Store(box, "abcde")
    work = store.with_clone()
    store.maka("config", "app", "receive.denyDeletes", "true")
    refs, nodes = store.refs(), members(store)["app"]

    assert actions(dry_run(store, "rename", "app", "team/new")) == [("app", "renamed")]
    store.maka("rename", "app.git", "team/new/")
    assert members(store) == replicas_on_disk(store) == {"team/new": nodes}
    assert store.expect_sound("team/new") == refs
    assert store.maka("config", "team/new").stdout == "receive.denydeletes=true\n"
    assert {"rename", "push", "create"} <= {item["kind"] for item in store.json("log", "team/new")["entries"]}
    assert store.maka("rebalance").stdout == "nothing to do\n"
    box.commit(work)
    assert "repository-missing" in box.git(work, "push", ok=False).stderr
    box.git(work, "push", store.url("team/new"), "main")


def test_a_removed_repository_is_recoverable_until_purged(box):
    store = Store(box)
    store.with_clone()
    first = store.refs()
    dry_run(store, "remove", "app")
    store.maka("remove", "app")
    assert (names(store), names(store, "--removed")) == ([], ["app"])

    store.with_clone(work="other")
    second = store.expect_sound()
    assert second != first
    assert box.git(store.replica("a"), "cat-file", "-e", first["refs/heads/main"], ok=False)
    assert "repository-exists" in store.maka("remove", "app", "--undo", ok=False).stderr
    dry_run(store, "remove", "app", "--undo", "--as", "old")
    store.maka("remove", "app", "--undo", "--as", "old")
    assert store.expect_sound("old") == first and store.refs() == second

    store.maka("remove", "app")
    store.maka("rename", "old", "app")
    store.maka("remove", "app")
    store.maka("remove", "app", "--undo")
    assert store.refs() == first, "the latest comes back"
    assert actions(dry_run(store, "remove", "app", "--purge")) == [("app", "purged")]
    store.maka("remove", "app", "--purge")
    assert names(store, "--removed") == [] and replicas_on_disk(store) == {"app": set("abc")}
    assert store.expect_sound() == first


def test_a_node_that_was_away_brings_nothing_back_even_through_recover(box):
    store = Store(box)
    for name in ("renamed", "removed", "purged", "reused"):
        store.with_clone(name, name)
    refs = {name: store.refs(name) for name in names(store)}
    with store.without("c"):
        store.maka("rename", "renamed", "new")
        for name in ("removed", "purged", "reused"):
            store.maka("remove", name)
        for name in ("purged", "reused"):
            store.maka("remove", name, "--purge")
        store.create("reused")

    store.lose_catalog()
    store.recover()
    assert (names(store), names(store, "--removed")) == (["new", "reused"], ["removed"])
    store.maka("watch", "--once")
    store.maka("remove", "removed", "--undo")
    assert store.expect_sound("new") == refs["renamed"]
    assert store.expect_sound("removed") == refs["removed"]
    assert store.expect_sound("reused") == {}
    assert replicas_on_disk(store) == {name: set("abc") for name in ("new", "removed", "reused")}


@pytest.mark.stress
@pytest.mark.parametrize(
    ("before", "command", "after"),
    [
        ([], ["rename", "app", "new"], "new"),
        ([], ["remove", "app"], None),
        (["remove", "app"], ["remove", "app", "--undo"], "app"),
        (["remove", "app"], ["remove", "app", "--purge"], None),
    ],
    ids=["rename", "remove", "undo", "purge"],
)
def test_a_killed_command_is_finished_by_running_it_again(box, before, command, after):
    store = Store(box)
    store.with_clone()
    refs = store.refs()
    if before:
        store.maka(*before)

    def nothing_is_lost():
        listed = names(store)
        assert listed or names(store, "--removed") or "--purge" in command
        assert all(store.refs(name) == refs for name in listed)

    # A run that was killed after its last step leaves the next one nothing to act on.
    refusal = kill_again_and_again(store, *command, after_each=nothing_is_lost, step=7)
    assert refusal is None or "repository-missing" in refusal.stderr
    store.maka("watch", "--once")
    if command == ["remove", "app"]:
        assert names(store) == []
        store.maka("remove", after := "app", "--undo")
    assert names(store, "--removed") == []
    assert members(store) == replicas_on_disk(store) == ({after: set("abc")} if after else {})
    assert not after or store.expect_sound(after) == refs


def test_the_log_is_enough_to_undo_a_force_push(box):
    store = Store(box)
    work = store.with_clone()
    base = box.out(work, "rev-parse", "HEAD")
    lost = store.push_commit(work)
    with store.without("a"):
        box.git(work, "push", "origin", f"{base}:refs/heads/topic")
        box.git(work, "push", "--force", "origin", f"{base}:main", env={"GIT_COMMITTER_NAME": "Bot \x1b[2J"})
    store.maka("repair")
    store.maka("gc", "--prune")

    entries = store.json("log", "app")["entries"]
    assert [entry["kind"] for entry in entries] == ["repair", "push", "push", "push", "push", "create"]
    assert entries[0]["node"] == "a"
    forced = entries[1]
    assert forced["changes"] == [{"ref": "refs/heads/main", "from": lost, "to": base}]
    assert forced["author"].startswith("Bot \x1b[2J <test@example.com> on ")
    assert store.json("log", "app", "-n", "2")["entries"] == entries[:2]
    text = store.maka("log", "app", "--ref", "main").stdout
    assert f"refs/heads/main {lost} -> {base}" in text and "topic" not in text and "\x1b" not in text

    box.run("git", "clone", store.url(), clone := box.path / "clone")
    box.git(clone, "cat-file", "-e", lost, ok=False)
    box.git(clone, "fetch", "origin", lost)
    box.git(clone, "push", "--force", "origin", f"{lost}:main")
    assert store.expect_sound()["refs/heads/main"] == lost


def test_bad_input(box):
    store = Store(box)
    store.create()
    store.create("other")
    expect_refusals(
        store,
        ("rename", ["app", "other"], "repository-exists"),
        ("rename", ["app", "app"], "repository-exists"),
        ("rename", ["none", "new"], "repository-missing"),
        *[("rename", ["app", bad], "bad-name") for bad in ("../up", "", "a b", "+removed/x", "x.git/y")],
        ("remove", ["none"], "repository-missing"),
        ("remove", ["app", "--purge"], "only a removed repository can be purged"),
        ("remove", ["app", "--undo", "--purge"], "either"),
        ("remove", ["app", "--as", "new"], "either"),
        ("log", ["none"], "repository-missing"),
        ("log", ["app", "-n", "0"], "whole number"),
    )
    assert "not-granted" in store.maka("remove", "app", env={"MAKA_ALLOW": "read,write"}, ok=False).stderr
    assert "not a store" in box.run("git", "maka", "list", box.home, ok=False).stderr


def test_a_rename_to_a_name_that_a_node_has_is_called_off(box):
    store = Store(box)
    work = store.with_clone()
    box.init(store.replica("a", "legacy"), "--bare")
    assert "repository-exists" in store.maka("rename", "app", "legacy", ok=False).stderr
    store.push_commit(work)
    store.maka("status")


def test_a_rename_does_not_take_a_damaged_replica_along(box):
    store = Store(box)
    work = store.with_clone()
    swap_content(loose_file(store.replica("b"), box.out(work, "rev-parse", "HEAD:file")))
    store.maka("verify", "--objects", ok=False)
    store.maka("rename", "app", "new")
    assert store.states("new")["b"] == "behind"
    store.maka("repair")
    store.expect_sound("new")


def test_what_was_purged_goes_from_a_node_that_was_away_though_its_name_is_used_again(box):
    store = Store(box)
    work = store.with_clone()
    blob = box.out(work, "rev-parse", "HEAD:file")
    with store.without("c"):
        store.maka("remove", "app")
        store.maka("remove", "app", "--purge")
        store.create()
    store.maka("watch", "--once")
    assert store.expect_sound() == {}
    assert not list(store.node("c").rglob(blob[2:]))
