"""SHA-256 and reftable repositories, on either side."""

import pytest
from parity import AHEAD, BEHIND, Scenario, Stage, check, each, git_version

REFTABLE = (2, 46)
SHA256 = "export GIT_DEFAULT_HASH=sha256\n"
FETCHES = "git ls-remote --symref origin\ngit fetch --prune\ngit clone $REMOTE ../copy"
PUSHES = "push origin main +topic :old --tags\n! push origin light:refs/heads/main"
MIGRATE = "refs migrate --ref-format=reftable"
LINKED = "git worktree add -q --detach ../linked"

REFTABLE_FETCHES = {
    "remote": Scenario(FETCHES, setup=f"remote {MIGRATE}", cause="not stored as files", needs=REFTABLE),
    "remote-beside-linked-worktrees": Scenario(
        "git fetch --prune",
        setup=f"remote {MIGRATE} && {LINKED}",
        cause="not stored as files",
        needs=REFTABLE,
    ),
    "local": Scenario("git fetch --prune", setup=f"git {MIGRATE}", needs=REFTABLE),
    "new-clone": Scenario("git clone --ref-format=reftable $REMOTE ../copy", needs=REFTABLE),
}
REFTABLE_PUSHES = {
    "remote": Scenario(PUSHES, setup=f"remote {MIGRATE}", cause="not stored as files", needs=REFTABLE),
    "local": Scenario(PUSHES, setup=f"git {MIGRATE}", needs=REFTABLE),
}


@each(REFTABLE_FETCHES)
def test_reftable_fetch(each_git, scenario):
    check(each_git, BEHIND, scenario)


@each(REFTABLE_PUSHES)
def test_reftable_push(each_git, scenario):
    check(each_git, AHEAD, scenario)


@pytest.mark.parametrize("setup", ["", LINKED], ids=["alone", "linked-worktrees"])
def test_sha256_fetch(each_git, setup):
    check(each_git, SHA256 + BEHIND, Scenario(FETCHES, setup, cause="sha256"))


def test_sha256_push(each_git):
    steps = f"{PUSHES}\npush --force-with-lease origin light:refs/heads/topic"
    check(each_git, SHA256 + AHEAD, Scenario(steps, cause="sha256"))


def test_clone_takes_the_remotes_hash(each_git):
    # Older gits give the new repository the default hash until they have seen the remote's.
    cause = "sha256" if git_version(each_git) < (2, 44) else None
    check(each_git, BEHIND, Scenario("GIT_DEFAULT_HASH=sha256 git clone $REMOTE ../copy", cause=cause))


@pytest.mark.parametrize(
    "world, other", [(AHEAD, "sha256"), (SHA256 + AHEAD, "sha1")], ids=["sha1", "sha256"]
)
def test_mismatched_hashes_are_refused(each_git, world, other):
    setup = f"git init -q --object-format={other} ../other && cd ../other && commit alien"
    steps = "git fetch $TOP/other main:alien\ngit push $TOP/other main:alien"
    stage = Stage(each_git, world, setup)
    before = [each_git.refs(stage.start / name) for name in ("work", "other")]
    for scheme in ("file://", "maka::"):
        for result in stage.play(steps, scheme):
            assert result.returncode != 0
            assert "hash" in result.stderr or "algorithm" in result.stderr
        assert [each_git.refs(stage.top / name) for name in ("work", "other")] == before
