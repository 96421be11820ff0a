"""A push that fails as a whole still gives each of its refs a `--porcelain` line."""

import pytest
from outcomes import ROUTES, on_route
from specimens import loose_file, swap_content
from stores import Store
from tracing import run_traced

PUSH = ["push", "--porcelain", "origin", "main", "main:topic"]


def expect_each_to_fail(result):
    lines = [line.split("\t")[:2] for line in result.stdout.splitlines() if "\t" in line]
    assert lines == [["!", f"refs/heads/main:refs/heads/{name}"] for name in ("main", "topic")], result


@pytest.mark.parametrize("route", [*ROUTES, "store"])
@pytest.mark.parametrize("damage", [swap_content, lambda path: path.unlink()], ids=["damaged", "missing"])
def test_an_object_that_cannot_be_sent(each_git, route, damage):
    work = Store(each_git).with_clone() if route == "store" else each_git.remote_and_clone()[1]
    before = each_git.out(work, "ls-remote")
    each_git.commit(work)
    damage(loose_file(work, each_git.out(work, "rev-parse", "HEAD^{tree}")))
    expect_each_to_fail(
        each_git.git(work, *PUSH, env=None if route == "store" else on_route(route), ok=False)
    )
    assert each_git.out(work, "ls-remote") == before


@pytest.mark.parametrize(("error", "fault"), [("EIO", "io-error"), ("ENOSPC", "disk-full")])
@pytest.mark.parametrize("directory", ["objects", "refs/heads"])
def test_a_sync_that_fails(box, directory, error, fault):
    remote, work = box.remote_and_clone()
    box.commit(work)
    options = ["-P", remote / directory, "-e", f"inject=/sync:error={error}"]
    result, _ = run_traced(box, options, "git", *PUSH, cwd=work, ok=False)
    expect_each_to_fail(result)
    assert result.stdout.count(f"({fault})") == 2


def test_what_a_store_does_not_take(box):
    work = Store(box).with_clone()
    box.commit(work)
    expect_each_to_fail(box.git(work, *PUSH, "--push-option=x", ok=False))
