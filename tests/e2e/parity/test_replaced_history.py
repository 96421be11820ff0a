"""Grafts and replace refs decide what git takes for a fast-forward, but never widen a grant."""

import pytest
from outcomes import expect_refusal
from stores import Store


def graft_onto_remote(box, work, how="replace"):
    """Puts a root commit on the branch `new`, which only looks like a child of origin's main."""
    old = box.out(work, "rev-parse", "origin/main")
    box.git(work, "switch", "--orphan", "new")
    new = box.commit(work)
    if how == "grafts":
        (work / ".git/info/grafts").write_text(f"{new} {old}\n")
        return new
    box.env |= {"GIT_REPLACE_REF_BASE": "refs/other/"} if how == "other-base" else {}
    box.git(work, "replace", "--graft", new, old)
    return new


@pytest.mark.parametrize("how", ["replace", "grafts", "other-base"])
def test_a_grafted_fast_forward_is_taken_but_counts_as_forced(each_git, how):
    box = each_git
    remote, work = box.remote_and_clone()
    new = graft_onto_remote(box, work, how)
    refused = box.git(work, "push", "origin", "new:main", env={"MAKA_ALLOW": "read,write"}, ok=False)
    expect_refusal(refused, "not-granted", "force")
    box.git(remote, "config", "receive.denyNonFastForwards", "true")
    for url in (f"file://{remote}", "origin"):
        said = box.git(work, "push", url, "new:main", ok=False).stderr
        assert "[remote rejected] new -> main (non-fast-forward)" in said
    box.git(remote, "config", "receive.denyNonFastForwards", "false")
    assert "forced" not in box.git(work, "push", "origin", "new:main").stderr
    assert box.refs(remote)["refs/heads/main"] == new


@pytest.mark.parametrize(
    "env", [{}, {"GIT_NO_REPLACE_OBJECTS": "1"}, {"GIT_CONFIG_PARAMETERS": "'core.useReplaceRefs'='false'"}]
)
def test_the_helper_honours_replace_refs_only_where_git_does(box, env):
    remote, work = box.remote_and_clone()
    graft_onto_remote(box, work)
    request = "list for-push\npush refs/heads/new:refs/heads/main\n\n"
    env_of_git = env | {"GIT_DIR": ".git"}
    answer = box.run("git-remote-maka", "origin", remote, stdin=request, cwd=work, env=env_of_git).stdout
    assert ("error refs/heads/main non-fast forward" if env else "ok refs/heads/main") in answer


def test_a_store_judges_by_the_commits_as_they_are_stored(box):
    store = Store(box)
    work = store.with_clone()
    new = graft_onto_remote(box, work)
    store.maka("config", "app", "receive.denyNonFastForwards", "true")
    assert "(non-fast-forward)" in box.git(work, "push", "origin", "new:main", ok=False).stderr
    store.maka("config", "app", "receive.denyNonFastForwards", "false")
    box.git(work, "push", "origin", "new:main")
    assert store.expect_sound()["refs/heads/main"] == new


@pytest.mark.parametrize("packed", [False, True])
def test_the_remotes_replace_refs_count_for_its_own_rule(each_git, packed):
    box = each_git
    remote, work = box.remote_and_clone()
    tip = box.commit(work)
    box.git(work, "push", "origin", "main:topic")
    box.git(remote, "replace", "--graft", tip)
    box.git(remote, "config", "receive.denyNonFastForwards", "true")
    if packed:
        box.git(remote, "pack-refs", "--all")
    for url in (f"file://{remote}", "origin"):
        assert "(non-fast-forward)" in box.git(work, "push", url, "main", ok=False).stderr
    box.git(remote, "config", "core.useReplaceRefs", "false")
    box.git(work, "push", "origin", "main")
    assert box.refs(remote)["refs/heads/main"] == tip
