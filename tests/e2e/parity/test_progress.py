"""Every route shows the progress lines that git shows, and only when asked."""

import re

import pytest
from outcomes import ROUTES
from parity import AHEAD, BEHIND, Stage, routes_in

KEEP = "-c fetch.unpackLimit=1"  # Git shows "Receiving" only for a pack that it keeps.
OPERATIONS = {
    "clone": (BEHIND, "", "git clone {} $REMOTE ../copy", "Receiving"),
    "fetch": (BEHIND, "", f"git {KEEP} fetch {{}}", "Receiving"),
    "fetch-beside-worktrees": (
        BEHIND,
        "git worktree add -q --detach ../linked",
        f"git {KEEP} fetch {{}}",
        "Receiving",
    ),
    "push": (AHEAD, "", "git push {}", "Writing"),
}


def finished_phases(stderr):
    return set(re.findall(r"^((?:remote: )?\w+) objects: .*done\. *$", stderr, re.MULTILINE))


@pytest.mark.parametrize("world, setup, command, verb", OPERATIONS.values(), ids=OPERATIONS)
def test_progress(each_git, world, setup, command, verb):
    stage = Stage(each_git, world, setup)
    (stock,) = stage.play(command.format("--progress"), "file://")
    # The fast routes compress nothing.
    expected = finished_phases(stock.stderr) - {"Compressing", "remote: Compressing"}
    assert verb in expected
    for route in ROUTES:
        (shown,) = stage.play(
            command.format("--progress"), "maka::", {"MAKA_ROUTE": route, "MAKA_LOG": "debug"}
        )
        assert shown.returncode == 0, shown.stderr
        assert {taken for taken, _ in routes_in(shown.stderr)} == {route}
        assert finished_phases(shown.stderr) >= expected, shown.stderr
        assert re.search(rf"{verb} objects: 100% \((\d+)/\1\)", shown.stderr)
        (quiet,) = stage.play(command.format("--quiet"), "maka::", {"MAKA_ROUTE": route})
        assert (quiet.returncode, quiet.stderr) == (0, "")
