"""Every object that moves is hashed, and checked as far as git checks it, whatever its CRC says."""

import random
import shutil

import pytest
from handmade_packs import (
    ID_DELTA,
    Entry,
    delta,
    entry_of,
    id_of,
    other_content,
    read_objects,
    repack_by_hand,
    varint,
    whole,
    write_pack,
)
from outcomes import FAST_ROUTES, expect_named, file_contents, on_route, reachable_objects, stored_objects
from specimens import add_history, loose_file, noise, packs_of
from stores import Store, use_fake_ssh

each_fast_route = pytest.mark.parametrize("route", FAST_ROUTES)
VICTIMS = {"blob": "main~58:notes/text", "tree": "main~58:notes", "commit": "main~58", "tag": "v1"}


def transfer(box, direction, scheme, source, refspec, route=None, unpack_limit=100):
    target = box.path / "target.git"
    shutil.rmtree(target, ignore_errors=True)
    box.init("target.git", "--bare")
    box.git(target, "config", "transfer.unpackLimit", unpack_limit)
    here, there = (source, target) if direction == "push" else (target, source)
    return target, box.git(here, direction, f"{scheme}{there}", refspec, env=on_route(route), ok=None)


def expect_refused(box, source, refspec, route, **more):
    assert transfer(box, "push", "file://", source, refspec, **more)[1].returncode != 0
    for direction in ("push", "fetch"):
        target, result = transfer(box, direction, "maka::", source, refspec, route, **more)
        assert result.returncode != 0
        expect_named(result, "damaged-object")
        assert (box.refs(target), file_contents(target / "objects")) == ({}, {})


def expect_moved(box, source, revision, route, oracle=None):
    for direction in ("push", "fetch"):
        target, result = transfer(box, direction, "maka::", source, f"{revision}:refs/tags/moved", route, 1)
        assert result.returncode == 0, result.stderr
        assert stored_objects(box, target) == reachable_objects(box, oracle or source, revision)
        for pack in packs_of(target):
            box.git(target, "index-pack", "--verify", "--strict", pack)
        box.fsck(target)


def tagged_history(box, tagged="main"):
    source = box.init("source.git", "--bare")
    add_history(box, source, 60)
    box.git(source, "tag", "--message", "A tag", "v1", tagged)
    return source


@each_fast_route
@pytest.mark.parametrize("tagged", ["main~57", "main~5", "main"], ids=["few", "most", "whole pack"])
@pytest.mark.parametrize("victim", VICTIMS)
def test_a_packed_object_that_does_not_match_its_id(box, route, tagged, victim):
    source = tagged_history(box, tagged)
    repack_by_hand(box, source, {box.out(source, "rev-parse", VICTIMS[victim]): other_content})
    expect_refused(box, source, "v1:refs/tags/v1", route)


@each_fast_route
def test_one_too_large_to_hold_in_memory(box, route):
    source = box.init("source")
    box.commit(source, content=bytes(17 << 20))
    repack_by_hand(box, source)
    expect_moved(box, source, "main", route)
    repack_by_hand(box, source, {box.out(source, "rev-parse", "main:file"): other_content})
    expect_refused(box, source, "main:refs/heads/main", route)


@each_fast_route
@pytest.mark.parametrize("victim", ["blob", "tree", "commit"])
def test_a_sound_copy_goes_in_place_of_a_wrong_one(box, route, victim):
    source = tagged_history(box)
    oracle = shutil.copytree(source, box.path / "oracle.git")
    name, other = box.out(source, "rev-parse", VICTIMS[victim], VICTIMS[victim].replace("58", "20")).split()

    def another_object(kind, _):
        return whole(read_objects(box, oracle)[other][1], kind).stored

    repack_by_hand(box, source, {name: another_object})
    box.git(oracle, "pack-objects", source / "objects/pack/pack", stdin=f"{name}\n")
    expect_moved(box, source, "v1", route, oracle)


def commit_of(box, repository, contents):
    entries = "".join(f"100644 blob {id_of(content).hex()}\t{n}\n" for n, content in enumerate(contents))
    tree = box.out(repository, "mktree", "--missing", stdin=entries)
    return box.out(repository, "commit-tree", "-m", "Blobs", tree)


@each_fast_route
def test_a_delta_of_a_wrong_base_is_not_put_on_the_right_one(box, route):
    source = box.init("source.git", "--bare")
    base = Entry(id_of(b"true base"), whole(b"wrong one").stored)
    write_pack(source, [base, delta(b"wrong on!", b"true base")])
    spare = box.init("spare.git", "--bare")
    name = box.out(spare, "hash-object", "-w", "--stdin", stdin="true base")
    shutil.copytree(loose_file(spare, name).parent, loose_file(source, name).parent)
    expect_moved(box, source, commit_of(box, source, [b"true base", b"wrong on!"]), route)


@each_fast_route
@pytest.mark.parametrize("place", ["before the first entry", "after an entry"])
def test_spare_bytes_in_a_pack_stay_behind(box, route, place):
    source = tagged_history(box)
    if place == "after an entry":
        name = box.out(source, "rev-parse", VICTIMS["blob"])
        repack_by_hand(box, source, {name: lambda kind, content: whole(content, kind).stored + b"spare"})
    else:
        repack_by_hand(box, source, gap=b"spare")
    expect_moved(box, source, "v1", route)


@pytest.mark.parametrize("seed", range(3))
def test_versions_of_one_size_are_hashed_beyond_what_they_share(box, seed):
    """Hashing resumes from the base's state. A change on either side of that point must still count."""
    chance, source, size = random.Random(seed), box.init("source.git", "--bare"), 8192
    versions, entries = [noise(size)], [whole(noise(size))]

    def change(base, at):
        copies = [
            b"\xb3" + start.to_bytes(2, "little") + (end - start).to_bytes(2, "little")
            if end > start
            else b""
            for start, end in ((0, at), (at + 1, size))
        ]
        byte = bytes([base[at] ^ chance.randint(1, 255)])
        stored = entry_of(ID_DELTA, 2 * varint(size) + copies[0] + b"\1" + byte + copies[1], id_of(base))
        return base[:at] + byte + base[at + 1 :], stored

    for at in [0, 2047, 2048, 2049, 4096, size - 1, *chance.sample(range(size), 20)]:
        content, stored = change(chance.choice(versions), at)
        versions.append(content)
        entries.append(Entry(id_of(content), stored))
    pack = write_pack(source, entries)
    commit = commit_of(box, source, versions)
    target, _ = transfer(box, "push", "maka::", source, f"{commit}:refs/heads/main", unpack_limit=1)
    assert pack.name in [copy.name for copy in packs_of(target)]
    box.fsck(target)

    for path in source.glob("objects/pack/*"):
        path.unlink()
    entries[-1].stored = change(chance.choice(versions[:-1]), chance.randrange(size))[1]
    write_pack(source, entries)
    expect_refused(box, source, f"{commit}:refs/heads/main", None, unpack_limit=1)


def tag_of(target, kind, rest="tag v\ntagger T <t@example.com> 1 +0000\n\nm\n"):
    return b"tag", f"object {target}\ntype {kind}\n{rest}".encode()


def commit_with(tree, *parents):
    lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
    lines += [f"{role} T <t@example.com> 1 +0000" for role in ("author", "committer")]
    return b"commit", "\n".join([*lines, "", "m", ""]).encode()


def tree_of(*entries):
    return b"tree", b"".join(f"{mode} {name}\0".encode() + bytes.fromhex(to) for mode, name, to in entries)


# Each makes an object from the ids of sound ones.
MALFORMED = {
    "tag of a commit called a tree": lambda ids: tag_of(ids["commit"], "tree"),
    "tag of a blob called a commit": lambda ids: tag_of(ids["blob"], "commit"),
    "tag of a tag called a commit": lambda ids: tag_of(ids["tag"], "commit"),
    "tag of an unknown type": lambda ids: tag_of(ids["commit"], "branch"),
    "tag with no name": lambda ids: tag_of(
        ids["commit"], "commit", "tagger T <t@example.com> 1 +0000\n\nm\n"
    ),
    "tag that is cut off": lambda ids: tag_of(ids["commit"], "commit", "tag unfinished"),
    "commit of a blob": lambda ids: commit_with(ids["blob"]),
    "commit whose parent is a tag": lambda ids: commit_with(ids["tree"], ids["tag"]),
    "commit whose parent is a tree": lambda ids: commit_with(ids["tree"], ids["tree"]),
    "commit of one line": lambda ids: (b"commit", f"tree {ids['tree']}\n".encode()),
    "commit that ends at a parent": lambda ids: (
        b"commit",
        f"tree {ids['tree']}\nparent {ids['commit']}\n".encode(),
    ),
    "directory that is a blob": lambda ids: tree_of(("40000", "a", ids["blob"])),
    "file that is a tree": lambda ids: tree_of(("100644", "a", ids["tree"])),
    "file that is a commit": lambda ids: tree_of(("100644", "a", ids["commit"])),
    "file and then directory": lambda ids: tree_of(("100644", "a", ids["tree"]), ("40000", "b", ids["tree"])),
    "directory and then file": lambda ids: tree_of(("40000", "a", ids["tree"]), ("100644", "b", ids["tree"])),
    "entry with no name": lambda ids: tree_of(("100644", "", ids["blob"])),
}


@pytest.mark.parametrize("name", MALFORMED)
def test_a_malformed_object_that_git_does_not_clone(box, name):
    source = box.init("source.git", "--bare")
    add_history(box, source, 2)
    box.git(source, "tag", "--message", "A tag", "v1", "main")
    revisions = {"blob": "main:notes/text", "tree": "main:notes", "commit": "main", "tag": "v1"}
    ids = dict(zip(revisions, box.out(source, "rev-parse", *revisions.values()).split(), strict=True))
    holder = shutil.copytree(source, box.path / "holder.git")
    repack_by_hand(box, source)
    kind, content = MALFORMED[name](ids)
    wrapped = tag_of(id_of(content, kind).hex(), kind.decode())[1]
    write_pack(source, [whole(content, kind), whole(wrapped, b"tag")])
    tip = id_of(wrapped, b"tag").hex()
    (source / "refs/tags/bad").write_text(f"{tip}\n")
    box.run("git", "clone", "--bare", f"file://{source}", "stock", ok=False)

    store = Store(box)
    for route in FAST_ROUTES:
        box.run("git", "clone", "--bare", f"maka::{source}", "ours", env=on_route(route), ok=False)
        # One has all that it points to, and the other nothing.
        for target in (f"maka::{holder}", store.create(route)):
            box.git(source, "push", target, f"{tip}:refs/tags/bad", env=on_route(route), ok=False)
        assert store.refs(route) == {}
    assert "refs/tags/bad" not in box.refs(holder)


@each_fast_route
def test_a_tag_that_is_only_followed_is_checked_too(box, route):
    source, target = box.init("source.git", "--bare"), box.init("target.git", "--bare")
    (commit,) = add_history(box, source, 1)
    tag = whole(tag_of(commit, "tree")[1], b"tag")
    write_pack(source, [tag])
    (source / "refs/tags/bad").write_text(f"{tag.id.hex()}\n")
    box.git(target, "fetch", f"maka::{source}", "main:main", env=on_route(route), ok=None)
    assert tag.id.hex() not in stored_objects(box, target)


@each_fast_route
def test_git_decides_about_a_very_deep_tree(each_git, route):
    box = each_git
    source, entries = box.init("source.git", "--bare"), [whole(b"leaf")]
    for level in range(2100):
        entries.append(
            whole(tree_of(("40000" if level else "100644", "a", entries[-1].id.hex()))[1], b"tree")
        )
    entries.append(whole(commit_with(entries[-1].id.hex())[1], b"commit"))
    write_pack(source, entries)
    refspec = f"{entries[-1].id.hex()}:refs/heads/main"
    stock = transfer(box, "push", "file://", source, refspec)[1]
    ours = transfer(box, "push", "maka::", source, refspec, route)[1]
    assert "nested more than 2048 deep" in ours.stderr
    assert (ours.returncode == 0) == (stock.returncode == 0)


@pytest.mark.parametrize("transport", ["local", "ssh"])
def test_a_store_neither_takes_nor_spreads_a_wrong_object(box, transport):
    store = Store(box, prefix=use_fake_ssh(box) if transport == "ssh" else "")
    source = tagged_history(box)
    wrong = {box.out(source, "rev-parse", VICTIMS["blob"]): other_content}
    store.create("app", "--from", source)
    refs = store.refs()
    repack_by_hand(box, source, wrong)
    expect_named(box.git(source, "push", store.create("pushed"), "v1", ok=False), "damaged-object")
    assert store.refs("pushed") == {}
    assert "damaged" in store.maka("create", "imported", "--from", source, ok=False).stderr
    assert store.maka("list").stdout.split() == ["app", "pushed"]

    # Whichever replica is read first, the one sound replica is what a clone, a backup and a repair copy.
    for node in "ab":
        repack_by_hand(box, store.replica(node), wrong)
    for number in range(3):
        box.run("git", "clone", "--bare", store.url(), f"clone-{number}")
        box.fsck(box.path / f"clone-{number}")
    store.maka("backup", box.path / "backup")
    restored = Store(box, name="restored")
    restored.maka("restore", box.path / "backup")
    assert restored.expect_sound() == refs
    shutil.rmtree(store.replica("b"))
    store.maka("repair", ok=None)
    box.fsck(store.replica("b"))
    assert box.refs(store.replica("b")) == refs
