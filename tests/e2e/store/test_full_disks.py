"""Full disks stop pushes, are reported before that, and leave a way out."""

import contextlib
import shutil

import pytest
from outcomes import expect_refusal
from power_cut import remount_read_only, small_disk
from specimens import noise
from stores import Store, use_fake_ssh

KILOBYTES = 8192


class SmallStore(Store):
    """Each node is on a disk of its own, and the catalog on that of node a."""

    def node(self, name):
        return self.box.path / f"disk-{name}/node"


@pytest.fixture
def store(box):
    with contextlib.ExitStack() as stack:
        for name in "abc":
            stack.enter_context(small_disk(box.path / f"disk-{name}", KILOBYTES))
        store = SmallStore(box, parent=box.path / "disk-a")
        junk = box.init("junk")
        box.commit(junk, content=noise(5 << 20))
        store.create("junk", "--from", junk)
        yield store


def fill_by_pushes(box, store, work):
    was_warned = False
    for number in range(100):
        box.commit(work, content=noise(120_000, number))
        result = box.git(work, "push", ok=None)
        if result.returncode != 0:
            assert was_warned
            expect_refusal(result, "disk-full")
            return
        if "nearly full" in result.stderr and not was_warned:
            was_warned = True
            assert "nearly full" in store.maka("status", ok=False).stdout
    raise AssertionError


def fill_by_another_program(box, store, work):
    for name in "abc":
        with contextlib.suppress(OSError):
            (box.path / f"disk-{name}/filler").write_bytes(bytes(KILOBYTES << 10))
    assert store.maka("status", ok=False).returncode == 3
    box.commit(work)
    expect_refusal(box.git(work, "push", ok=False), "disk-full")


def purge(box, store):
    store.maka("remove", "junk")
    store.maka("remove", "junk", "--purge")


def move_away(box, store):
    for name in "def":
        store.maka("node add", f"{name}={box.path / name}")
    for name in "abc":
        store.maka("node drain", name)


@pytest.mark.parametrize("way_out", [purge, move_away])
@pytest.mark.parametrize("fill", [fill_by_pushes, fill_by_another_program])
def test_there_is_a_way_out(box, store, fill, way_out):
    work = store.with_clone()
    fill(box, store, work)
    store.maka("status", ok=False)
    expect_refusal(store.maka("watch", "--once", ok=False), "disk-full")
    box.git(box.path, "clone", store.url(), "clone")
    way_out(box, store)
    box.git(work, "push")
    store.maka("watch", "--once")
    store.maka("status")
    assert all(
        path.exists()
        for node in store.json("status")["nodes"]
        for path in [box.path / node["location"] / ".maka/maka-ballast"]
    )


def test_one_large_push_cannot_use_up_the_reserve(box, store):
    work = store.with_clone()
    free = shutil.disk_usage(store.node("b")).free
    box.commit(work, content=noise(free - 300_000))
    expect_refusal(box.git(work, "push", ok=False), "disk-full")
    assert shutil.disk_usage(store.node("b")).free == free
    store.maka("status")


def test_a_disk_that_runs_out_of_inodes_is_full_too(box, store):
    work = store.with_clone()
    for name in "abc":
        box.run("mount", "-o", "remount,nr_inodes=1000", box.path / f"disk-{name}")
        (box.path / f"disk-{name}/filler").mkdir()
        with contextlib.suppress(OSError):
            for number in range(1000):
                (box.path / f"disk-{name}/filler/{number}").touch()
    assert store.maka("status", ok=False).returncode == 3
    box.commit(work)
    expect_refusal(box.git(work, "push", ok=False), "disk-full")
    purge(box, store)
    assert "junk" not in store.maka("list", "--removed").stdout


def test_a_disk_that_has_gone_read_only_is_not_healthy(box, store):
    work = store.with_clone()
    remount_read_only(box.path / "disk-b")
    assert store.states() == {"a": "current", "b": "read-only", "c": "current"}
    remount_read_only(box.path / "disk-c")
    assert store.maka("status", ok=False).returncode == 3
    box.git(work, "fetch")


@pytest.mark.parametrize("trouble", ["is full", "read-only"])
def test_nor_is_the_disk_of_a_catalog_on_another_host(box, trouble):
    with small_disk(box.path / "disk", 1024) as disk:
        store = Store(box, "abc", "--catalog", f"{use_fake_ssh(box)}{disk}/catalog")
        store.with_clone()
        if trouble == "read-only":
            remount_read_only(disk)
        with contextlib.suppress(OSError):
            (disk / "filler").write_bytes(bytes(1 << 20))
        expect_refusal(store.maka("status", ok=False), "catalog-unreachable", trouble)
        assert store.refs()
