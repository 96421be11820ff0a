"""An unknown `GIT_*` variable leaves the local repository to git. The usual ones change nothing."""

import shutil

import pytest
from outcomes import routes_taken
from parity import git_version
from specimens import write_script
from stores import Store, use_fake_ssh

DEBUG = {"MAKA_LOG": "debug"}
USUAL = {
    f"GIT_{name}": "1"
    for name in (
        *("ASKPASS", "SSH_VARIANT", "TERMINAL_PROMPT", "EDITOR", "PAGER", "LFS_SKIP_SMUDGE", "SSL_NO_VERIFY"),
        *("HTTP_LOW_SPEED_TIME", "COMMIT", "BRANCH", "URL", "DEPTH", "STRATEGY", "SUBMODULE_STRATEGY"),
    )
}


@pytest.fixture(params=["plain", "store", "ssh"])
def work(request, each_git):
    """A clone whose origin is a plain repository, a store, or a store on other hosts."""
    if request.param == "plain":
        return each_git.remote_and_clone()[1]
    return Store(each_git, prefix=use_fake_ssh(each_git) if request.param == "ssh" else "").with_clone()


def remote_tip(box, work):
    return box.out(work, "ls-remote", "origin", "refs/heads/main").split()[0]


@pytest.mark.parametrize("env", [USUAL, {"GIT_NOVELTY": "1"}], ids=["usual", "unknown"])
def test_only_an_unknown_variable_hands_over(each_git, work, env):
    box, url = each_git, each_git.out(work, "remote", "get-url", "origin")
    cloned = box.run("git", "clone", url, "clone", env=env | DEBUG)
    tip = box.commit(work)
    pushed = box.git(work, "push", "origin", "HEAD", env=env | DEBUG)
    fetched = box.git(box.path / "clone", "pull", env=env | DEBUG)
    assert box.out(box.path / "clone", "rev-parse", "HEAD") == tip
    for result in (cloned, fetched, *([pushed] if url.endswith(".git") else [])):
        assert ("handed-over" in routes_taken(result)) == (env != USUAL), result.stderr
        assert ("GIT_NOVELTY is set" in result.stderr) == (env != USUAL)


def test_refs_that_a_variable_has_moved_are_read_through_git(each_git, work):
    box, moved = each_git, each_git.path / "moved"
    if git_version(box) < (2, 54):
        pytest.skip("needs git 2.54")
    shutil.copytree(work / ".git/refs", moved / "refs")
    shutil.copy(work / ".git/HEAD", moved)
    box.commit(work, "stale")
    box.env["GIT_REFERENCE_BACKEND"] = f"files://{moved}"
    for source in ("main", "HEAD"):
        tip = box.commit(work)
        box.git(work, "push", "origin", source)
        assert remote_tip(box, work) == tip
    box.git(work, "switch", "--create", "guarded")
    (work / ".git/rules").write_text("[maka]\nallow = read\n")
    box.git(work, "config", "includeIf.onbranch:guarded.path", "rules")
    assert "not-granted" in box.git(work, "push", "origin", "guarded", ok=False).stderr


def test_what_git_sets_for_its_children_stays_on_the_fast_routes(each_git):
    box = each_git
    remote, work = box.remote_and_clone()
    push = "git push --force origin HEAD:refs/heads/copy"
    box.commit(work)
    results = [box.git(work, "-c", f"alias.send=!{push}", "send", env=DEBUG)]
    box.commit(work)
    results.append(box.git(work, "rebase", "--exec", push, "HEAD~", env=DEBUG))
    write_script(work / ".git/hooks/post-commit", push)
    results.append(box.git(work, "commit", "--allow-empty", "--message", "Hooked", env=DEBUG))
    outer, allowed = box.init("outer"), ["-c", "protocol.allow=always", "-c", "protocol.file.allow=always"]
    results.append(box.git(outer, *allowed, "submodule", "add", f"maka::{remote}", "inner", env=DEBUG))
    box.commit(outer / "inner")
    results.append(box.git(outer, *allowed, "submodule", "foreach", push, env=DEBUG))
    assert [routes_taken(result) for result in results] == [["in-process"]] * 5
