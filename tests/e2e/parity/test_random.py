"""Random histories move between bare repositories by random refspecs, as they do through file://."""

import pytest
from parity import Scenario, check
from random_history import History, seeds

WORLD = "git init -q --bare && git init -q --bare ../remote.git"
SEEDS = seeds("1-4")


def diverged(box, history, source, destination):
    """The destination has an early state of the source, whole, and some loose leftovers of the later one."""
    first = history.grow(source, box.path / "first", history.random.randint(3, 25))
    later = "".join(history.grow(source, box.path / name, history.random.randint(2, 20)) for name in "ab")
    return f"""{first}
    git -C {destination} fetch -q {box.path}/top/work/{source} '+refs/*:refs/*'
    git -C {destination} config transfer.unpackLimit {history.random.choice([1, 20, 100])}
    git -C {destination} config core.logAllRefUpdates always
    {later}
    git -C {source} rev-list --branches --max-count=3 >../leftovers
    git -C {source} pack-objects -q --stdout <../leftovers | git -C {destination} unpack-objects -q
    """


@pytest.mark.parametrize("seed", SEEDS)
def test_random_fetches(each_git, seed):
    history = History(seed)
    setup = diverged(each_git, history, "../remote.git", ".")
    options = ("--prune", "--no-tags", "--atomic", "--force")
    steps = [f"? git fetch {history.options(*options)} $REMOTE {history.refspecs()}" for _ in range(3)]
    steps.append(f"git clone --bare {history.options('--single-branch', '--no-tags')} $REMOTE ../copy")
    check(each_git, WORLD, Scenario("\n".join(steps), setup))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_pushes(each_git, seed):
    history = History(seed)
    setup = diverged(each_git, history, ".", "../remote.git")
    options = ("--prune", "--follow-tags", "--atomic", "--force")
    steps = [f"? push {history.options(*options)} $REMOTE {history.refspecs()}" for _ in range(3)]
    steps.append("push $REMOTE main:refs/heads/last")
    check(each_git, WORLD, Scenario("\n".join(steps), setup))
