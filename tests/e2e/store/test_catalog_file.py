"""The embedded catalog's file when it is damaged, and when its disk is full."""

import contextlib
import os
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from outcomes import expect_refusal
from power_cut import run_tool
from stores import Store

PAGE = 4096


def flip(content, position):
    return content[:position] + bytes([content[position] ^ 0x10]) + content[position + 1 :]


DAMAGE = {
    "emptied": lambda content: b"",
    "cut inside the header": lambda content: content[:50],
    "cut after a page": lambda content: content[:PAGE],
    "zeroed after a page": lambda content: content[:PAGE].ljust(len(content), b"\0"),
    "noise": lambda content: random.Random(1).randbytes(len(content)),
    "write version": lambda content: flip(content, 18),
    "format number": lambda content: flip(content, 60),
    "table's name": lambda content: content.replace(b"entries", b"entrees"),
    "column's name": lambda content: content.replace(b"has_turn", b"has_tern"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_recover_sets_a_damaged_file_aside(box, damage):
    store = Store(box, "a", "--replicas=1")
    work = store.with_clone()
    path = store.path / "catalog/catalog.sqlite"
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    damaged = DAMAGE[damage](path.read_bytes())
    path.write_bytes(damaged)
    commit = box.commit(work)
    result = box.git(work, "push", ok=False)
    expect_refusal(result, "catalog-unreachable", "is damaged")
    assert "git maka recover " in result.stderr
    store.recover()
    assert [kept.read_bytes() for kept in path.parent.glob("damaged-*/catalog.sqlite")] == [damaged]
    box.git(work, "push")
    assert store.expect_sound() == {"refs/heads/main": commit}


def test_the_log_of_an_emptied_file_is_kept(box):
    store = Store(box, "a", "--replicas=1")
    store.create()
    log = (store.path / "catalog/catalog.sqlite-wal").read_bytes()
    (store.path / "catalog/catalog.sqlite").write_bytes(b"")
    store.maka("status", ok=False)
    store.recover()
    assert [kept.read_bytes() for kept in store.path.glob("catalog/damaged-*/*-wal")] == [log]


def test_it_is_read_on_a_full_disk(box):
    disk = box.path / "full? 100%"
    disk.mkdir()
    run_tool("mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk, or_skip=True)
    try:
        (box.path / "store").symlink_to(disk)
        store = Store(box, "a", "--replicas=1")
        work = store.with_clone()
        refs = store.refs()
        # The first connection frees these blocks and takes them again, so others can get them meanwhile.
        os.truncate(disk / "catalog/catalog.sqlite-shm", 0)
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(2 << 20))
        with ThreadPoolExecutor(4) as pool:
            listings = pool.map(lambda _: box.run("git", "ls-remote", "--refs", store.url()), range(12))
            assert {(result.stdout, result.stderr) for result in listings} == {
                (f"{refs['refs/heads/main']}\trefs/heads/main\n", "")
            }
        assert store.maka("list").stdout == "app\n"
        commit = box.commit(work)
        assert "space" in box.git(work, "push", ok=False).stderr
        (disk / "filler").unlink()
        box.git(work, "push")
        assert store.expect_sound() == {"refs/heads/main": commit}
    finally:
        run_tool("umount", "--lazy", disk)
