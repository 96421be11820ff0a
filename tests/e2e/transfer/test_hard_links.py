"""Two repositories share no inode, unless `maka.hardLinks` asks for that between plain ones."""

import os

import pytest
from outcomes import expect_named
from sandbox import fingerprint
from specimens import add_history, noise, packs_of
from stores import Store

LINKS = ["-c", "maka.hardLinks=true"]


@pytest.fixture
def source(box):
    source = box.init("source")
    add_history(box, source, 60)
    box.commit(source, "large", noise(2 << 20))
    return source


def linked_files(repository):
    return [path.suffix for path in repository.rglob("*") if path.is_file() and path.stat().st_nlink > 1]


def copies_of(box, url, *options):
    """By a clone, and by a fetch into an empty repository."""
    box.run("git", *options, "clone", url, "clone")
    box.git(box.init("fetched"), *options, "fetch", url, "main:copy")
    return [box.path / "clone", box.path / "fetched"]


@pytest.mark.parametrize("kind", ["plain", "store"])
def test_taking_over_a_clone_leaves_the_remote_alone(box, source, kind):
    store = Store(box)
    url = store.create("app", "--from", source) if kind == "store" else f"maka::{source}"
    shared = [store.replica(node) for node in "abc"] if kind == "store" else [source]
    before = [fingerprint(repository) for repository in shared]
    for copy in copies_of(box, url):
        assert linked_files(copy) == []
        box.run("chmod", "-R", "go-rwx", copy)
    assert [fingerprint(repository) for repository in shared] == before


def test_a_pack_arrives_without_the_attributes_of_its_source(box, source):
    (pack,) = packs_of(source)
    try:
        os.setxattr(pack, "user.label", b"private")
    except OSError:
        pytest.skip("this filesystem has no extended attributes")
    for copy in copies_of(box, f"maka::{source}"):
        assert [os.listxattr(path) for path in packs_of(copy) if path.name == pack.name] == [[]]


def test_links_come_back_on_request_but_never_for_a_push(box, source):
    for copy in copies_of(box, f"maka::{source}", *LINKS):
        assert sorted(linked_files(copy)) == [".idx", ".pack"]
        assert list(copy.rglob("*.keep")) + list(copy.rglob("tmp_*")) == []
        box.fsck(copy)
    target = box.init("target.git", "--bare")
    box.git(source, *LINKS, "push", f"maka::{target}", "main")
    assert linked_files(target) == []
    mistyped = box.run("git", "-c", "maka.hardLinks=perhaps", "clone", f"maka::{source}", "third", ok=False)
    expect_named(mistyped, "bad-config", "maka.hardlinks")


@pytest.mark.parametrize("way", ["store", "alternate"])
def test_a_replica_is_never_linked(box, source, way):
    store = Store(box)
    url = store.create("app", "--from", source)
    if way == "alternate":
        box.run("git", "clone", "--bare", "--shared", store.replica("a"), "borrower.git")
        url = f"maka::{box.path}/borrower.git"
    for copy in copies_of(box, url, *LINKS):
        assert packs_of(copy) and linked_files(copy) == []


def test_the_upgrade_step_ends_the_links_of_an_earlier_clone(each_git):
    box = each_git
    source = box.init("source.git", "--bare")
    add_history(box, source, 60)
    box.git(source, "repack", "-adq")
    box.run("git", *LINKS, "clone", f"maka::{source}", "clone")
    assert linked_files(source) != []
    box.git(box.path / "clone", "repack", "-a", "-d", "-k")
    assert linked_files(source) == []
    box.fsck(box.path / "clone")
