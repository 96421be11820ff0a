"""Options of `git clone` that git does not pass on to a helper."""

import pytest
from sandbox import GITS, Sandbox


@pytest.mark.skipif(GITS["newest"] is None, reason="MAKA_NEWEST_GIT does not name a git")
def test_a_clone_into_reftable_is_known_for_a_clone(tmp_path):
    box = Sandbox(tmp_path, GITS["newest"])
    work = box.init("work", "--initial-branch=trunk")
    for name, url in {"stock": f"file://{work}", "ours": "maka::work"}.items():
        box.run("git", "clone", "--ref-format=reftable", url, f"empty-{name}")
        assert box.out(box.path / f"empty-{name}", "symbolic-ref", "HEAD") == "refs/heads/trunk"
    box.commit(work)
    for name, url in {"stock": f"file://{work}", "ours": "maka::work"}.items():
        box.run("git", "clone", "--ref-format=reftable", "--depth=1", url, f"shallow-{name}")
    tip = box.commit(work)
    for clone in ("empty-stock", "empty-ours", "shallow-stock", "shallow-ours"):
        box.git(box.path / clone, "pull")
        assert box.out(box.path / clone, "rev-parse", "HEAD") == tip
