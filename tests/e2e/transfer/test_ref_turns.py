"""Of two pushes that move a ref from one value, one wins, even if git misses a new `packed-refs`."""

import contextlib
import os
import signal
from pathlib import Path

import pytest
from outcomes import expect_refusal, lock_files, routes_taken
from specimens import write_script

DEBUG = {"MAKA_LOG": "debug"}
WAITING = "ref-turn result=busy"
TOPIC = "refs/heads/topic"
IMPATIENT = ["-c", "maka.turnTimeout=100"]


class Race:
    """A remote whose refs are packed, and two commits that could each follow `main`."""

    def __init__(self, box, ref=TOPIC):
        self.box, self.ref = box, ref
        self.remote, self.work = box.remote_and_clone()
        self.base = box.out(self.work, "rev-parse", "main")
        self.first, self.second = (self.commit_on(self.base, name) for name in "ab")
        box.git(self.remote, "update-ref", ref, self.base)
        box.git(self.remote, "pack-refs", "--all")
        # Git then goes by size and time alone, as it does by chance when an inode is used again.
        box.git(self.remote, "config", "core.checkStat", "minimal")
        self.packed_at = (self.remote / "packed-refs").stat().st_mtime_ns

    def commit_on(self, parent, message):
        return self.box.out(self.work, "commit-tree", "-p", parent, "main^{tree}", "-m", message)

    def pack_unnoticed(self):
        self.box.git(self.remote, "pack-refs", "--all")
        os.utime(self.remote / "packed-refs", ns=(self.packed_at, self.packed_at))

    def start(self, *arguments, env=None):
        return self.box.start("git", "push", "origin", *arguments, cwd=self.work, env=DEBUG | (env or {}))

    def push(self, *arguments, options=(), env=None, **more):
        command = [*options, "push", "origin", *arguments]
        return self.box.git(self.work, *command, env=DEBUG | (env or {}), **more)

    @contextlib.contextmanager
    def held(self, *arguments, hook="pre-receive", verdict=0, env=None):
        """A push that stays in its hook. The hook removes itself, so that a rival may take a fast route."""
        go = self.box.path / "go"
        wait = f"until test -e {go}; do sleep 0.02; done"
        write_script(
            self.remote / "hooks" / hook, f'rm "$0"; cat >/dev/null; echo holding; {wait}; exit {verdict}'
        )
        with self.start(*arguments, env=env) as holder:
            try:
                assert any("holding" in line for line in holder.stderr)
                yield holder
            finally:
                go.touch()
                holder.communicate()

    def value(self):
        return self.box.refs(self.remote).get(self.ref)


def until_waiting(push):
    """False if it ends without having waited."""
    return any(WAITING in line for line in push.stderr)


def expect_one_winner(race, holder, rival, holder_env=None, rival_env=None):
    with race.held(*holder, env=holder_env) as first:
        second = race.start(*rival, env=rival_env)
        until_waiting(second)
        race.pack_unnoticed()
    said = second.communicate()[1]
    assert (first.returncode, second.returncode) == (0, 1), said
    assert "(fetch first)" in said
    assert race.value() == (holder[0].split(":")[0] or None)
    assert lock_files(race.remote) == []


@pytest.mark.parametrize("route", ["in-process", "bulk", "handed-over"])
def test_a_rival_on_any_route_is_not_overwritten(each_git, route):
    race = Race(each_git)
    holder, rival = [f"{race.first}:topic"], [f"{race.second}:topic"]
    expect_one_winner(race, holder, rival, rival_env={"MAKA_ROUTE": route})


@pytest.mark.parametrize("deleter", ["holder", "rival"])
def test_a_delete_takes_its_turn(box, deleter):
    race = Race(box)
    holder, rival = ("", race.second) if deleter == "holder" else (race.first, "")
    expect_one_winner(race, [f"{holder}:topic"], [f"{rival}:topic"])


@pytest.mark.parametrize("through", ["holder", "rival"])
def test_a_symbolic_ref_takes_its_targets_turn(box, through):
    race = Race(box)
    box.git(race.remote, "symbolic-ref", "refs/heads/alias", TOPIC)
    holder, rival = ("alias", "topic") if through == "holder" else ("topic", "alias")
    expect_one_winner(race, [f"{race.first}:{holder}"], [f"{race.second}:{rival}"])


def test_a_namespace_is_no_way_around(box):
    race = Race(box, f"refs/namespaces/team/{TOPIC}")
    holder, rival = [f"{race.first}:{TOPIC}"], [f"{race.second}:{race.ref}"]
    expect_one_winner(race, holder, rival, holder_env={"GIT_NAMESPACE": "team"})


@pytest.mark.parametrize("large", ["holder", "rival"])
def test_a_push_of_many_refs_takes_its_turn(box, large):
    race = Race(box)
    refspecs = {"holder": [f"{race.first}:topic"], "rival": [f"{race.second}:topic"]}
    refspecs[large] += [f"{race.base}:refs/heads/many-{number}" for number in range(1001)]
    expect_one_winner(race, refspecs["holder"], refspecs["rival"])
    assert len(box.refs(race.remote)) == 1003


@pytest.mark.parametrize("route", ["in-process", "handed-over"])
def test_a_turn_that_does_not_come_fails_that_ref_alone(box, route):
    race = Race(box)
    both = [f"{race.second}:topic", f"{race.second}:refs/heads/other"]
    how = {"options": IMPATIENT, "env": {"MAKA_ROUTE": route}, "ok": False}
    with race.held(f"{race.first}:topic"):
        expect_refusal(race.push("--atomic", *both, **how), "ref-locked", TOPIC)
        assert "refs/heads/other" not in box.refs(race.remote)
        result = race.push(*both, **how)
        expect_refusal(result, "ref-locked", TOPIC)
        assert routes_taken(result) == [route]
        assert (race.value(), box.refs(race.remote)["refs/heads/other"]) == (race.base, race.second)
    assert race.value() == race.first


def test_the_rival_wins_if_the_holder_is_declined(box):
    race = Race(box)
    with race.held(f"{race.first}:topic", verdict=1) as holder:
        rival = race.start(f"{race.second}:topic")
        assert until_waiting(rival)
    rival.communicate()
    assert (holder.returncode, rival.returncode, race.value()) == (1, 0, race.second)


@pytest.mark.parametrize("route", ["in-process", "handed-over"])
def test_other_refs_and_successors_do_not_wait(box, route):
    race = Race(box)
    successor, env = race.commit_on(race.first, "c"), {"MAKA_ROUTE": route}
    with race.held(f"{race.first}:topic", hook="post-receive"):
        assert WAITING not in race.push(f"{race.second}:main", env=env).stderr
        assert WAITING not in race.push(f"{successor}:topic", env=env).stderr
    assert race.value() == successor


def test_pushes_for_review_do_not_wait_for_each_other(box):
    race = Race(box)
    box.git(race.remote, "config", "receive.procReceiveRefs", "refs/for")
    with race.held(f"{race.first}:refs/for/main"):
        said = race.push(f"{race.second}:refs/for/main", options=IMPATIENT, ok=False).stderr
    assert "proc-receive" in said and WAITING not in said


@pytest.mark.parametrize("hook", ["pre-receive", "post-receive"])
def test_a_push_from_the_rivals_own_hook_ends(each_git, hook):
    box, race = each_git, Race(each_git)
    inner = race.second if hook == "pre-receive" else race.commit_on(race.first, "c")
    push = f"env -i PATH=$PATH HOME=$HOME git -C {race.work} push origin {inner}:topic"
    write_script(race.remote / "hooks" / hook, f'rm "$0"; {push}; true')
    box.run("git", "config", "--global", "maka.turnTimeout", "600000")
    said = race.push(f"{race.first}:topic").stderr
    assert ("runs in a hook" in said) == (hook == "pre-receive")
    assert race.value() == (race.first if hook == "pre-receive" else inner)


def test_the_turn_lasts_as_long_as_receive_pack_and_no_longer(box):
    race = Race(box)
    with race.held(f"{race.first}:topic", verdict=1) as holder:
        helper = holder.pid
        while "git-remote-maka" not in Path(f"/proc/{helper}/comm").read_text():
            (helper,) = map(int, Path(f"/proc/{helper}/task/{helper}/children").read_text().split())
        os.kill(helper, signal.SIGKILL)
        holder.wait()
        expect_refusal(race.push(f"{race.second}:topic", options=IMPATIENT, ok=False), "ref-locked")
    race.push(f"{race.second}:topic")


def test_what_a_hook_leaves_running_holds_no_turn(box):
    race = Race(box)
    daemon = f"(until test -e {box.path}/end; do sleep 0.05; done) </dev/null >/dev/null 2>&1 &"
    write_script(race.remote / "hooks/pre-receive", f'rm "$0"; {daemon}\nexit 1')
    try:
        race.push(f"{race.first}:topic", ok=False)
        assert WAITING not in race.push(f"{race.second}:topic", options=IMPATIENT).stderr
    finally:
        (box.path / "end").touch()
