"""Damage to any file of one replica stops no read or push, and one pass of `watch` mends it."""

import json
import os
import random
import shutil
import sqlite3

import pytest
from outcomes import expect_refusal, file_contents
from sandbox import BIN
from specimens import add_history, loose_file, overwrite, swap_content
from stores import Store

pytest_plugins = ["unprivileged"]
SEED = int(os.environ.get("MAKA_ROT_SEED", "1"))


def flip(path, chance):
    content = bytearray(path.read_bytes())
    content[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
    overwrite(path, content)


def truncate(path, chance):
    content = path.read_bytes()
    overwrite(path, content[: chance.randrange(len(content))])


def remove(path, _chance):
    path.unlink()


def lived_in(box, *options):
    """A store whose replicas have a pack, loose objects, a tag, and a commit that only the log names."""
    store = Store(box)
    work = box.init("work", *options)
    add_history(box, work, 5)
    box.git(work, "reset", "--quiet", "--hard")
    box.git(work, "tag", "--message=tag", "v1")
    box.git(work, "remote", "add", "origin", store.create("app", "--from", work))
    store.maka("gc")
    overwritten = store.push_commit(work)
    box.git(work, "reset", "--quiet", "--hard", "HEAD~")
    store.push_commit(work, "+main")
    return store, work, overwritten


def transactions_in(store, node):
    with store.without(*(set("abc") - {node})):
        return [entry["generation"] for entry in store.json("log", "app")["entries"] if entry["node"] is None]


def expect_mended(box, store, node, overwritten):
    store.maka("watch", "--once")
    store.maka("verify", "--objects")
    replica = store.replica(node)
    assert box.refs(replica) == store.refs()
    box.fsck(replica)
    box.git(replica, "rev-list", "--quiet", "--objects", overwritten)
    assert transactions_in(store, node) == list(range(store.status()["generation"], 0, -1))
    assert (replica / "config").read_bytes() == (store.replica("c") / "config").read_bytes()


@pytest.mark.parametrize("harm", [flip, truncate, remove])
@pytest.mark.parametrize("is_used", [False, True], ids=["at-rest", "in-use"])
def test_each_file_of_a_replica_in_turn(box, harm, is_used):
    chance = random.Random(f"{SEED} {harm.__name__} {is_used}")
    store, work, overwritten = lived_in(box, f"--object-format={chance.choice(['sha1', 'sha256'])}")
    parts = [store.path, *map(store.node, "abc")]
    for part in parts:
        shutil.copytree(part, box.path / "saved" / part.name)
    for path in sorted(file_contents(store.replica("a"))):
        print("harming", path)
        harm(path, chance)
        if is_used:
            # Reads are spread, so only without node c is one likely to meet the damage.
            with store.without("c"):
                box.git(
                    box.path, "clone", "--bare", *chance.choice([[], ["--depth=1"]]), store.url(), "clone"
                )
            assert box.refs(box.path / "clone")["refs/heads/main"] == box.out(work, "rev-parse", "main")
            box.fsck(box.path / "clone")
            shutil.rmtree(box.path / "clone")
            added = box.out(work, "commit-tree", "-p", "main", "-m", "more", "main^{tree}")
            box.git(work, "push", "origin", f"{added}:refs/heads/main")
        expect_mended(box, store, "a", overwritten)
        for part in parts:
            shutil.rmtree(part)
            shutil.copytree(box.path / "saved" / part.name, part)


def test_no_flipped_digit_of_a_state_outvotes_the_others(box):
    store = Store(box)
    work = store.with_clone()
    with store.without("c"):
        for _ in range(3):
            commit = store.push_commit(work)
    path = store.replica("c") / "maka-state"
    text = path.read_text()
    numbers = [index for index, letter in enumerate(text) if letter.isdigit() and text[index - 1] == ":"]
    assert len(numbers) >= 10
    for index in numbers:
        path.write_text(text[:index] + chr(ord(text[index]) ^ 4) + text[index + 1 :])
        assert store.refs() == {"refs/heads/main": commit}
        assert store.states() == {"a": "current", "b": "current", "c": "behind"}
    store.maka("recover")
    assert store.expect_sound() == {"refs/heads/main": commit}


@pytest.mark.parametrize("name", ["maka-state", "packed-refs"])
def test_recover_sees_from_a_damaged_replica_that_the_others_were_rolled_back(box, name):
    store = Store(box)
    work = store.with_clone()
    for node in "bc":
        shutil.copytree(store.node(node), box.path / node)
    for _ in range(3):
        store.push_commit(work)
    for node in "bc":
        shutil.rmtree(store.node(node))
        (box.path / node).rename(store.node(node))
    (store.replica("a") / name).write_text("rot")
    store.lose_catalog()
    before = file_contents(store.replica("a"))
    expect_refusal(store.recover(ok=False), "data-loss", "generation 2", "has 5")
    assert file_contents(store.replica("a")) == before


@pytest.mark.parametrize("key", ["settings", "repository/app"])
def test_a_flipped_digit_in_the_catalog_stops_no_read(box, key):
    store = Store(box)
    work = store.with_clone()
    refs = store.refs()
    database = sqlite3.connect(store.path / "catalog/catalog.sqlite", isolation_level=None)
    change = """UPDATE entries SET value = replace(value, '"epoch":1', '"epoch":3') WHERE key = ?"""
    assert database.execute(change, [key]).rowcount == 1
    database.close()
    assert store.refs() == refs
    expect_refusal(box.git(work, "push", ok=False), "catalog-stale", "checksum")
    store.maka("recover")
    assert store.expect_sound() == refs


@pytest.mark.parametrize("pattern", ["node.json", "catalog.json", "*.json"])
def test_a_nodes_own_files_are_mended_too(box, pattern):
    store = Store(box)
    work = store.with_clone()
    texts = {path: path.read_text() for path in (store.node("a") / ".maka").glob(pattern)}
    for path in texts:
        flip(path, random.Random(SEED))
    store.push_commit(work)
    store.maka("watch", "--once")
    assert texts and {path: path.read_text() for path in texts} == texts
    store.expect_sound()


def test_strays_are_moved_aside_and_kept(box):
    store, work, overwritten = lived_in(box)
    tip = box.out(work, "rev-parse", "main")
    strays = {
        "shallow": tip + "\n",
        "commondir": "/nowhere\n",
        "info/grafts": tip + "\n",
        "maka-intent": "{}",
        "refs/heads/.DS_Store": "\0",
        "objects/info/alternates": str(store.replica("b") / "objects") + "\n",
        "objects/info/commit-graph": "CGPH",
        "objects/pack/multi-pack-index": "MIDX",
        f"objects/pack/pack-{tip}.idx": "index",
        f"objects/{tip[:2]}/Thumbs.db": "thumbs",
    }
    for name, text in strays.items():
        (store.replica("a") / name).parent.mkdir(exist_ok=True)
        (store.replica("a") / name).write_text(text)
    store.push_commit(work)
    store.maka("watch", "--once", "--verify=0")
    assert [name for name in strays if (store.replica("a") / name).exists()] == []
    kept = {
        str(path.relative_to(store.node("a") / ".maka/strays/app"))
        for path in file_contents(store.node("a") / ".maka/strays")
    }
    assert kept == set(strays) - {"maka-intent"}
    expect_mended(box, store, "a", overwritten)
    assert not (store.node("a") / ".maka/kept").exists()


@pytest.mark.parametrize(
    "name", ["maka-state", "packed-refs", "maka-journal", "config", "HEAD", "refs", "objects"]
)
def test_a_file_in_the_place_of_a_directory_or_the_reverse(box, name):
    store, work, overwritten = lived_in(box)
    path = store.replica("a") / name
    if path.is_dir():
        shutil.rmtree(path)
        path.write_text("file")
    else:
        path.unlink()
        path.mkdir()
    store.push_commit(work)
    expect_mended(box, store, "a", overwritten)


@pytest.mark.parametrize("is_verified", [False, True])
def test_an_object_that_is_bad_everywhere_is_not_called_repaired_and_comes_from_a_clone(box, is_verified):
    store = Store(box)
    work = store.with_clone()
    for node in "abc":
        swap_content(loose_file(store.replica(node), box.out(work, "rev-parse", "HEAD:file")))
    for _ in range(2 if is_verified else 0):
        result = store.maka("watch", "--once", "--json", ok=False)
        assert [item["action"] for item in json.loads(result.stdout)["results"]] == ["verified", "failed"]
        assert not list(box.path.glob("store-?/.maka/kept/*"))
    store.maka("repair", "app", "--from", work)
    store.maka("verify", "--objects")
    store.expect_sound()
    assert len(list(box.path.glob("store-?/.maka/kept/*"))) == 3


def test_repair_pools_the_others_when_each_turns_out_to_be_bad(box):
    store = Store(box)
    work = store.with_clone()
    shutil.rmtree(store.replica("a"))
    for node, name in (("b", "HEAD:file"), ("c", "HEAD^{tree}")):
        swap_content(loose_file(store.replica(node), box.out(work, "rev-parse", name)))
    store.maka("repair")
    store.expect_sound()


@pytest.mark.parametrize("part", [".", "maka-state"])
@pytest.mark.parametrize("mend", [["watch", "--once"], ["recover"]], ids=["watch", "recover"])
def test_a_replica_of_another_repository_is_outvoted(box, part, mend):
    store = Store(box)
    work = store.with_clone()
    store.push_commit(store.with_clone("other", "other"))
    refs = store.refs()
    if part == ".":
        shutil.rmtree(store.replica("a"))
        shutil.copytree(store.replica("a", "other"), store.replica("a"))
    else:
        shutil.copy(store.replica("a", "other") / part, store.replica("a"))
    assert store.refs() == refs
    store.maka(*mend)
    assert store.expect_sound() == refs
    store.push_commit(work)


def test_a_damaged_fence_does_not_block_the_name(box):
    store = Store(box)
    store.with_clone()
    store.maka("remove", "app")
    flip(store.node("a") / ".maka/fences/app", random.Random(SEED))
    store.with_clone("app", "again")
    store.expect_sound()


def test_a_line_of_packed_refs_that_is_no_ref(box):
    store = Store(box)
    store.with_clone()
    path = store.replica("a") / "packed-refs"
    text = path.read_text()
    for wrong in (
        text.replace(" refs/", "!refs/"),
        text.replace("heads/", "heads:"),
        text[:-30] + "z" + text[-29:],
    ):
        path.write_text(wrong)
        store.maka("repair")
        store.expect_sound()


@pytest.mark.parametrize("part", ["app.git", "app.git/objects", "app.git/maka-journal", ".maka/locks/app"])
def test_a_replica_that_may_not_be_written_is_neither_healthy_nor_damaged(user_box, part):
    programs = user_box.path / "bin"
    programs.mkdir(exist_ok=True)
    shutil.copy(BIN / "git-maka", programs)
    store = Store(user_box)
    store.create()
    for node in "ab":
        (store.node(node) / part).chmod(0o555)
    assert store.maka("verify", "--objects", ok=False).returncode == 3
    assert store.states() == {"a": "read-only", "b": "read-only", "c": "current"}
