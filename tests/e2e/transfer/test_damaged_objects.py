"""Damaged source data is refused, and never spreads to the other repository."""

import hashlib
import random
import shutil

import pytest
from outcomes import FAST_ROUTES, ROUTES, expect_named, file_contents, on_route
from specimens import add_history, flip_bit, loose_file, overwrite, packs_of, swap_content

each_direction = pytest.mark.parametrize("direction", ["push", "fetch"])
LOOSE_DAMAGE = {
    "content": swap_content,
    "bit": lambda path: flip_bit(path, path.stat().st_size // 2),
    "cut off": lambda path: overwrite(path, path.read_bytes()[:-6]),
    "followed": lambda path: overwrite(path, path.read_bytes() + b"more"),
    "empty": lambda path: overwrite(path, b""),
}


def attempt(box, direction, source, route, ok=False):
    target = box.init("target.git", "--bare")
    here, there = (source, target) if direction == "push" else (target, source)
    return target, box.git(here, direction, f"maka::{there}", "main:main", env=on_route(route), ok=ok)


def expect_refused(box, direction, source, route):
    target, result = attempt(box, direction, source, route)
    assert box.refs(target) == {}
    if route in FAST_ROUTES:
        expect_named(result, "damaged-object")
        assert file_contents(target / "objects") == {}


@pytest.mark.parametrize("route", ROUTES)
@each_direction
@pytest.mark.parametrize(
    ("revision", "damage"),
    [
        ("main~1", "content"),
        ("main^{tree}", "content"),
        *[("main:notes/text", name) for name in LOOSE_DAMAGE],
    ],
)
def test_a_damaged_loose_object(box, route, direction, revision, damage):
    source = box.init("source.git", "--bare")
    add_history(box, source, 3)
    LOOSE_DAMAGE[damage](loose_file(source, box.out(source, "rev-parse", revision)))
    expect_refused(box, direction, source, route)


@pytest.mark.parametrize("damage", LOOSE_DAMAGE)
def test_a_damaged_loose_object_on_its_way_into_a_pack(box, damage):
    source = box.init("source.git", "--bare")
    add_history(box, source, 3)
    box.git(source, "config", "--global", "receive.unpackLimit", "1")
    LOOSE_DAMAGE[damage](loose_file(source, box.out(source, "rev-parse", "main:notes/text")))
    expect_refused(box, "push", source, "in-process")


@pytest.mark.parametrize("route", FAST_ROUTES)
@each_direction
@pytest.mark.parametrize("share", ["few objects", "most of the pack", "whole pack"])
@pytest.mark.parametrize("revision", ["main~1", "main:notes/text"])
def test_a_damaged_pack(box, route, direction, share, revision):
    source = box.init("source.git", "--bare")
    commits = add_history(box, source, 60)
    box.git(
        source,
        "update-ref",
        "refs/heads/main",
        commits[{"few objects": 2, "most of the pack": 50}.get(share, -1)],
    )
    (pack,) = packs_of(source)
    victim = box.out(source, "rev-parse", revision)
    (row,) = [
        line.split()
        for line in box.out(source, "verify-pack", "-v", pack).splitlines()
        if line.startswith(victim)
    ]
    flip_bit(pack, int(row[4]) + int(row[3]) - 6)
    expect_refused(box, direction, source, route)


@each_direction
@pytest.mark.parametrize("suffix", [".pack", ".idx"])
def test_a_pack_that_is_cut_off(box, direction, suffix):
    source = box.init("source.git", "--bare")
    add_history(box, source, 60)
    file = packs_of(source)[0].with_suffix(suffix)
    add_history(box, source, 1, "main", "main^0")
    overwrite(file, file.read_bytes()[:-100])
    target, result = attempt(box, direction, source, None)
    assert file.stem in result.stderr
    assert box.refs(target) == {}


@pytest.mark.parametrize("route", ROUTES)
@each_direction
@pytest.mark.parametrize("checksum", ["stale", "renewed"])
def test_a_damaged_commit_graph_never_yields_an_incomplete_copy(box, route, direction, checksum):
    source = box.init("source.git", "--bare")
    commits = add_history(box, source, 60)
    box.git(source, "commit-graph", "write", "--reachable")
    trees = box.out(source, "rev-parse", *(f"{commit}^{{tree}}" for commit in commits[10:12])).split()
    graph = source / "objects/info/commit-graph"
    content = graph.read_bytes().replace(bytes.fromhex(trees[1]), bytes.fromhex(trees[0]))
    if checksum == "renewed":
        content = content[:-20] + hashlib.sha1(content[:-20]).digest()
    overwrite(graph, content)
    target, result = attempt(box, direction, source, route, ok=True if route in FAST_ROUTES else None)
    assert (box.refs(target) != {}) == (result.returncode == 0)
    box.git(target, "rev-list", "--quiet", "--objects", "--all")


def test_a_damaged_commit_graph_never_makes_a_rewrite_look_like_a_fast_forward(box):
    source, target = box.init("source.git", "--bare"), box.init("target.git", "--bare")
    commits = add_history(box, source, 60)
    (side,) = add_history(box, source, 1, "side", commits[0])
    box.git(source, "push", f"maka::{target}", "side:refs/heads/main")
    box.git(source, "commit-graph", "write", "--reachable")
    # In the graph, a commit's tree is followed by its parent's rank among the ids.
    graph, ranks = source / "objects/info/commit-graph", sorted([*commits, side])
    tree = bytes.fromhex(box.out(source, "rev-parse", f"{commits[10]}^{{tree}}"))
    true, false = (tree + ranks.index(parent).to_bytes(4, "big") for parent in (commits[9], side))
    overwrite(graph, graph.read_bytes().replace(true, false))
    box.git(source, "merge-base", "--is-ancestor", "side", "main")
    assert "non-fast-forward" in box.git(source, "push", f"maka::{target}", "main", ok=False).stderr
    assert box.refs(target) == {"refs/heads/main": side}


@pytest.mark.parametrize("suffix", [".pack", ".idx"])
@pytest.mark.parametrize("share", ["main~10", "main"], ids=["most of the pack", "whole pack"])
def test_no_flipped_bit_reaches_the_remote(box, suffix, share):
    source = box.init("source.git", "--bare")
    add_history(box, source, 50)
    box.git(source, "update-ref", "refs/heads/main", share)
    file = packs_of(source)[0].with_suffix(suffix)
    refusals = 0
    for offset in random.Random(1).sample(range(file.stat().st_size), 25):
        flip_bit(file, offset)
        target, result = attempt(box, "push", source, None, ok=None)
        assert (box.refs(target) != {}) == (result.returncode == 0), offset
        box.fsck(target)
        refusals += result.returncode != 0
        flip_bit(file, offset)
        shutil.rmtree(target)
    assert refusals > 0
