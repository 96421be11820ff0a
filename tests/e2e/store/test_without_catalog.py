"""While the catalog is away, reads go by a majority of the replicas."""

import shutil

import pytest
from outcomes import expect_refusal
from sandbox import fingerprint
from stores import Store, use_fake_ssh


def take_catalog_away(store):
    (store.path / "catalog").rename(store.box.path / "away")


@pytest.mark.parametrize("is_remote", [False, True])
def test_every_kind_of_read_shows_the_last_push_and_writes_nothing(box, is_remote):
    store = Store(box, prefix=use_fake_ssh(box) if is_remote else "")
    work = store.with_clone()
    with store.without("c"):
        commit = store.push_commit(work)
    take_catalog_away(store)
    with store.without("a"):
        before = [fingerprint(path) for path in (store.path, store.node("b"), store.node("c"))]
        for number, options in enumerate([[], ["--depth=1"], ["--filter=blob:none"]]):
            result = box.git(box.path, "clone", *options, store.url(), number)
            assert "warning: catalog-unreachable" in result.stderr
            assert box.out(box.path / str(number), "rev-parse", "HEAD") == commit
        assert "version" in box.out(box.path, "archive", f"--remote={store.url()}", "main")
        assert "without the catalog" in box.run("maka-inspect", store.url()).stdout
        assert before == [fingerprint(path) for path in (store.path, store.node("b"), store.node("c"))]
    expect_refusal(box.git(work, "push", ok=False), "catalog-unreachable")


def test_a_minority_is_not_believed(box):
    store = Store(box)
    work = store.with_clone()
    with store.without("c"):
        store.push_commit(work)
    take_catalog_away(store)
    with store.without("a", "b"):
        expect_refusal(box.git(work, "fetch", ok=False), "catalog-unreachable")
    (store.replica("b") / "packed-refs").write_bytes((store.replica("c") / "packed-refs").read_bytes())
    with store.without("a"):
        expect_refusal(box.git(work, "fetch", ok=False), "catalog-unreachable")


def test_a_directory_that_missed_moves_and_a_rename_still_finds_the_replicas(box):
    store = Store(box, "abcd")
    work = store.with_clone("old")
    remembered = (store.path / "maka-nodes.json").read_bytes()
    for new, old in ("ea", "fb"):
        store.maka("node add", f"{new}={store.node(new)}")
        store.maka("node drain", old)
    commit = store.push_commit(work)
    store.maka("rename", "old", "app")
    (store.path / "maka-nodes.json").write_bytes(remembered)
    take_catalog_away(store)
    assert store.refs() == {"refs/heads/main": commit}
    box.git(work, "fetch", ok=False)


def test_a_disk_that_was_replaced_has_no_vote(box):
    store = Store(box)
    work = store.with_clone()
    remembered = (store.path / "maka-nodes.json").read_bytes()
    with store.without("a"):
        store.maka("node replace", "a", box.path / "new")
    store.maka("repair")
    with store.without("c"):
        store.push_commit(work)
    (store.path / "maka-nodes.json").write_bytes(remembered)
    take_catalog_away(store)
    shutil.rmtree(box.path / "new")
    with store.without("b"):
        expect_refusal(box.git(work, "fetch", ok=False), "catalog-unreachable")


def test_the_policy_still_holds(box):
    store = Store(box)
    work = store.with_clone()
    store.maka("config", "app", "maka.accept", "write")
    take_catalog_away(store)
    expect_refusal(box.git(work, "fetch", ok=False), "not-granted")


def test_a_client_that_only_reads_remembers_the_nodes(box):
    store = Store(box)
    store.with_clone()
    path = store.path / "maka-nodes.json"
    remembered = path.read_bytes()
    store.maka("node add", f"d={store.node('d')}")
    path.write_bytes(remembered)
    store.refs()
    assert str(store.node("d")) in path.read_text()
