"""`recover` among disks, copies and catalogs that only look right, and when it is cut off."""

import itertools
import shutil

import pytest
from outcomes import expect_refusal
from stores import QUICK, Store, settings, use_fake_ssh
from upkeep import kill_at


def test_a_disk_that_was_replaced_has_no_vote(box):
    store = Store(box)
    work = store.with_clone()
    store.node("b").rename(box.path / "old")
    store.maka("node replace", "b", store.node("b"))
    store.maka("repair")
    with store.without("c"):
        commit = store.push_commit(work)
    store.node("b").rename(box.path / "new")
    (box.path / "old").rename(store.node("b"))
    shutil.rmtree(store.node("a"))
    shutil.rmtree(store.path / "catalog")
    for names in ("c", "bc"):
        expect_refusal(store.recover(names, "--lost", "a", ok=False), "node-down", "was replaced")
    store.maka("recover", "--lost", "a", "--node", f"b={box.path / 'new'}")
    assert store.refs() == {"refs/heads/main": commit}


@pytest.mark.stress
def test_a_recovery_that_is_cut_off_hides_no_repository(box):
    box.env |= settings(QUICK)
    store = Store(box)
    work = store.with_clone()
    store.create("imported", "--from", work)
    refs = store.refs("imported")
    for step in itertools.count(1, 9):
        shutil.rmtree(store.path / "catalog", ignore_errors=True)
        if not kill_at(box, step, *store.command("recover"), program="git-maka"):
            break
        if store.maka("status", ok=None).returncode == 0:
            assert len(store.json("status")["repositories"]) == 2
        assert store.refs("imported") == refs
        store.maka("create", "imported", ok=False)
    assert step > 20
    assert store.expect_sound("imported") == refs


def test_a_copy_of_the_directory_cannot_displace_the_original(box):
    store = Store(box)
    work = store.with_clone()
    shutil.copytree(store.path, box.path / "copy")
    store.push_commit(work)
    expect_refusal(box.run("git", "maka", "recover", "copy", ok=False), "catalog-moved", store.path, "in use")
    store.maka("recover")
    commit = store.push_commit(work)

    store.lose_catalog()
    expect_refusal(box.run("git", "maka", "recover", "copy", ok=False), "catalog-moved", "embedded")
    box.run("git", "maka", "recover", "copy", "--catalog", "embedded")
    assert commit in box.out(box.path, "ls-remote", "maka::copy/app")


def test_another_url_of_the_same_catalog_displaces_nothing(box):
    store = Store(box, "abc", "--catalog", f"{use_fake_ssh(box)}{box.path}/catalog")
    work = store.with_clone()
    box.run("git", "maka", "init", "other", "--catalog", f"ssh://alias{box.path}/catalog")
    box.run("git", "maka", "recover", "other")
    store.push_commit(work)


def test_a_replica_that_was_put_under_another_name_is_left_alone(box):
    store = Store(box)
    store.with_clone()
    store.replica("a").rename(store.replica("a", "broken"))
    store.maka("repair")
    store.lose_catalog()
    assert "is a copy" in store.recover().stderr
    assert [repository["name"] for repository in store.json("status")["repositories"]] == ["app"]
    assert store.replica("a", "broken").exists()
