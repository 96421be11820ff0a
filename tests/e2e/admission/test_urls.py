"""Every form of URL finds the repository that git would find."""

import pytest
from outcomes import expect_refusal


def expect_round_trip(box, url, remote):
    box.run("git", "clone", "--quiet", url, "clone")
    clone = box.path / "clone"
    assert box.out(clone, "rev-parse", "HEAD") == box.out(remote, "rev-parse", "main")
    tip = box.commit(clone, "deep/file")
    box.git(clone / "deep", "push", "origin", "HEAD:refs/heads/topic")
    assert box.refs(remote)["refs/heads/topic"] == tip
    box.git(remote, "branch", "other", tip)
    box.git(clone / "deep", "fetch")
    assert box.refs(clone)["refs/remotes/origin/other"] == tip


@pytest.mark.parametrize(
    "url",
    [
        "maka::{top}/remote.git",
        "maka::{top}/remote",
        "maka::{top}//remote.git//",
        "maka::{top}/work/../remote.git",
        "maka::remote.git",
        "maka::./remote",
        "maka::~/../remote.git",
        "maka://{top}/remote.git",
        "maka://{top}/remote/",
        "maka://{top}/rem%6fte.git",
        "maka://team/remote.git",
        "maka://team/remote/",
        "maka://TEAM/remote",
        "maka://team/work/../remote",
    ],
)
def test_forms(each_git, url):
    box = each_git
    remote, _ = box.remote_and_clone()
    box.run("git", "config", "--global", "maka.team.path", box.path)
    expect_round_trip(box, url.format(top=box.path), remote)


@pytest.mark.parametrize("name", ["a b", "naïve", "it's", "$(x);`y`", "-dash", "50%", "a@b", "a:b", "a\nb"])
@pytest.mark.parametrize("route", ["in-process", "handed-over"])
def test_odd_names_stay_text(box, name, route):
    remote, _ = box.remote_and_clone()
    box.env["MAKA_ROUTE"] = route
    expect_round_trip(box, f"maka::{name}", remote.rename(box.path / name))


@pytest.mark.parametrize("path", ["work", "work/.git", "linked", "linked/.git", "apart", "symlink"])
def test_work_trees_gitfiles_and_symlinks(box, path):
    _, work = box.remote_and_clone()
    box.git(work, "worktree", "add", "--quiet", "../linked")
    (box.path / "apart").mkdir()
    (box.path / "apart/.git").write_text("gitdir: ../work/.git\n")
    (box.path / "symlink").symlink_to(work)
    expect_round_trip(box, f"maka::{box.path / path}", work)


def test_a_linked_worktree_has_its_own_head(box):
    _, work = box.remote_and_clone()
    box.git(work, "worktree", "add", "--quiet", "../linked")
    listing = box.out(box.path, "ls-remote", "--symref", "maka::linked", "HEAD")
    assert listing.startswith("ref: refs/heads/linked\tHEAD")


def test_a_relative_url_is_made_absolute_by_clone_alone(each_git):
    box = each_git
    remote, work = box.remote_and_clone()
    box.run("git", "clone", "maka::remote.git", "clone")
    assert box.out(box.path / "clone", "remote", "get-url", "origin") == f"maka::{remote}"
    box.git(work, "remote", "add", "near", "maka::../remote.git")
    box.git(work, "fetch", "near")
    assert box.out(work, "remote", "get-url", "near") == "maka::../remote.git"


@pytest.mark.parametrize("value", ["{top}/", " {top} ", "{top}\r", "~/.."])
def test_an_alias_as_people_type_it(box, value):
    box.remote_and_clone()
    setting = "maka.team.path=" + value.format(top=box.path)
    assert "refs/heads/main" in box.out(box.path, "-c", setting, "ls-remote", "maka://team/remote")


@pytest.mark.parametrize("rest", ["../remote.git", "%2e%2e/remote.git", "..%2fremote.git", "link"])
def test_an_alias_cannot_be_climbed_out_of(box, rest):
    remote, _ = box.remote_and_clone()
    (box.path / "remote").mkdir()
    (box.path / "remote/link").symlink_to(remote)
    setting = f"maka.team.path={box.path}/remote"
    result = box.run("git", "-c", setting, "ls-remote", f"maka://team/{rest}", ok=False)
    expect_refusal(result, "path-outside-roots")
    assert result.stdout == ""


@pytest.mark.parametrize("url", ["maka::", "maka://", "maka://unknown/app", "maka::file:///app"])
def test_malformed_urls(box, url):
    expect_refusal(box.run("git", "ls-remote", url, ok=False), "bad-url")


def test_an_alias_must_be_absolute(box):
    result = box.run("git", "-c", "maka.team.path=here", "ls-remote", "maka://team/app", ok=False)
    expect_refusal(result, "bad-config", "maka.team.path")
