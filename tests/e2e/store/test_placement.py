"""Where replicas go, and moving them: `create`, `node add`, `node drain` and `rebalance`."""

from collections import Counter

import pytest
from stores import Store
from upkeep import (
    add_node,
    dry_run,
    expect_refusals,
    kill_again_and_again,
    members,
    push_load,
    replicas_on_disk,
)


def fill(store, count):
    for number in range(count):
        store.create(f"team/r{number}")
    return members(store)


def moves(results):
    return {item["repository"]: (item["from"], item["to"]) for item in results if item["action"] == "moved"}


def test_replicas_follow_zones_and_weights(box):
    zones = ["--zone", "a=east", "--zone", "b= East ", "--zone", "c=west", "--zone", "d=west"]
    store = Store(box, "abcd", "--replicas", "2", "--weight", "a=4", *zones)
    placed = fill(store, 60)
    assert all(len(nodes & {"a", "b"}) == len(nodes & {"c", "d"}) == 1 for nodes in placed.values())
    assert replicas_on_disk(store) == placed
    # Each bound is three standard deviations from the weight's share.
    counts = Counter(node for nodes in placed.values() for node in nodes)
    assert 38 <= counts["a"] <= 57 and 18 <= counts["c"] <= 42
    assert {node["name"]: node["replicas"] for node in store.json("status")["nodes"]} == counts
    assert store.maka("rebalance").stdout == "nothing to do\n"
    assert all(to == ["b"] for _, to in moves(dry_run(store, "node drain", "a")).values())


def test_growing_and_shrinking_move_no_more_than_they_must(box):
    store = Store(box, "abcd")
    before = fill(store, 12)
    add_node(store, "e")
    assert members(store) == before

    planned = moves(dry_run(store, "rebalance"))
    assert moves(store.json("rebalance")["results"]) == planned
    grown = members(store)
    assert 0 < len(planned) < len(before)
    for name, nodes in grown.items():
        gone, new = planned.get(name, ([], []))
        assert (len(gone), new) in [(0, []), (1, ["e"])]
        assert nodes == before[name] - set(gone) | set(new)
    assert replicas_on_disk(store) == grown

    drained = store.maka("node drain", "e", "--progress")
    assert f"Moving: 100% ({len(planned)}/{len(planned)}), done." in drained.stderr
    assert members(store) == replicas_on_disk(store) == before
    assert [node["name"] for node in store.json("status")["nodes"]] == list("abcd")


def test_every_replica_moves_while_pushes_go_on(box):
    store = Store(box)
    work = store.with_clone()
    with push_load(store, "app"):
        for old, new in zip("abc", "def", strict=True):
            add_node(store, new)
            store.maka("node drain", old)
    assert members(store) == {"app": set("def")}
    assert store.expect_sound()["refs/heads/main"] == box.out(work, "rev-parse", "main")


def test_a_dead_node_can_be_drained_but_none_moves_to_one(box):
    store = Store(box)
    store.with_clone()
    refs = store.refs()
    add_node(store, "d")
    with store.without("d"):
        report = store.json("node drain", "a", ok=False)
        assert not report["ok"] and report["results"][0]["reason"] == "node-down"
        assert members(store) == replicas_on_disk(store) == {"app": set("abc")}
    store.hide("a")
    store.maka("node drain", "a")
    assert members(store) == {"app": set("bcd")} and store.expect_sound() == refs


@pytest.mark.stress
@pytest.mark.parametrize("command", [("node drain", "a"), ("rebalance",)], ids=lambda command: command[0])
def test_a_killed_move_is_finished_by_running_it_again(box, command):
    store = Store(box)
    work = store.with_clone()
    add_node(store, "d", "--weight", "1000000")
    add_node(store, "a", "--weight", "0.000001")

    def push():
        commit = store.push_commit(work)
        assert store.refs() == {"refs/heads/main": commit}

    assert kill_again_and_again(store, *command, after_each=push) is None
    assert members(store) == {"app": set("bcd")}
    store.maka("watch", "--once")
    assert replicas_on_disk(store) == {"app": set("bcd")}
    assert store.expect_sound() == {"refs/heads/main": box.out(work, "rev-parse", "main")}


def test_bad_input(box):
    store = Store(box)
    store.create()
    fresh = box.path / "fresh"
    expect_refusals(
        store,
        ("node add", [fresh], "without a name"),
        ("node add", [f"A={fresh}"], "there is a node 'a' already"),
        ("node add", [f"d={store.node('a')}/inner"], "overlap"),
        ("node add", [f"d/e={fresh}"], "name"),
        ("node add", ["d=host:path"], "neither a path nor an ssh:// URL"),
        *[("node add", [f"d={fresh}", f"--weight={bad}"], "not a weight") for bad in ("0", "-1", "nan", "x")],
        ("node drain", ["z"], "no node 'z'"),
        ("node drain", ["a"], "would not fit"),
        ("node drain", [], "expected"),
        ("node replace", ["z", fresh], "no node 'z'"),
        ("node replace", ["a", store.node("b")], "overlap"),
        ("rebalance", ["app"], "expected"),
    )
    assert not fresh.exists()
