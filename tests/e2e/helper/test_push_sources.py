"""A push sends what git chose and the `pre-push` hook saw, whatever happens to the local refs meanwhile."""

import shutil

import pytest
from helper_process import HelperProcess
from outcomes import expect_refusal
from sandbox import GITS, Sandbox
from specimens import write_script
from stores import Store

# As a user might while a slow hook runs. It moves every kind of name.
MEDDLE = """
git commit -q --allow-empty -m unapproved
git tag -f v1 >/dev/null
git update-ref ORIG_HEAD HEAD
git branch -q -D doomed
git checkout -q private
git pack-refs --all
"""
EXPRESSIONS = ["HEAD~1", "feat^", "@", "@{-1}", "feat@{1}", "ORIG_HEAD", ":/commit", "v1^{}", "doomed"]


def make_work(box, *options):
    work = box.init("work", *options)
    box.commit(work)
    for branch in ("private", "feat"):
        box.git(work, "checkout", "-q", "-b", branch, "main")
        box.commit(work)
    box.commit(work)
    box.git(work, "tag", "v1")
    box.git(work, "branch", "doomed")
    box.git(work, "update-ref", "ORIG_HEAD", "main")
    return work


def push_from_copy(box, work, name, url, *arguments):
    """Returns the remote-tracking refs."""
    copy = shutil.copytree(work, box.path / name)
    box.git(copy, "remote", "add", "origin", url)
    box.git(copy, *arguments)
    assert box.out(copy, "branch", "--show-current") == "private"
    return {ref: value for ref, value in box.refs(copy).items() if ref.startswith("refs/remotes/")}


def expect_as_file(box, work, *arguments):
    remotes = [box.init(f"{name}.git", "--bare") for name in ("stock", "ours")]
    stock = push_from_copy(box, work, "stock", f"file://{remotes[0]}", *arguments)
    assert push_from_copy(box, work, "ours", f"maka::{remotes[1]}", *arguments) == stock
    assert box.refs(remotes[1]) == box.refs(remotes[0]) != {}
    return box.refs(remotes[0])


def every_kind_of_source():
    refspecs = [f"{source}:refs/heads/to-{number}" for number, source in enumerate(EXPRESSIONS)]
    return ["push", "--force-with-lease", "origin", "HEAD", "v1", "feat:refs/heads/named", *refspecs]


@pytest.mark.parametrize("route", ["in-process", "handed-over"])
def test_every_kind_of_source(each_git, route):
    work = make_work(each_git)
    write_script(work / ".git/hooks/pre-push", MEDDLE)
    each_git.env["MAKA_ROUTE"] = route
    expect_as_file(each_git, work, *every_kind_of_source())


@pytest.mark.skipif(GITS["newest"] is None, reason="MAKA_NEWEST_GIT does not name a git")
def test_from_reftable_with_a_hook_in_the_config(tmp_path):
    box = Sandbox(tmp_path, GITS["newest"])
    work = make_work(box, "--ref-format=reftable")
    box.git(work, "config", "hook.slow.event", "pre-push")
    box.git(work, "config", "hook.slow.command", write_script(box.path / "slow", MEDDLE))
    expect_as_file(box, work, *every_kind_of_source())


def test_refspecs_from_the_config_beside_a_broken_ref_and_into_a_store(box):
    work = make_work(box)
    write_script(work / ".git/hooks/pre-push", MEDDLE.replace("git pack-refs --all", ""))
    (work / ".git/refs/heads/broken").touch()
    refspecs = ["refs/tags/*:refs/tags/*", "HEAD", "+HEAD~1:refs/heads/before"]
    push = [*(word for refspec in refspecs for word in ("-c", f"remote.origin.push={refspec}")), "push"]
    expected = expect_as_file(box, work, *push, "origin")
    store = Store(box)
    store.create()
    push_from_copy(box, work, "stored", store.url(), *push, "origin")
    assert box.refs(store.replica("a")) == expected


def test_a_ref_that_moves_while_the_remote_is_listed(box):
    work = make_work(box)
    once = f"if mkdir .git/once 2>/dev/null; then {MEDDLE} fi >&2"
    slow = write_script(box.path / "slow", f'{once}\nexec git receive-pack "$@"')
    expect_as_file(box, work, "push", f"--receive-pack={slow}", "origin", "feat", "v1")


@pytest.mark.parametrize("refspec", ["HEAD:refs/heads/private", "HEAD~1:refs/heads/new"])
def test_a_source_whose_meaning_is_in_doubt_is_refused(box, refspec):
    work, remote = make_work(box), box.init("remote.git", "--bare")
    with HelperProcess(box, str(remote), work / ".git") as helper:
        helper.ask("list for-push")
        box.git(work, "checkout", "-q", "private")
        assert helper.push(refspec) == [f"error {refspec.split(':')[1]} bad-request"]
    expect_refusal(helper, "bad-request", "local refs changed")
    assert box.refs(remote) == {}
