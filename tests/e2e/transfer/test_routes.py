"""Which route is taken, and which objects move on it."""

import hashlib
import time

import pytest
from outcomes import FAST_ROUTES, ROUTES, on_route, reachable_objects, routes_taken, stored_objects
from specimens import add_history, loose_file, noise, packs_of, write_script

DEBUG = {"MAKA_LOG": "debug"}
each_direction = pytest.mark.parametrize("direction", ["push", "fetch"])
each_route = pytest.mark.parametrize("route", ROUTES)
each_fast_route = pytest.mark.parametrize("route", FAST_ROUTES)


@pytest.fixture
def source(box):
    return box.init("source")


@pytest.fixture
def target(box):
    return box.init("target.git", "--bare")


def move(box, direction, source, target, route, revision="main"):
    """Makes the target's main the source's revision, and checks that just its objects are there."""
    here, there = (source, target) if direction == "push" else (target, source)
    result = box.git(here, direction, f"maka::{there}", f"{revision}:refs/heads/main", env=on_route(route))
    assert box.out(target, "rev-parse", "main") == box.out(source, "rev-parse", revision)
    box.fsck(target)
    assert stored_objects(box, target) == reachable_objects(box, target, "--all")
    return routes_taken(result)


def test_size_picks_the_fast_route(box, source, target):
    commits = add_history(box, source, 1500)
    assert move(box, "push", source, target, None, commits[-2]) == ["bulk"]
    assert move(box, "push", source, target, None) == ["in-process"]
    assert routes_taken(box.run("git", "clone", f"maka::{target}", "clone", env=DEBUG)) == ["bulk"]
    box.fsck(box.path / "clone")


@pytest.mark.parametrize(
    ("direction", "key"),
    [
        *[("push", f"{section}.novelty") for section in ("core", "receive", "transfer", "pack", "hook.a")],
        *[("fetch", f"{section}.novelty") for section in ("core", "uploadpack", "transfer", "extensions")],
        ("push", "receive.fsckObjects"),
    ],
)
def test_an_unknown_setting_is_handed_over(box, source, target, direction, key):
    box.commit(source)
    box.git(target if direction == "push" else source, "config", key, "true")
    assert move(box, direction, source, target, "in-process") == ["handed-over"]


def test_a_hook_is_handed_over(box, source, target):
    tip = box.commit(source)
    write_script(target / "hooks/post-receive", "cat >heard")
    assert move(box, "push", source, target, "in-process") == ["handed-over"]
    assert tip in (target / "heard").read_text()


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_shallow_or_partial_clone_is_handed_over(box, source, option):
    add_history(box, source, 3)
    box.git(source, "config", "uploadpack.allowFilter", "true")
    result = box.run("git", "clone", "--bare", option, f"maka::{source}", "clone", env=DEBUG)
    assert routes_taken(result) == ["handed-over"]
    assert stored_objects(box, box.path / "clone") < stored_objects(box, source)


@each_route
@each_direction
@pytest.mark.parametrize("count", [3, 60])
def test_a_private_branch_in_the_same_pack_stays_behind(box, source, target, route, direction, count):
    add_history(box, source, count)
    add_history(box, source, 3, "private", "main")
    box.git(source, "tag", "--message", "Private", "secret", "private")
    box.git(source, "repack", "-adf")
    assert move(box, direction, source, target, route) == [route]
    assert stored_objects(box, target) == reachable_objects(box, source, "main")


@each_route
def test_a_clone_leaves_unreachable_objects_of_a_pack_behind(box, source, route):
    add_history(box, source, 40)
    add_history(box, source, 1, "dropped", "main")
    box.git(source, "repack", "-ad")
    box.git(source, "branch", "-D", "dropped")
    box.run("git", "clone", f"maka::{source}", "clone", env=on_route(route))
    assert stored_objects(box, box.path / "clone") == reachable_objects(box, source, "main")


@each_route
@each_direction
@pytest.mark.parametrize("present", [["main"], ["main~1"], ["main^{tree}"], ["main", "main:notes", "main~1"]])
def test_presence_is_not_taken_for_completeness(box, source, target, route, direction, present):
    first, *_ = add_history(box, source, 4)
    move(box, direction, source, target, route, first)
    for object_id in box.out(source, "rev-parse", *present).split():
        stray = loose_file(target, object_id)
        stray.parent.mkdir(exist_ok=True)
        stray.write_bytes(loose_file(source, object_id).read_bytes())
    assert move(box, direction, source, target, route) == [route]


@each_fast_route
@each_direction
@pytest.mark.parametrize("by_offset", ["true", "false"], ids=["OFS_DELTA", "REF_DELTA"])
def test_deltas_whose_base_stays_behind(box, source, target, route, direction, by_offset):
    commits = add_history(box, source, 120)
    box.git(source, "-c", f"repack.useDeltaBaseOffset={by_offset}", "repack", "-adf", "--threads=1")
    blobs = "".join(f"{commit}:notes/text\n" for commit in commits[:50])
    bases = set(box.out(source, "cat-file", "--batch-check=%(deltabase)", stdin=blobs).split()) - {"0" * 40}
    assert bases - reachable_objects(box, source, commits[49])
    for revision in (commits[1], commits[49], commits[100], "main"):
        assert move(box, direction, source, target, route, revision) == [route]


@each_direction
@pytest.mark.parametrize("side", ["source", "target"])
def test_version_1_pack_indexes(box, source, target, direction, side):
    commits = add_history(box, source, 40)
    move(box, direction, source, target, None, commits[20])
    old = source if side == "source" else target
    box.git(old, "tag", "--message", "One", "v1", commits[10])
    box.git(old, "-c", "pack.indexVersion=1", "repack", "-ad")
    assert not packs_of(old)[0].with_suffix(".idx").read_bytes().startswith(b"\xfftOc")
    assert move(box, direction, source, target, None)


@each_fast_route
@each_direction
def test_a_chain_of_commit_graphs_with_an_octopus_merge(box, source, target, route, direction):
    base = add_history(box, source, 30)[-1]
    for branch in ("a", "b", "c"):
        add_history(box, source, 20, branch, base)
        box.git(source, "commit-graph", "write", "--reachable", "--split=no-merge")
    merge = box.out(source, "commit-tree", "-m", "Merge", "-p", "a", "-p", "b", "-p", "c", "a^{tree}")
    add_history(box, source, 30, "main", merge)
    box.git(source, "commit-graph", "write", "--reachable", "--split=no-merge")
    add_history(box, source, 2, "main", "main^0")
    assert len(list((source / ".git/objects/info/commit-graphs").glob("*.graph"))) == 4
    for revision in ("b", "main"):
        assert move(box, direction, source, target, route, revision) == [route]


@each_fast_route
@each_direction
def test_renames_mode_changes_and_submodules(box, source, target, route, direction):
    box.commit(source, "old/big", noise(300_000))
    box.commit(source, "shape")
    move(box, direction, source, target, route)
    big = loose_file(target, box.out(source, "rev-parse", "HEAD:old/big"))
    inode = big.stat().st_ino
    box.git(source, "mv", "old", "new")
    box.git(source, "mv", "new/big", "new/large")
    box.git(source, "rm", "shape")
    box.git(source, "update-index", "--chmod=+x", "new/large")
    box.git(source, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    box.commit(source, "shape/inner")
    assert move(box, direction, source, target, route) == [route]
    assert big.stat().st_ino == inode, "the renamed file was sent again"


@each_fast_route
@each_direction
@pytest.mark.parametrize("packed", [False, True])
def test_a_big_blob_is_not_compressed_again(box, source, target, route, direction, packed):
    content = bytes(3 << 20)
    box.git(source, "config", "core.compression", "0")
    box.commit(source, content=content)
    if packed:
        box.git(source, "repack", "-ad")
    assert move(box, direction, source, target, route) == [route]
    assert max(path.stat().st_size for path in (target / "objects").rglob("*")) > len(content)


@each_fast_route
def test_a_pack_that_is_wanted_whole_arrives_as_it_is(box, source, target, route):
    add_history(box, source, 60)
    (pack,) = packs_of(source)
    move(box, "push", source, target, route)
    assert [copy.read_bytes() for copy in packs_of(target)] == [pack.read_bytes()]
    box.run("git", "clone", f"maka::{source}", "clone", env=on_route(route))
    assert [copy.read_bytes() for copy in packs_of(box.path / "clone")] == [pack.read_bytes()]
    assert list((box.path / "clone").rglob("*.keep")) == []


@each_fast_route
@each_direction
def test_objects_borrowed_from_an_alternate(box, source, target, route, direction):
    add_history(box, source, 40)
    box.run("git", "clone", "--shared", source, "borrower")
    box.commit(box.path / "borrower")
    assert move(box, direction, box.path / "borrower", target, route) == [route]


@pytest.mark.parametrize("setting", [None, "gc.auto=0", "receive.autogc=false"])
def test_maintenance_starts_when_it_is_due(box, source, target, setting):
    commits = add_history(box, source, 3)
    for pair in filter(None, ["gc.autoPackLimit=2", "gc.autoDetach=false", "receive.unpackLimit=1", setting]):
        box.git(target, "config", *pair.split("="))
    counts = []
    for commit in commits:
        move(box, "push", source, target, None, commit)
        counts.append(len(packs_of(target)))
    assert counts == [1, 2, 3 if setting else 1]


def test_maintenance_for_loose_objects_runs_in_the_background(box, source, target):
    # Git estimates the number of loose objects from those whose ids start with 17.
    contents = (b"%05d" % number for number in range(10000))
    sampled = [text for text in contents if hashlib.sha1(b"blob 5\0" + text).digest()[0] == 0x17]
    for content in sampled[:2]:
        box.commit(source, content=content)
    box.git(target, "config", "gc.auto", "1")
    assert "maintenance" in box.git(source, "push", f"maka::{target}", "main", env=DEBUG).stderr
    deadline = time.monotonic() + 60
    while not packs_of(target) or (target / "gc.pid").exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)
    box.fsck(target)
