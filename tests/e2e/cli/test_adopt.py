"""`git maka adopt` switches a remote to Maka and back."""

import pytest
from outcomes import expect_refusal
from stores import Store


@pytest.fixture
def work(box):
    box.init("my remote.git", "--bare")
    return box.init("work")


def adopt(box, work, *arguments, **more):
    return box.git(work, "maka", "adopt", *arguments, **more)


def config(work):
    return (work / ".git/config").read_text()


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("{top}/my remote.git", "maka::{top}/my remote.git"),
        ("../my remote.git", "maka::{top}/my remote.git"),
        ("~/../my remote", "maka::~/../my remote"),
        ("file://{top}/my%20remote.git", "maka://{top}/my%20remote.git"),
        ("short:my remote.git", "maka::{top}/my remote.git"),
    ],
)
def test_there_and_back(box, work, url, expected):
    commit = box.commit(work, "below/file")
    box.git(work, "config", f"url.{box.path}/.insteadOf", "short:")
    box.git(work, "remote", "add", "upstream", url.format(top=box.path))
    before = config(work)
    assert expected.format(top=box.path) in adopt(box, work / "below").stdout
    assert box.out(work, "config", "remote.upstream.url") == expected.format(top=box.path)
    assert "maka: debug" in box.git(work, "push", "upstream", "main", env={"MAKA_LOG": "debug"}).stderr
    assert box.refs(box.path / "my remote.git") == {"refs/heads/main": commit}
    assert "nothing to change" in adopt(box, work).stdout
    adopt(box, work, "--undo")
    assert config(work) == before


def test_push_urls_keep_their_order_and_the_record_follows_a_rename(box, work):
    mirror = box.init("mirror.git", "--bare")
    box.git(work, "remote", "add", "origin", mirror)
    box.git(work, "remote", "add", "other", mirror)
    urls = [f"file://{mirror}", "../my remote.git"]
    for url in urls:
        box.git(work, "config", "--add", "remote.origin.pushurl", url)
    adopt(box, work)
    adopted = box.out(work, "remote", "get-url", "--push", "--all", "origin").splitlines()
    assert adopted == [f"maka://{mirror}", f"maka::{box.path}/my remote.git"]
    assert box.out(work, "remote", "get-url", "other") == str(mirror)
    box.git(work, "remote", "rename", "origin", "renamed")
    adopt(box, work, "renamed", "--undo")
    assert box.out(work, "remote", "get-url", "--push", "--all", "renamed").splitlines() == urls
    assert "maka" not in config(work).replace(str(box.path), "")


def test_undo_of_a_remote_that_began_as_maka_gives_its_path(box, work):
    box.git(work, "config", "maka.team.path", box.path)
    box.git(work, "remote", "add", "origin", "maka://team/my%20remote.git")
    adopt(box, work, "--undo")
    assert box.out(work, "remote", "get-url", "origin") == f"{box.path}/my remote.git"


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [
        ("remote.origin.pushurl", "https://me:hunter2@localhost/app", "bad-url"),
        ("remote.origin.pushurl", "localhost:app", "bad-url"),
        ("remote.origin.pushurl", "ssh://localhost/app", "bad-url"),
        ("remote.origin.pushurl", "../missing", "path-missing"),
        ("url./elsewhere/.pushInsteadOf", "../", "bad-url"),
    ],
)
def test_one_unfit_url_changes_nothing(box, work, key, value, reason):
    box.git(work, "remote", "add", "origin", "../my remote.git")
    box.git(work, "config", key, value)
    before = config(work)
    refusal = adopt(box, work, ok=False).stderr
    assert refusal.startswith(f"maka: {reason}: ")
    assert "hunter2" not in refusal
    assert config(work) == before


def test_it_needs_a_repository_and_a_remote(box, work):
    assert "no remote 'origin'" in adopt(box, work, ok=False).stderr
    outside = {"GIT_CEILING_DIRECTORIES": box.path}
    assert "not in a Git repository" in adopt(box, box.home, env=outside, ok=False).stderr


def test_undo_refuses_a_store(box, work):
    store = Store(box)
    store.create()
    box.git(work, "ls-remote", store.path / "app", ok=False)
    box.git(work, "config", "maka.team.path", store.path)
    box.git(work, "remote", "add", "origin", f"maka::{box.path}/my remote.git")
    for url in (store.url(), "maka://team/app", "maka::../store/app.git/"):
        box.git(work, "config", "remote.origin.pushurl", url)
        before = config(work)
        expect_refusal(adopt(box, work, "--undo", ok=False), "bad-url", "store")
        assert config(work) == before
