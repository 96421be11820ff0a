"""The bulk route reads the packs in the order of their deltas. It must list what git's walk lists."""

import random

import pytest
from outcomes import FAST_ROUTES, expect_named, on_route, reachable_objects, stored_objects
from specimens import add_history, flip_bit, loose_file, noise, packs_of
from tracing import run_traced

SCANNED = "by a scan of the packs"


def add_wide_history(box, repository, seed, branches, count):
    """Branches that add, change and remove files of wide directories, so that trees pack as deltas."""
    chance, script = random.Random(seed), []
    started = {name.removeprefix("refs/heads/") for name in box.refs(repository)}
    continued = set()
    for number in range(count):
        branch = chance.choice(branches) if started else "main"
        script += [f"commit refs/heads/{branch}", f"committer T <t@example.com> {10**9 + number} +0000"]
        script += ["data <<END", f"{seed} {number}", "END"]
        if started and branch not in continued:
            start = branch if branch in started else "main"
            script += [f"from refs/heads/{start}{'' if start in continued else '^0'}"]
        for _ in range(chance.randint(1, 4) if started else 200):
            path = f"{chance.choice(['', 'a/', 'a/b/'])}{'n' * chance.randint(1, 3)}{chance.randrange(50)}"
            script += chance.choices(
                [
                    [f"M 100644 inline {path}", "data <<END", str(chance.random()), "END"],
                    [f"M 160000 {chance.randbytes(20).hex()} {path}"],
                    [f"D {path}"],
                ],
                [6, 1, 3],
            )[0]
        started.add(branch)
        continued.add(branch)
    box.git(repository, "fast-import", "--quiet", stdin="\n".join(script) + "\n")


@pytest.mark.parametrize("by_offset", ["true", "false"], ids=["OFS_DELTA", "REF_DELTA"])
def test_just_the_reachable_objects_move(box, by_offset):
    source, branches = box.init("source.git", "--bare"), ["main", "one", "two"]
    add_wide_history(box, source, by_offset, branches, 150)
    box.git(source, "-c", f"repack.useDeltaBaseOffset={by_offset}", "repack", "-adf", "--window=30")
    add_wide_history(box, source, "second pack", branches, 50)
    add_wide_history(box, source, "loose", branches, 6)
    # A third pack repeats objects of the others.
    box.git(source, "pack-objects", "--revs", "objects/pack/pack", stdin="one~3\n^one~30\n")
    box.git(source, "tag", "--message", "A tree", "tree", "two~20:a")
    box.git(source, "tag", "--message", "A tag", "nested", "tree")
    assert len(packs_of(source)) == 3
    for number, revisions in enumerate([["main"], ["nested", "two~25", "one"], ["one~30", "one~2", "main"]]):
        target = box.init(f"target-{number}.git", "--bare")
        for serial, revision in enumerate(revisions):
            refspec = f"{revision}:refs/tags/{serial}"
            assert SCANNED in box.git(source, "push", f"maka::{target}", refspec, env=on_route("bulk")).stderr
            assert stored_objects(box, target) == reachable_objects(box, source, *revisions[: serial + 1])
        box.fsck(target)


def test_damage_in_what_stays_behind_does_not_stop_a_transfer(box):
    source, target = box.init("source.git", "--bare"), box.init("target.git", "--bare")
    add_history(box, source, 40)
    add_history(box, source, 1, "private", "main")
    box.git(source, "repack", "-ad", "--window=0")
    (pack,) = packs_of(source)
    victim = box.out(source, "rev-parse", "private^{tree}")
    rows = [line.split() for line in box.out(source, "verify-pack", "-v", pack).splitlines()]
    flip_bit(pack, next(int(row[4]) + 8 for row in rows if row[0] == victim))
    assert SCANNED in box.git(source, "push", f"maka::{target}", "main", env=on_route("bulk")).stderr
    assert stored_objects(box, target) == reachable_objects(box, source, "main")
    box.fsck(target)


def test_a_fetch_lists_each_tag_once(box):
    """A tag that counted twice would make a pack with one private object seem wanted whole."""
    source = box.init("source.git", "--bare")
    add_history(box, source, 3)
    box.git(source, "tag", "--message", "A tag", "v1", "main")
    wanted = reachable_objects(box, source, "--all")
    secret = box.out(source, "hash-object", "-w", "--stdin", stdin="secret")
    box.git(source, "pack-objects", "objects/pack/pack", stdin="\n".join([*wanted, secret, ""]))
    target = box.init("target.git", "--bare")
    result = box.git(target, "fetch", f"maka::{source}", "main:main", env=on_route("bulk"))
    assert SCANNED in result.stderr
    assert stored_objects(box, target) == wanted
    box.fsck(target)


def test_a_flipped_bit_anywhere_in_a_large_pack_is_found(box):
    source = box.init("source")
    add_history(box, source, 300)
    box.commit(source, "big", noise(5 << 20))
    box.git(source, "repack", "-ad")
    (pack,) = packs_of(source)
    clone = ["git", "clone", "--bare", f"maka::{source}", "clone"]
    for offset in (1 << 19, 3 << 20, 5 << 20):
        flip_bit(pack, offset)
        expect_named(box.run(*clone, ok=False), "damaged-object", "damaged copy")
        flip_bit(pack, offset)
    assert SCANNED in box.run(*clone, env=on_route(None)).stderr
    assert packs_of(box.path / "clone")[0].read_bytes() == pack.read_bytes()


@pytest.mark.parametrize("route", FAST_ROUTES)
def test_a_history_that_is_spread_over_many_packs(box, route):
    source, target = box.init("source.git", "--bare"), box.init("target.git", "--bare")
    script = "".join(
        f"commit refs/heads/main\ncommitter T <t@example.com> {10**9 + number} +0000\ndata 0\n"
        f"M 644 inline dir{number % 7}/file{number % 11}\ndata <<END\n{number}\nEND\ncheckpoint\n"
        for number in range(150)
    )
    options = ["-c", "fastimport.unpackLimit=0", "-c", "core.fsync=none"]
    box.git(source, *options, "fast-import", "--quiet", stdin=script)
    assert len(packs_of(source)) == 150
    for stray in ("desktop.ini", "pack-copy.idx", "pack-other.pack"):
        (source / "objects/pack" / stray).write_text("stray")
    for revision in ("main~70", "main"):
        box.git(source, "push", f"maka::{target}", f"{revision}:refs/heads/main", env=on_route(route))
        assert stored_objects(box, target) == reachable_objects(box, source, revision)
    box.fsck(target)


def test_a_loose_file_is_not_opened_for_every_link_to_it(box):
    source = box.init("source")
    box.commit(source, "constant")
    for _ in range(20):
        box.commit(source)
    file = loose_file(source, box.out(source, "rev-parse", "HEAD:constant"))
    clone = ["git", "clone", "--bare", f"maka::{source}", "clone"]
    result, trace = run_traced(box, ["-P", file, "-e", "trace=openat"], *clone, env=on_route("bulk"))
    assert SCANNED in result.stderr
    assert 1 <= trace.count("openat(") <= 3
