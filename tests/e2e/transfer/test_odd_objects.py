"""Objects and packs that git accepts, though it seldom writes them."""

import itertools
import sys

import pytest
from handmade_packs import delta, id_of, whole, write_pack
from outcomes import FAST_ROUTES, expect_named, on_route, reachable_objects, stored_objects
from specimens import add_history, packs_of

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"


def run_measured(box, *command, **more):
    """Also returns the largest RSS of any of its processes, in MiB."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    )
    result = box.run(sys.executable, "-c", script, *command, **more)
    return result, int(result.stdout)


def commit_blobs(box, repository, contents):
    entries = "".join(f"100644 blob {id_of(content).hex()}\t{content.decode()}\n" for content in contents)
    tree = box.out(repository, "mktree", "--missing", stdin=entries)
    box.git(repository, "branch", "main", box.out(repository, "commit-tree", "-m", "Blobs", tree))


def test_a_base_may_follow_its_delta_and_an_object_may_come_twice(box):
    source = box.init("source.git", "--bare")
    deltas = [delta(b"a", b"b"), delta(b"b", b"c"), delta(b"d", b"a")]
    write_pack(source, [*deltas, whole(b"c"), whole(b"c"), delta(b"e", b"c")])
    commit_blobs(box, source, [b"a", b"b", b"c", b"d", b"e"])
    for route in FAST_ROUTES:
        box.run("git", "clone", "--bare", f"maka::{source}", route, env=on_route(route))
        assert stored_objects(box, box.path / route) == reachable_objects(box, source, "main")
        box.fsck(box.path / route)


@pytest.mark.parametrize("unpack_limit", [1, 100])
def test_a_circle_of_deltas_never_arrives(box, unpack_limit):
    """Of an object's two copies only one leads out of the circle, and a look-up may find either."""
    for number, copies in enumerate(itertools.permutations([whole(b"a"), delta(b"a", b"b")])):
        source, target = box.init(f"source-{number}", "--bare"), box.init(f"target-{number}", "--bare")
        box.git(target, "config", "receive.unpackLimit", unpack_limit)
        commit_blobs(box, source, [b"a", b"b"])
        write_pack(source, [*copies, delta(b"b", b"a")])
        result = box.git(source, "push", f"maka::{target}", "main", ok=None, timeout=20)
        if result.returncode == 0:
            for pack in packs_of(target):
                box.git(target, "index-pack", "--verify", pack)
            box.fsck(target)
        else:
            expect_named(result, "damaged-object", "delta")
            assert stored_objects(box, target) == set()


@pytest.mark.stress
def test_the_scan_does_not_hold_every_version_of_a_deep_family(box):
    source = box.init("source.git", "--bare")
    add_history(box, source, 1)
    start = f"tree {EMPTY_TREE}\n\n".encode() + b"x" * (2 << 20)
    spine = [start + bytes([number]) for number in range(67)]
    steps = [delta(content, base, b"commit") for base, content in itertools.pairwise(spine)]
    leaves = [delta(start + bytes([128 + base[-1]]), base, b"commit") for base in spine]
    write_pack(source, [whole(spine[0], b"commit"), *steps, *leaves])
    clone = ["git", "clone", "--bare", f"maka::{source}", "clone"]
    result, peak_mib = run_measured(box, *clone, env=on_route("bulk"))
    assert "by a scan of the packs" in result.stderr
    assert peak_mib < len(spine)  # Half of what the spine takes.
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
