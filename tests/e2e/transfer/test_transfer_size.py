"""A transfer moves and stores about as much as it does through file://."""

import re
import shutil

import pytest
from outcomes import FAST_ROUTES, on_route
from specimens import add_history, loose_file, noise


def size_of_objects(repository):
    return sum(path.stat().st_size for path in (repository / "objects").rglob("*") if path.is_file())


def test_versions_of_a_large_loose_file_become_deltas(box):
    work, content = box.init("work"), noise(1_100_000)
    box.git(work, "config", "--global", "receive.unpackLimit", "1")
    box.commit(work, "alone", noise(1_100_000, seed=1))
    for version in range(4):
        box.commit(work, "below/large", content + b"line\n" * version)
    box.run("git", "clone", "--bare", f"file://{work}", "stock.git")
    for route in FAST_ROUTES:
        pushed, cloned = box.init(f"pushed-{route}.git", "--bare"), box.path / f"cloned-{route}.git"
        box.git(work, "push", f"maka::{pushed}", "main", env=on_route(route))
        box.run("git", "clone", "--bare", f"maka::{work}", cloned, env=on_route(route))
        for copy in (pushed, cloned):
            box.fsck(copy)
            assert size_of_objects(copy) < 1.1 * size_of_objects(box.path / "stock.git")
            # With nothing to be a delta of, it is not worth compressing again.
            assert loose_file(copy, box.out(work, "rev-parse", "main:alone")).exists()


@pytest.mark.parametrize(
    "dates", [[10], [10, 10, 10], [-500, -501]], ids=["one", "several", "before the root"]
)
def test_a_backdated_tip_does_not_hide_its_history(box, dates):
    work, remote = box.init("work.git", "--bare"), box.init("remote.git", "--bare")
    commits = add_history(box, work, 40)
    for number, commit in enumerate(commits[12:30]):
        box.git(work, "update-ref", f"refs/tags/v{number}", commit)
    tip = commits[-1]
    for date in dates:
        backdated = {"GIT_COMMITTER_DATE": f"@{10**9 + date} +0000"}
        tip = box.out(work, "commit-tree", "-p", tip, "-m", "backdated", "main^{tree}", env=backdated)
    box.git(work, "push", "--tags", f"file://{remote}", f"{tip}:refs/heads/main")
    add_history(box, work, 1, "topic", commits[-1])

    def count_sent(name, scheme, route=None):
        copy = shutil.copytree(remote, box.path / name)
        both = f"{scheme}{copy}", f"{tip}:refs/heads/main", "topic"
        result = box.git(work, "push", "--progress", *both, env={"MAKA_ROUTE": route})
        box.fsck(copy)
        return int(re.search(r"Writing objects: 100% \((\d+)/", result.stderr)[1])

    stock = count_sent("stock.git", "file://")
    for route in FAST_ROUTES:
        assert count_sent(f"{route}.git", "maka::", route) <= stock
