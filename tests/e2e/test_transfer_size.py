"""A transfer moves and stores about as much as it does through file://."""

from outcomes import FAST_ROUTES, on_route
from specimens import loose_file, noise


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
