"""What the first release stored opens whole, and gets its checksums."""

import json
import re
import shutil
import sqlite3

import pytest
from released_store import REPOSITORIES, describe, maka, unpack


@pytest.fixture
def said(box):
    return unpack(box)


def pushes_in(entries):
    return [entry for entry in entries if entry["node"] is None]


def expect_as_said(box, said):
    for name, found in describe(box).items():
        expected = said["repositories"][name]
        assert (found["refs"], found["policy"]) == (expected["refs"], expected["policy"])
        assert [entry for entry in pushes_in(found["log"]) if entry["kind"] != "recover"] == pushes_in(
            expected["log"]
        )


def documents_of_format_1(box):
    patterns = ("store/*.json", "?/.maka/*.json", "?/**/maka-state", "?/**/maka-journal")
    texts = [path.read_text() for pattern in patterns for path in box.home.glob(pattern)]
    database = sqlite3.connect(box.home / "store/catalog/catalog.sqlite")
    texts += [text for (text,) in database.execute("SELECT CAST(value AS TEXT) FROM entries")]
    database.close()
    return [text for text in texts if '"format":1' in text]


def test_the_store_opens_whole_and_one_pass_of_watch_upgrades_it(box, said):
    expect_as_said(box, said)
    assert len(documents_of_format_1(box)) > 30
    assert not maka(box, "watch", "store", "--once").stderr
    assert documents_of_format_1(box) == []
    expect_as_said(box, said)
    maka(box, "verify", "store", "--objects")
    assert not list(box.home.glob("?/.maka/kept/*"))

    box.git(box.path, "clone", f"maka::{box.home}/store/team/app")
    box.git(box.path / "app", "fetch", "origin", said["overwritten"])
    box.commit(box.path / "app", "another")
    box.git(box.path / "app", "push")


def test_it_takes_a_push_and_gives_back_a_removed_repository_at_once(box, said):
    box.git(box.path, "clone", f"maka::{box.home}/store/team/app")
    box.commit(box.path / "app", "another")
    box.git(box.path / "app", "push")
    listed = maka(box, "list", "store", "--removed").stdout
    assert "removed" in listed and "purged" not in listed
    maka(box, "remove", "store", "removed", "--undo")
    assert said["overwritten"] in box.out(box.home, "ls-remote", "maka::store/removed")
    entries = json.loads(maka(box, "log", "store", "removed", "--json").stdout)["entries"]
    assert entries[-len(said["removed_log"]) :] == said["removed_log"]


def test_its_catalog_can_be_recovered(box, said):
    shutil.rmtree(box.home / "store")
    maka(box, "recover", "store", *(f"--node={name}=ssh://host/~/{name}" for name in "abc"))
    expect_as_said(box, said)


@pytest.mark.parametrize("field", ["counter", "epoch"])
def test_a_flipped_token_with_no_checksum_is_found_by_the_journal(box, said, field):
    path = box.home / "c/team/app.git/maka-state"
    fields, _, token = path.read_text().rpartition('"token":')
    path.write_text(fields + '"token":' + re.sub(rf'("{field}":)\d', r"\g<1>9", token, count=1))
    expect_as_said(box, said)
    maka(box, "recover", "store")
    expect_as_said(box, said)
    maka(box, "verify", "store", "--objects")


def test_the_backup_is_restored_and_continued(box, said):
    box.git(box.path, "clone", f"maka::{box.home}/store/renamed")
    maka(box, "init", "new", f"--node=n={box.path}/n", "--replicas=1")
    maka(box, "restore", "new", "backup", *REPOSITORIES)
    for name, found in describe(box, "new").items():
        expected = said["repositories"][name]
        assert (found["refs"], found["policy"]) == (expected["refs"], expected["policy"])

    commit = box.commit(box.path / "renamed", "another")
    box.git(box.path / "renamed", "push")
    maka(box, "backup", "store", "backup")
    assert len(list(box.home.glob("backup/renamed@backup/*.bundle"))) == 2
    maka(box, "remove", "new", "renamed")
    maka(box, "restore", "new", "backup", "renamed")
    assert commit in box.out(box.home, "ls-remote", "maka::new/renamed")


@pytest.mark.parametrize("field", ["fence", "token"])
def test_a_flipped_epoch_with_no_journal_either_is_mended(box, said, field):
    path = box.home / "c/team/app.git/maka-state"
    path.write_text(re.sub(rf'("{field}":{{"counter":\d+,"epoch":)1', r"\g<1>3", path.read_text()))
    path.with_name("maka-journal").unlink()
    expect_as_said(box, said)
    maka(box, "watch", "store", "--once")
    maka(box, "status", "store")
