"""`watch`, which mends a store with no operator."""

import json
import shutil

import pytest
from power_cut import small_disk
from sandbox import ROOT, expect_no_crash
from specimens import loose_file, packs_of, swap_content
from stores import Store, use_fake_ssh
from upkeep import actions, expect_refusals, kill_again_and_again


def replace_disk(store, node):
    # In one step, since a watcher may be writing there.
    store.node(node).rename(store.parent / f"dead-{node}")
    store.maka("node replace", node, store.location(node))


def filled(box, count, **more):
    store = Store(box, **more)
    work = store.with_clone()
    names = [f"r{number}" for number in range(1, count)]
    for name in names:
        store.create(name, "--from", work)
    return store, work, ["app", *names]


def test_one_pass_mends_what_is_behind_and_what_has_rotted(box):
    store, work, names = filled(box, 2)
    with store.without("c"):
        store.push_commit(work)
    swap_content(loose_file(store.replica("a", "r1"), box.out(work, "rev-parse", "HEAD~:file")))
    results = store.json("watch", "--once")["results"]
    repairs = {item["repository"]: item["nodes"] for item in results if item["action"] == "repaired"}
    assert repairs == {"app": ["c"], "r1": ["a"]}
    for name in names:
        store.expect_sound(name)
        assert packs_of(store.replica("b", name))
    assert store.maka("watch", "--once").stdout == "", "cron has nothing to mail"


def test_passes_verify_in_rotation(box):
    store, _, names = filled(box, 5)
    passes = [actions(store.json("watch", "--once", "--verify", "2")["results"]) for _ in range(3)]
    verified = [sorted(name for name, action in one if action == "verified") for one in passes]
    assert verified == [names[:2], names[2:4], [names[0], names[4]]]


def test_a_dead_node_is_named_in_a_few_lines_and_the_rest_is_mended(box):
    store, work, _ = filled(box, 9)
    with store.without("a"):
        store.push_commit(work)
    store.hide("c")
    [failure, _hint] = store.maka("watch", "--once", ok=False).stderr.splitlines()
    assert failure.startswith("maka: node-down: c: the node is down: ")
    assert store.states() == {"a": "current", "b": "current", "c": "down"}
    errors = store.maka("repair", ok=False).stderr
    assert errors.count("node 'c' is still down") == 5 and "4 more failure(s)" in errors


def test_a_running_watcher_outlives_the_catalog_and_heals_a_replaced_disk(box):
    store, _, names = filled(box, 2, prefix=use_fake_ssh(box))
    with box.start(*store.command("watch", "--interval", "1", "--json")) as watcher:
        try:
            passes = map(json.loads, watcher.stdout)
            assert next(passes)["ok"]
            store.path.rename(box.path / "away")
            assert any(not next(passes)["ok"] for _ in range(30))
            (box.path / "away").rename(store.path)
            replace_disk(store, "b")
            assert any(
                next(passes)["ok"] and store.maka("status", ok=None).returncode == 0 for _ in range(30)
            )
        finally:
            watcher.terminate()
        expect_no_crash(watcher.communicate(timeout=30)[1])
    for name in names:
        assert store.expect_sound(name)


def test_two_watchers_do_no_harm(box):
    store, work, names = filled(box, 6)
    replace_disk(store, "a")
    watchers = [box.start(*store.command("watch", "--once", "--rate", "1000")) for _ in range(2)]
    commit = store.push_commit(work)
    for watcher in watchers:
        assert watcher.communicate(timeout=60)[1] == "" and watcher.returncode == 0
    assert all(store.expect_sound(name) for name in names)
    assert store.refs() == {"refs/heads/main": commit}


@pytest.mark.stress
@pytest.mark.parametrize("command", [("watch", "--once"), ("repair",)], ids=lambda command: command[0])
def test_a_killed_pass_is_finished_by_the_next(box, command):
    store, _, _ = filled(box, 1)
    refs = store.refs()
    replace_disk(store, "a")

    def is_served():
        assert store.refs() == refs

    assert kill_again_and_again(store, *command, after_each=is_served, step=6) is None
    assert store.expect_sound() == refs


def test_the_systemd_unit_runs_a_command_that_works(box):
    store, _, _ = filled(box, 1)
    unit = (ROOT / "contrib/maka-watch.service").read_text().splitlines()
    [command] = [line.removeprefix("ExecStart=") for line in unit if line.startswith("ExecStart=")]
    replace_disk(store, "a")
    box.run(*command.replace("${MAKA_STORE}", str(store.path)).split(), "--once")
    store.expect_sound()


def test_bad_input(box):
    store = Store(box)
    cases = [["--rate", "0"], ["--verify=-1"], ["--interval", "soon"]]
    expect_refusals(store, *[("watch", arguments, "whole number") for arguments in cases])
    assert "not a store" in box.run("git", "maka", "watch", box.home, ok=False).stderr


def test_a_blank_disk_is_filled_with_no_other_command_but_a_bare_mount_point_is_not(box):
    store, _, _ = filled(box, 1)
    shutil.rmtree(store.node("c"))
    store.node("c").mkdir()
    store.maka("watch", "--once", ok=False)
    store.node("c").rmdir()
    with small_disk(store.node("c"), 4096) as disk:
        with store.without("b"):
            store.maka("watch", "--once", ok=False)
        assert list(disk.iterdir()) == []
        store.maka("watch", "--once")
        store.expect_sound()


@pytest.mark.parametrize("place", ["disk", "disk/git"])
def test_the_place_where_an_automounter_makes_mount_points_is_no_blank_disk(box, place):
    with small_disk(box.path / "media", 4096) as media:
        store = Store(box, "ab", f"--node=c={media}/{place}")
        store.with_clone()
        shutil.rmtree(media / "disk")
        store.maka("watch", "--once", ok=False)
        assert list(media.iterdir()) == []
