"""What is remembered of a verified pack saves time, and never changes a result."""

import os
import random
import re
import shutil

import pytest
from handmade_packs import other_content, repack_by_hand, whole, write_pack
from outcomes import expect_named, on_route, reachable_objects, stored_objects
from specimens import add_history, flip_bit, noise, overwrite, packs_of
from stores import Store
from tracing import run_traced

REMEMBERED = "by a remembered walk"


@pytest.fixture
def source(box):
    source = box.init("source.git", "--bare")
    add_history(box, source, 300)
    return source


def hashed_in(result):
    return sum(map(int, re.findall(r"debug: hashed entries=(\d+)", result.stderr)))


def clone(box, source, *options, env=None, ok=True):
    copy = box.path / "clone.git"
    shutil.rmtree(copy, ignore_errors=True)
    result = box.run(
        "git", "clone", "--bare", *options, f"maka::{source}", copy, env=on_route(None) | (env or {}), ok=ok
    )
    if ok:
        assert stored_objects(box, copy) == reachable_objects(box, source, *box.refs(copy).values())
        box.fsck(copy)
    return result


def cache_files(home):
    return [path for path in home.rglob("*") if path.is_file()]


def test_a_later_clone_hashes_only_what_is_new(box, source):
    assert hashed_in(clone(box, source)) == 1200
    later = clone(box, source)
    assert (hashed_in(later), REMEMBERED in later.stderr) == (0, True)
    add_history(box, source, 30, "topic", "main~100")
    add_history(box, source, 2, "main", "main^0")
    later = clone(box, source)
    assert (hashed_in(later), REMEMBERED in later.stderr) == (120, True)
    assert box.refs(box.path / "clone.git") == box.refs(source)


def test_three_replicas_cost_one_pass(box, source):
    store = Store(box)
    no_cache = on_route(None) | {"XDG_CACHE_HOME": "/dev/null"}
    assert hashed_in(box.git(source, "push", store.create(), "main", env=no_cache)) == 1200
    store.expect_sound()


@pytest.mark.parametrize("seed", range(3))
def test_a_clone_gets_just_what_its_refs_reach(box, source, seed):
    """Refs come and go between clones, while the pack stays as it is."""
    chance, branches = random.Random(seed), ["one", "two", "three"]
    tips = {name: add_history(box, source, 3, name, f"main~{chance.randrange(3)}")[-1] for name in branches}
    box.git(source, "repack", "-adq")
    remembered = 0
    for _ in range(8):
        name = chance.choice(branches)
        value = chance.choice([None, tips[name], f"{tips[name]}~1"])
        box.git(
            source, "update-ref", *([] if value else ["-d"]), f"refs/heads/{name}", *filter(None, [value])
        )
        options = chance.choice([[], [], ["--single-branch"]])
        for _ in range(2):
            remembered += REMEMBERED in clone(box, source, *options).stderr
    assert remembered >= 8


def test_a_repack_during_the_walk_leaves_no_false_memory(box, source):
    add_history(box, source, 4, "main", "main^0")
    add_history(box, source, 1, "private", "main")
    box.git(source, "update-ref", "refs/private/one", "private")
    box.git(source, "branch", "-D", "private")
    box.git(source, "pack-refs", "--all")
    (old,) = packs_of(source)
    box.git(source, "repack", "-aq")
    box.git(source, "prune-packed")
    (new,) = set(packs_of(source)) - {old}
    # The larger pack seems to appear only when the walk misses an object.
    hide = ["-P", new.with_suffix(".idx"), "-e", "trace=openat", "-e", "inject=openat:error=ENOENT:when=1..2"]
    result, trace = run_traced(
        box, hide, "git", "clone", "--bare", f"maka::{source}", "first", env=on_route(None)
    )
    assert "INJECTED" in trace and "by a scan of the packs" in result.stderr
    clone(box, source)


def test_a_pack_that_needs_another_is_walked_again(box, source):
    (first,) = packs_of(source)
    add_history(box, source, 400, "main", "main^0")
    clone(box, source)
    assert hashed_in(clone(box, source)) == 0
    first.unlink()
    expect_named(clone(box, source, ok=False), "missing-object")


@pytest.mark.parametrize("suffix", [".pack", ".idx"])
def test_damage_after_verification_is_found(box, source, suffix):
    clone(box, source)
    file = packs_of(source)[0].with_suffix(suffix)
    # In place and with its time stamp kept, as rot would be. In the index this hits an id.
    before, at = file.stat(), 5000
    file.chmod(0o644)
    with file.open("r+b") as opened:
        byte = os.pread(opened.fileno(), 1, at)
        os.pwrite(opened.fileno(), bytes([byte[0] ^ 1]), at)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert re.search("damaged-object|missing-object", clone(box, source, ok=False).stderr)


def test_a_wrong_object_is_never_remembered_as_sound(box, source):
    add_history(box, source, 1, "private", "main")
    repack_by_hand(box, source, {box.out(source, "rev-parse", "private:notes/text"): other_content})
    for _ in range(2):
        clone(box, source, "--single-branch")
        expect_named(clone(box, source, ok=False), "damaged-object")


@pytest.mark.parametrize("fault", ["flipped", "cut off", "empty", "writable by others", "a directory"])
def test_a_cache_that_cannot_be_believed_costs_only_time(box, source, fault):
    clone(box, source)
    (file,) = cache_files(box.home / ".cache/maka")
    if fault == "flipped":
        flip_bit(file, file.stat().st_size - 40)
    elif fault == "a directory":
        file.unlink()
        file.mkdir()
    elif fault != "writable by others":
        overwrite(file, file.read_bytes()[: 0 if fault == "empty" else -1])
    file.chmod(0o666 if fault == "writable by others" else 0o400)
    assert hashed_in(clone(box, source)) == 1200


def test_where_the_cache_lies(box, source):
    elsewhere = box.path / "else where"
    clone(box, source, env={"XDG_CACHE_HOME": f"{elsewhere}/"})
    assert (len(cache_files(elsewhere / "maka")), cache_files(box.home / ".cache")) == (1, [])
    assert (elsewhere / "maka").stat().st_mode & 0o777 == 0o700
    for unusable in ({"XDG_CACHE_HOME": "/dev/null/x"}, {"HOME": None}):
        assert hashed_in(clone(box, source, env=unusable)) == 1200
    clone(box, source, env={"XDG_CACHE_HOME": "relative"})
    assert (len(cache_files(box.home / ".cache/maka")), (box.path / "relative").exists()) == (1, False)


def test_very_many_packs_do_not_flood_the_cache(box):
    source = box.init("source.git", "--bare")
    blobs = [whole(noise(9000, seed)) for seed in range(100)]
    for blob in blobs:
        write_pack(source, [blob])
    entries = "".join(f"100644 blob {blob.id.hex()}\t{blob.id.hex()}\n" for blob in blobs)
    tree = box.out(source, "mktree", stdin=entries)
    box.git(source, "branch", "main", box.out(source, "commit-tree", "-m", "Blobs", tree))
    clone(box, source)
    assert len(cache_files(box.home / ".cache/maka")) == 64


def test_the_cache_is_bounded(box, source):
    directory = box.home / ".cache/maka/packs" / packs_of(source)[0].stem.removeprefix("pack-")[:2]
    directory.mkdir(parents=True)
    for number in range(20):
        (directory / str(number)).touch()
    clone(box, source)
    assert len(cache_files(directory)) == 8
    assert hashed_in(clone(box, source)) == 0
