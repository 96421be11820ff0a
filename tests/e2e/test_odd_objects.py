"""Objects and packs that git accepts, though it seldom writes them."""

import hashlib
import itertools
import struct
import zlib

import pytest
from outcomes import FAST_ROUTES, expect_named, on_route, reachable_objects, stored_objects
from specimens import add_history, packs_of

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
TYPE_CODES = {b"commit": 1, b"blob": 3}


def id_of(content, kind=b"blob"):
    return hashlib.sha1(b"%s %d\0" % (kind, len(content)) + content).digest()


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def entry_of(code, data, base_id=b""):
    first, rest = code << 4 | len(data) & 15, len(data) >> 4
    return (
        (bytes([first | 128]) + varint(rest) if rest else bytes([first])) + base_id + zlib.compress(data, 1)
    )


def write_pack(repository, objects, kind=b"blob"):
    """Each of `objects` is a content, and its base or None. The two may differ only in their last byte."""
    pack, rows = b"PACK" + struct.pack(">II", 2, len(objects)), []
    for content, base in objects:
        if base is None:
            entry = entry_of(TYPE_CODES[kind], content)
        else:
            copy = b"\xf0" + (len(content) - 1).to_bytes(3, "little") if len(content) > 1 else b""
            entry = entry_of(7, 2 * varint(len(content)) + copy + b"\1" + content[-1:], id_of(base, kind))
        rows.append((id_of(content, kind), len(pack), zlib.crc32(entry)))
        pack += entry
    ids, offsets, crcs = zip(*sorted(rows), strict=True)
    checksum = hashlib.sha1(pack).digest()
    fan_out = [sum(name[0] <= byte for name in ids) for byte in range(256)]
    index = b"\xfftOc" + struct.pack(">257I", 2, *fan_out) + b"".join(ids)
    index += struct.pack(f">{2 * len(ids)}I", *crcs, *offsets) + checksum
    stem = repository / f"objects/pack/pack-{checksum.hex()}"
    stem.with_suffix(".pack").write_bytes(pack + checksum)
    stem.with_suffix(".idx").write_bytes(index + hashlib.sha1(index).digest())


def commit_blobs(box, repository, contents):
    entries = "".join(f"100644 blob {id_of(content).hex()}\t{content.decode()}\n" for content in contents)
    tree = box.out(repository, "mktree", "--missing", stdin=entries)
    box.git(repository, "branch", "main", box.out(repository, "commit-tree", "-m", "Blobs", tree))


def test_a_base_may_follow_its_delta_and_an_object_may_come_twice(box):
    source = box.init("source.git", "--bare")
    write_pack(source, [(b"a", b"b"), (b"b", b"c"), (b"d", b"a"), (b"c", None), (b"c", None), (b"e", b"c")])
    commit_blobs(box, source, [b"a", b"b", b"c", b"d", b"e"])
    for route in FAST_ROUTES:
        box.run("git", "clone", "--bare", f"maka::{source}", route, env=on_route(route))
        assert stored_objects(box, box.path / route) == reachable_objects(box, source, "main")
        box.fsck(box.path / route)


@pytest.mark.parametrize("unpack_limit", [1, 100])
def test_a_circle_of_deltas_never_arrives(box, unpack_limit):
    """Of an object's two copies only one leads out of the circle, and a look-up may find either."""
    for number, copies in enumerate(itertools.permutations([(b"a", None), (b"a", b"b")])):
        source, target = box.init(f"source-{number}", "--bare"), box.init(f"target-{number}", "--bare")
        box.git(target, "config", "receive.unpackLimit", unpack_limit)
        commit_blobs(box, source, [b"a", b"b"])
        write_pack(source, [*copies, (b"b", b"a")])
        result = box.git(source, "push", f"maka::{target}", "main", ok=None, timeout=20)
        if result.returncode == 0:
            for pack in packs_of(target):
                box.git(target, "index-pack", "--verify", pack)
            box.fsck(target)
        else:
            expect_named(result, "damaged-object", "delta")
            assert stored_objects(box, target) == set()


def test_the_scan_does_not_hold_every_version_of_a_deep_family(box):
    source = box.init("source.git", "--bare")
    add_history(box, source, 1)
    start = f"tree {EMPTY_TREE}\n\n".encode() + b"x" * (2 << 20)
    spine = [start + bytes([number]) for number in range(67)]
    leaves = [(start + bytes([128 + base[-1]]), base) for base in spine]
    write_pack(source, [*zip(spine, [None, *spine], strict=False), *leaves], b"commit")
    result = box.run("git", "clone", "--bare", f"maka::{source}", "clone", env=on_route("bulk"))
    assert "too deep a family" in result.stderr
    assert stored_objects(box, box.path / "clone") == reachable_objects(box, source, "main")


@pytest.mark.parametrize("route", FAST_ROUTES)
def test_the_empty_tree_need_not_be_stored(box, route):
    source, target = box.init("source.git", "--bare"), box.init("target.git", "--bare")
    commit = box.out(source, "commit-tree", "-m", "Nothing", EMPTY_TREE)
    box.git(source, "branch", "main", commit)
    assert stored_objects(box, source) == {commit}
    box.git(source, "push", f"file://{box.init('oracle.git', '--bare')}", "main")
    box.git(source, "push", f"maka::{target}", "main", env=on_route(route))
    box.run("git", "clone", "--bare", f"maka::{source}", "clone", env=on_route(route))
    for copy in (box.path / "oracle.git", target, box.path / "clone"):
        assert stored_objects(box, copy) == {commit, EMPTY_TREE}
        box.fsck(copy)
