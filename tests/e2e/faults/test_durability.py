"""An acknowledged push survives a power cut: by experiment, and by the order of its system calls."""

import pytest
from outcomes import FAST_ROUTES, ROUTES, on_route, routes_taken
from power_cut import PowerCutDisk
from specimens import add_history
from tracing import PushTrace


@pytest.fixture
def disk(box):
    with PowerCutDisk(box.path / "disk") as mounted:
        yield mounted


def push_and_cut(box, disk, work, remote, route, *refspecs):
    result = box.git(work, "push", f"maka::{remote}", *refspecs, env=on_route(route))
    assert routes_taken(result) == [route]
    acknowledged = box.refs(remote)
    disk.cut_power()
    assert box.refs(remote) == acknowledged
    box.fsck(remote)


def test_the_power_cut_loses_what_was_not_synced(disk):
    (disk.path / "synced").write_text("kept")
    disk.sync()
    (disk.path / "unsynced").write_text("lost")
    disk.cut_power()
    assert [path.read_text() for path in disk.path.glob("*synced")] == ["kept"]


@pytest.mark.parametrize("route", ROUTES)
def test_no_acknowledged_push_is_lost(box, disk, route):
    work, remote = box.init("work.git", "--bare"), box.init("disk/remote.git", "--bare")
    disk.sync()
    commits = add_history(box, work, 60)
    push_and_cut(box, disk, work, remote, route, f"{commits[0]}:refs/heads/main")
    push_and_cut(box, disk, work, remote, route, f"{commits[1]}:refs/heads/main")
    push_and_cut(box, disk, work, remote, route, "main")
    push_and_cut(box, disk, work, remote, route, "--atomic", "main:refs/heads/a/b/c", "main:refs/new/kind")
    add_history(box, work, 40, "whole-pack")
    push_and_cut(box, disk, work, remote, route, "whole-pack")
    push_and_cut(
        box, disk, work, remote, route, "main:refs/many/a", *(f"main:refs/many/{n}" for n in range(600))
    )


@pytest.mark.parametrize("route", ["in-process", "handed-over"])
def test_no_acknowledged_delete_comes_back(box, disk, route):
    work, remote = box.init("work.git", "--bare"), box.init("disk/remote.git", "--bare")
    add_history(box, work, 2)
    box.git(work, "push", remote, "main", "main~1:refs/heads/packed", "main~1:refs/heads/both")
    box.git(remote, "pack-refs", "--all")
    box.git(work, "push", remote, "main:both", "main:loose", "main:deep/down/loose")
    disk.sync()
    for branch in ("loose", "packed", "both", "deep/down/loose"):
        push_and_cut(box, disk, work, remote, route, f":{branch}")
    assert list(box.refs(remote)) == ["refs/heads/main"]


@pytest.mark.parametrize("route", ROUTES)
def test_the_first_push_into_a_repository_that_was_just_made(box, disk, route):
    work, remote = box.init("work.git", "--bare"), box.init("disk/team/remote.git", "--bare")
    add_history(box, work, 2)
    push_and_cut(box, disk, work, remote, route, "main")
    assert box.out(remote, "config", "core.bare") == "true"


@pytest.mark.parametrize("route", FAST_ROUTES)
@pytest.mark.parametrize("count", [1, 40], ids=["loose", "pack"])
def test_fetched_objects_are_durable(box, disk, route, count):
    remote, local = box.init("remote.git", "--bare"), box.init("disk/local.git", "--bare")
    disk.sync()
    tip = add_history(box, remote, count)[-1]
    box.git(local, "fetch", "--no-write-fetch-head", f"maka::{remote}", "main", env=on_route(route))
    disk.cut_power()
    box.git(local, "branch", "main", tip)
    box.fsck(local)


@pytest.mark.parametrize("route", FAST_ROUTES)
@pytest.mark.parametrize("count", [1, 40], ids=["loose", "pack"])
def test_objects_are_durable_before_the_ref_and_the_ref_before_ok(box, route, count):
    remote, work = box.remote_and_clone()
    add_history(box, work, count, "new/topic", "main")
    trace = PushTrace(box, work, route, "new/topic")
    ref = remote / "refs/heads/new/topic"
    ((locked, (staged, _)),) = [
        call for call in trace.naming("link") if call[1][1] == ref.with_suffix(".lock")
    ]
    assert trace.synced(staged, before=locked)

    *objects, (committed, (_, last)) = [
        call for call in trace.naming("rename") if remote in call[1][1].parents
    ]
    assert last == ref
    assert len(objects) == (4 if count == 1 else 2)
    for line, (temporary, final) in objects:
        assert trace.synced(temporary, before=line)
        assert trace.synced(final.parent, after=line, before=locked)
        assert trace.synced(remote / "objects", after=line, before=locked)
    assert not [text for start, _, text in trace.calls if locked < start < committed and "sync(" in text]
    assert trace.synced(ref.parent, after=committed)
    assert trace.synced(ref.parent.parent, after=committed)


def test_a_packed_value_is_durably_gone_before_the_loose_one_goes(box):
    remote, work = box.remote_and_clone()
    box.git(remote, "branch", "topic")
    box.git(remote, "pack-refs", "--all")
    box.commit(work)
    box.git(work, "push", "origin", "main:topic")
    trace = PushTrace(box, work, "in-process", ":topic")
    ((repacked, (new, _)),) = [
        call for call in trace.naming("rename") if call[1][1] == remote / "packed-refs"
    ]
    (removed,) = [line for line, paths in trace.naming("unlink") if paths == [remote / "refs/heads/topic"]]
    assert trace.synced(new, before=repacked)
    assert trace.synced(remote, after=repacked, before=removed)
    assert trace.synced(remote / "refs/heads", after=removed)


def test_a_handed_over_push_syncs_the_refs_directory_before_ok(box):
    remote, work = box.remote_and_clone()
    box.commit(work)
    trace = PushTrace(box, work, "handed-over", "main")
    committed = min(line for line, paths in trace.naming("rename") if paths[1].match("refs/heads/main"))
    assert trace.synced(remote / "refs/heads/main.lock", before=committed)
    assert trace.synced(remote / "refs/heads", after=committed)
