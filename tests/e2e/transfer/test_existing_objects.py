"""An object that the destination has already is replaced only if it is damaged."""

import os
import shutil
import zlib

import pytest
from handmade_packs import Entry, id_of, whole, write_pack
from outcomes import expect_named, file_contents
from specimens import add_history, flip_bit, loose_file, packs_of, swap_content

pytest_plugins = ["unprivileged"]
each_direction = pytest.mark.parametrize("direction", ["push", "fetch"])
LONG_AGO = 10**9


def send(box, direction, source, target, scheme="maka::", ok=True):
    here, there = (source, target) if direction == "push" else (target, source)
    return box.git(here, direction, f"{scheme}{there}", "main:main", ok=ok)


def source_and_target(box, commits):
    """Returns a source, an empty target, and the id of the newest blob."""
    source, target = box.init("source.git", "--bare"), box.init("target.git", "--bare")
    add_history(box, source, commits)
    return source, target, box.out(source, "rev-parse", "main:notes/text")


@each_direction
@pytest.mark.parametrize("is_sound", [True, False])
def test_a_loose_file(box, direction, is_sound):
    source, target, blob = source_and_target(box, 2)
    file = loose_file(target, blob)
    file.parent.mkdir()
    file.write_bytes(zlib.compress(zlib.decompress(loose_file(source, blob).read_bytes()), 0))
    if not is_sound:
        swap_content(file)
    os.utime(file, (LONG_AGO, LONG_AGO))
    before = file.read_bytes()
    send(box, direction, source, target)
    assert (file.read_bytes() == before) == is_sound
    assert file.stat().st_mtime > LONG_AGO, "'git prune' could have removed it"
    assert list(target.rglob("tmp_*")) == []
    box.fsck(target)


@pytest.mark.parametrize("damaged", [None, ".pack", ".idx"])
def test_a_pack_of_the_same_name(box, damaged):
    source, target, _ = source_and_target(box, 40)
    shutil.copytree(source / "objects/pack", target / "objects/pack", dirs_exist_ok=True)
    files = {suffix: packs_of(target)[0].with_suffix(suffix) for suffix in (".pack", ".idx")}
    if damaged:
        flip_bit(files[damaged], 3000)
    with files[".pack"].open() as pack, files[".idx"].open() as index:
        send(box, "push", source, target)
        for suffix, opened in ((".pack", pack), (".idx", index)):
            assert (os.fstat(opened.fileno()).st_nlink == 0) == (suffix == damaged)
    box.fsck(target)


@each_direction
@pytest.mark.parametrize("commits", [2, 40, 600], ids=["loose", "pack", "large pack"])
@pytest.mark.parametrize("spare", [b"", b"x"], ids=["", "followed by a spare byte"])
def test_other_content_under_the_same_id_refuses_the_transfer(box, direction, commits, spare):
    source, target, blob = source_and_target(box, commits)
    write_pack(target, [Entry(bytes.fromhex(blob), whole(b"other content").stored + spare)])
    before = file_contents(target)
    if commits > 2:
        stock = shutil.copytree(target, box.path / "stock.git")
        assert "COLLISION" in send(box, direction, source, stock, "file://", ok=False).stderr
    expect_named(send(box, direction, source, target, ok=False), "damaged-object", "other content", blob)
    (target / "FETCH_HEAD").unlink(missing_ok=True)
    assert file_contents(target) == before


@pytest.mark.parametrize("commits", [2, 600], ids=["loose", "large pack"])
def test_the_same_content_in_another_form_does_not(box, commits):
    source, target, _ = source_and_target(box, commits)
    older = box.out(source, "rev-list", "--objects", "--no-object-names", "main~1")
    box.git(source, "pack-objects", "--no-reuse-delta", target / "objects/pack/pack", stdin=f"{older}\n")
    box.git(target, "hash-object", "-w", "--stdin", stdin=box.git(source, "show", "main:notes/text").stdout)
    send(box, "push", source, target)
    box.fsck(target)


def test_a_pack_that_may_not_be_read_stops_only_what_needs_it(user_box):
    box = user_box
    source, target, _ = source_and_target(box, 2)
    private = write_pack(target, [whole(b"private")])
    for path in (private, private.with_suffix(".idx")):
        path.chmod(0)
    for _ in range(2):
        add_history(box, source, 1, "main", "main^0")
        send(box, "push", source, target)
    assert box.refs(target) == box.refs(source)
    (target / "refs/tags/private").write_text(f"{id_of(b'private').hex()}\n")
    clone = ["git", "clone", "--bare", f"maka::{target}", "clone"]
    expect_named(box.run(*clone, ok=False), "io-error", private.stem)
