"""Roots confine the remote, and every part of it, to chosen directories."""

import pytest
from outcomes import expect_refusal


@pytest.fixture
def yard(box):
    """`in/app.git`, and `inner/app.git`, whose path merely starts alike."""
    box.init("in/app.git", "--bare")
    box.init("inner/app.git", "--bare")
    return box


def expect_admitted(box, path, *options, **more):
    assert box.run("git", *options, "ls-remote", f"maka::{path}", **more).stderr == ""


def expect_outside(box, path, *options, **more):
    expect_refusal(
        box.run("git", *options, "ls-remote", f"maka::{path}", ok=False, **more), "path-outside-roots"
    )


@pytest.mark.parametrize("source", ["variable", "system", "global", "local", "-c"])
@pytest.mark.parametrize("root", ["{top}/in", "{top}/in/", " {top}//in \r", "~/../in", "{top}/link"])
def test_roots_from_each_source_as_people_type_them(yard, source, root):
    (yard.path / "link").symlink_to("in")
    root = root.format(top=yard.path)
    options = ["-C", yard.init("work")]
    yard.env |= {"GIT_CONFIG_NOSYSTEM": None, "GIT_CONFIG_SYSTEM": yard.path / "system"}
    if source == "variable":
        yard.env["MAKA_ROOTS"] = root
    elif source == "-c":
        options += ["-c", f"Maka.Root={root}"]
    else:
        yard.run("git", *options, "config", f"--{source}", "maka.root", root)
    expect_admitted(yard, "../in/app.git", *options)
    expect_outside(yard, "../inner/app.git", *options)
    expect_outside(yard, "../in/../inner/app.git", *options)


def test_roots_add_up_within_a_source_and_narrow_across_sources(yard):
    for name in ("in", "inner"):
        yard.run("git", "config", "--global", "--add", "maka.root", yard.path / name)
    both = {"MAKA_ROOTS": f"{yard.path}/absent:{yard.path}/in::{yard.path}/inner:"}
    expect_admitted(yard, "in/app.git", env=both)
    expect_admitted(yard, "inner/app.git", env=both)
    expect_outside(yard, "inner/app.git", env={"MAKA_ROOTS": yard.path / "in"})
    yard.init("elsewhere.git", "--bare")
    expect_outside(yard, "elsewhere.git", "-c", "maka.root=/", env={"MAKA_ROOTS": "/"})


def test_an_empty_source_holds_nothing(yard):
    expect_outside(yard, "in/app.git", env={"MAKA_ROOTS": ""})
    expect_outside(yard, "in/app.git", "-c", "maka.root=")


def test_a_relative_root_is_an_error(yard):
    result = yard.run("git", "ls-remote", "maka::in/app.git", env={"MAKA_ROOTS": "in"}, ok=False)
    expect_refusal(result, "bad-config", "MAKA_ROOTS")


@pytest.mark.parametrize(
    "part", ["symlink", "gitfile", "commondir", "alternate", "second alternate", "objects", "refs"]
)
def test_every_part_of_a_repository_stays_inside(yard, part):
    inside, outside = yard.path / "in/app.git", yard.path / "inner/app.git"
    match part:
        case "symlink":
            inside = yard.path / "in/link"
            inside.symlink_to(outside)
        case "gitfile":
            inside = yard.path / "in"
            (inside / ".git").write_text(f"gitdir: {outside}\n")
        case "commondir":
            (inside / "commondir").write_text(f"{outside}\n")
        case "alternate":
            (inside / "objects/info/alternates").write_text("../../../inner/app.git/objects\n")
        case "second alternate":
            middle = yard.init("in/middle.git", "--bare")
            (inside / "objects/info/alternates").write_text(f"{middle}/objects\n")
            (middle / "objects/info/alternates").write_text(f'# A comment\n"{outside}/objects"\n')
        case _:
            (inside / part).rename(inside / "old")
            (inside / part).symlink_to(outside / part)
    expect_admitted(yard, inside)
    expect_outside(yard, inside, env={"MAKA_ROOTS": yard.path / "in"})


def test_roots_do_not_judge_the_local_repository(box):
    remote, work = box.remote_and_clone()
    box.env["MAKA_ROOTS"] = remote
    tip = box.commit(work)
    box.git(work, "push")
    box.run("git", "clone", f"maka::{remote}", "clone")
    assert box.out(box.path / "clone", "rev-parse", "HEAD") == tip


@pytest.mark.parametrize("permission", ["root", "alias", "protocol.file.allow"])
def test_a_submodules_url_needs_permission(each_git, permission):
    box = each_git
    remote, _ = box.remote_and_clone()
    box.run("git", "config", "--global", "protocol.maka.allow", "always")
    outer = box.init("outer")
    box.git(outer, "-c", f"maka.root={remote}", "submodule", "add", f"maka::{remote}", "part")
    box.git(outer, "commit", "--message", "Add a part")
    clone = ["clone", "--recurse-submodules", "maka::outer"]
    expect_refusal(box.run("git", *clone, "refused", ok=False), "path-outside-roots", "did not type")
    settings = {
        "root": [f"maka.root={box.path}"],
        "alias": [f"maka.team.path={box.path}", f"url.maka://team/.insteadOf=maka::{box.path}/"],
        "protocol.file.allow": ["protocol.file.allow=always"],
    }[permission]
    box.run("git", *(word for setting in settings for word in ("-c", setting)), *clone, "admitted")
    assert (box.path / "admitted/part/file").exists()
