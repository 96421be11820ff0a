"""A push starts the maintenance that this git's `receive-pack` would, and none that the config forbids."""

import re
import shutil

import pytest
from specimens import packs_of

DUE = "gc.autoPackLimit=1"


def maintenance_after_push(box, settings, scheme, route=None):
    """The command that was started, and what it left of two packs and a push."""
    work, remote, trace = box.path / "work", box.path / "remote.git", box.path / "trace"
    if not work.exists():
        box.init("work")
        box.run("git", "config", "--global", "--remove-section", "maintenance")
        for _ in range(3):
            box.git(work, "tag", f"v{box.commits}", box.commit(work, f"file{box.commits}"))
    shutil.rmtree(remote, ignore_errors=True)
    box.init("remote.git", "--bare")
    for tag in ("v0", "v1"):
        box.git(remote, "-c", "fetch.unpackLimit=1", "fetch", "--no-auto-gc", work, f"{tag}:refs/heads/main")
    for setting in ["gc.autoDetach=false", *settings.split()]:
        box.git(remote, "config", *setting.split("="))
    trace.write_text("")
    box.git(work, "push", f"{scheme}{remote}", "main", env={"GIT_TRACE": trace, "MAKA_ROUTE": route})
    started = re.findall(r"built-in: git ((?:gc|maintenance) .*)", trace.read_text())[:1]
    return started, len(packs_of(remote)), any((remote / "objects/info").glob("commit-graph*"))


@pytest.mark.parametrize(
    "settings",
    [
        DUE,
        f"{DUE} maintenance.strategy=gc",
        "maintenance.strategy=geometric",
        "maintenance.strategy=gc maintenance.commit-graph.enabled=true maintenance.commit-graph.auto=1",
        "maintenance.geometric-repack.auto=-1 gc.auto=0",
        "maintenance.auto=true gc.auto=0",
    ],
)
def test_maintenance_is_that_of_receive_pack(each_git, settings):
    started, *left = maintenance_after_push(each_git, settings, "maka::")
    started_by_git, *left_by_git = maintenance_after_push(each_git, settings, "file://")
    assert left == left_by_git
    assert started == started_by_git or (not started and left == [2, False])


@pytest.mark.parametrize("switch", ["maintenance.gc.enabled", "maintenance.auto", "receive.autogc"])
@pytest.mark.parametrize("route", [None, "handed-over"])
def test_gc_that_is_turned_off_does_not_run(each_git, switch, route):
    _, packs, _ = maintenance_after_push(
        each_git, f"{DUE} maintenance.strategy=gc {switch}=false", "maka::", route
    )
    assert packs == 2
