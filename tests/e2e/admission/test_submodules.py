"""Submodules through Maka, and the rule for URLs that the user did not type."""

import pytest


def publish(box, url):
    """Makes `app.git`, whose submodule `lib` has the given URL and lives in `lib.git`."""
    box.run("git", "maka", "setup")
    lib, app = box.init("lib"), box.init("app")
    box.git(app, "update-index", "--add", "--cacheinfo", f"160000,{box.commit(lib)},lib")
    box.commit(app, ".gitmodules", f'[submodule "lib"]\n\tpath = lib\n\turl = {url}\n'.encode())
    for work in [lib, app]:
        box.run("git", "clone", "--bare", work, box.path / "served" / f"{work.name}.git")
    return box.path / "served"


def clone(box, url, name, *options, **more):
    return box.run("git", *options, "clone", "--recurse-submodules", url, name, **more)


@pytest.mark.parametrize(
    "form", ["maka::{served}/app.git", "maka://{served}/app.git", "maka://team/app", "maka::served/app.git"]
)
def test_clone_push_and_update_with_a_relative_url(each_git, form):
    box = each_git
    served = publish(box, "../lib.git")
    box.run("git", "config", "--global", *(["maka.team.path"] if "team" in form else ["maka.root"]), served)
    first, second = box.path / "first", box.path / "second"
    for work in [first, second]:
        clone(box, form.format(served=served), work)
    assert box.out(first / "lib", "config", "remote.origin.url").startswith("maka:")

    box.git(first / "lib", "switch", "main")
    commit = box.commit(first / "lib")
    box.git(first, "commit", "--all", "--message", "move lib")
    box.git(first, "push", "--recurse-submodules=check", ok=False)
    box.git(first, "push", "--recurse-submodules=on-demand")
    assert box.refs(served / "lib.git") == {"refs/heads/main": commit}

    box.git(second, "pull")
    box.git(second, "submodule", "update")
    assert box.out(second / "lib", "rev-parse", "HEAD") == commit


def test_a_url_from_gitmodules_needs_a_root_an_alias_or_consent(each_git):
    box = each_git
    served = publish(box, f"maka::{box.path}/served/lib.git")
    url = f"maka::{served}/app.git"
    for name, env in [("no-root", {}), ("other-root", {"MAKA_ROOTS": served / "app.git"})]:
        assert "maka: path-outside-roots: " in clone(box, url, name, env=env, ok=False).stderr
        assert not (box.path / name / "lib/file").exists()
    clone(box, url, "rooted", env={"MAKA_ROOTS": served})
    clone(box, url, "consented", "-c", "protocol.file.allow=always")
    assert (box.path / "rooted/lib/file").exists()
    assert (box.path / "consented/lib/file").exists()


def test_a_submodule_cannot_climb_out_of_an_alias(box):
    served = publish(box, "maka://team/../lib")
    box.run("git", "config", "--global", "maka.team.path", served)
    assert "maka: path-outside-roots: " in clone(box, "maka://team/app", "work", ok=False).stderr


def test_without_setup_git_itself_refuses(box):
    served = publish(box, "../lib.git")
    box.run("git", "maka", "setup", "--undo")
    result = clone(box, f"maka::{served}/app.git", "work", env={"MAKA_ROOTS": served}, ok=False)
    assert "transport 'maka' not allowed" in result.stderr
