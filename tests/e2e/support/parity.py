"""Runs a scenario through file:// and then through maka::, once for each route, and compares the results.

A scenario is shell, one command a line, run in the clone `work` beside `remote.git`. A line must succeed
with file://, or fail if it starts with `!`, or may do either if it starts with `?`. `$REMOTE` is the URL of
`remote.git` and `$TOP` that of the directory above it. FUNCTIONS has a few shorthands.
"""

import hashlib
import re
import shutil
from dataclasses import dataclass, replace

import pytest
from outcomes import ROUTES
from parity_state import difference, neutral, read_state

DATE = "1700000000 +0000"
CONFIG = "[maintenance]\nauto = false\n[gc]\nautoDetach = false\n[advice]\ndetachedHead = false\n"
FUNCTIONS = r"""
remote() { git -C ../remote.git "$@"; }
push() { git push --porcelain "$@"; }
# commit <name> [<day>]
commit() {
    mkdir -p "dir" && echo "$1" >"dir/$1" && git add dir &&
    GIT_COMMITTER_DATE="$((1600000000 + ${2:-100} * 86400)) +0000" git commit -qm "$1"
}
# make_remote_shallow <clone option>...
make_remote_shallow() {
    git clone -q --bare "$@" $REMOTE ../cut && rm -rf ../remote.git && mv ../cut ../remote.git
}
# hook <name> <body> [<directory>]
hook() {
    set -- "$1" "$2" "${3:-../remote.git/hooks}"
    mkdir -p "$3" && printf '#!/bin/sh\n%s\n' "$2" >"$3/$1" && chmod +x "$3/$1"
}
"""

HISTORY = """
git init -q --bare ../remote.git && git init -q && git remote add origin $REMOTE
commit one 1 && git tag light && commit two 2 && git tag -am v1 v1 && git branch old && git branch topic
git checkout -q topic && commit side 3 && git checkout -q main && commit three 4
git push -qu origin main topic old --tags && remote repack -adq && remote pack-refs --all && git repack -adq
"""
NEW_WORK = """
commit four 5 && git tag -am v2 v2 && git tag -am nested nested v2 && git merge -q --no-edit topic
commit five 101 && git tag light2 && git branch feature/new HEAD~
git tag -am blob blob HEAD:dir/five && git tag -am tree tree HEAD: && git tag light-blob HEAD:dir/four
git checkout -qB topic old && commit rewritten 6
git checkout -q --detach && commit tagged-only 7 && git tag -am aside aside
git checkout -q --detach main && commit private 102 && git update-ref refs/pull/1/head HEAD
git checkout -q main
"""
# `work` has new commits, a rewritten `topic` and tags of every kind, which the remote lacks.
AHEAD = HISTORY + NEW_WORK
# The remote has all that, and has lost `old`; `work` was cloned before.
BEHIND = f"""{HISTORY}
git clone -q $REMOTE ../early
{NEW_WORK}
git push -q origin '+refs/heads/*:refs/heads/*' 'refs/pull/*:refs/pull/*' --tags && git push -q origin :old
cd .. && rm -rf work && mv early work
"""


@dataclass(frozen=True)
class Scenario:
    steps: str
    setup: str = ""  # Runs once, through file://.
    cause: str | None = None  # If Maka must hand it over unasked: part of the reason that it logs.
    routes: tuple = tuple(ROUTES)  # Otherwise, the routes to force. Empty if nothing is transferred.
    says: str = ""  # Must be in file://'s output, to prove that the scenario does what its name says.
    needs: tuple = ()  # The least version of git.
    env: dict | None = None

    def after(self, setup, **changes):
        return replace(self, setup=f"{self.setup}\n{setup}", **changes)


def each(scenarios):
    return pytest.mark.parametrize("scenario", scenarios.values(), ids=scenarios)


def git_version(box):
    return tuple(map(int, re.findall(r"\d+", box.out(box.path, "version"))[:2]))


def routes_in(stderr):
    return re.findall(r"maka: debug: route route=(\S+) cause=(.*)", stderr)


class Stage:
    """A copy of a world, always at one path, so that the paths in files and messages agree."""

    def __init__(self, box, world, setup="", env=None):
        self.box, self.top, self.start = box, box.path / "top", box.path / "start"
        template = box.path / "template"
        template.mkdir()
        with (box.home / ".gitconfig").open("a") as config:
            config.write(CONFIG)
        box.env |= {"GIT_AUTHOR_DATE": DATE, "GIT_COMMITTER_DATE": DATE, "GIT_TEMPLATE_DIR": template}
        box.env |= env or {}
        self.copy_world(world)
        self.prepare(setup)
        self.top.rename(self.start)

    def copy_world(self, world):
        """Each process builds a world once for each git, and keeps it beside its tests' directories."""
        key = hashlib.sha1(f"{world}{self.box.env['PATH']}".encode()).hexdigest()
        kept = self.box.path.parent / f"world-{key}"
        if kept.exists():
            self.box.run("cp", "-a", kept, self.top)
            self.point_remotes_at("file://")
        else:
            (self.top / "work").mkdir(parents=True)
            self.prepare(world)
            self.box.run("cp", "-a", self.top, kept)

    def prepare(self, script):
        if lines := lines_of(script):
            self.shell(" &&\n".join(f"{{ {line}\n}}" for line in lines), "file://", ok=True)

    def point_remotes_at(self, scheme):
        for config in [*self.top.glob("*/config"), *self.top.glob("*/.git/config")]:
            text = config.read_text()
            config.write_text(re.sub(r"file://\S*/top/", f"{scheme}{self.top}/", text))

    def reset(self, scheme):
        shutil.rmtree(self.top, ignore_errors=True)
        self.box.run("cp", "-a", self.start, self.top)
        self.point_remotes_at(scheme)

    def shell(self, command, scheme, env=None, ok=None):
        urls = {"TOP": f"{scheme}{self.top}", "REMOTE": f"{scheme}{self.top}/remote.git"}
        return self.box.run(
            "sh", "-c", FUNCTIONS + command, cwd=self.top / "work", env=urls | (env or {}), ok=ok
        )

    def play(self, steps, scheme, env=None):
        self.reset(scheme)
        return [self.shell(line.lstrip("!? "), scheme, env) for line in lines_of(steps)]


def lines_of(script):
    return [line.strip() for line in script.splitlines() if line.strip()]


def output_of(result):
    # A helper has no word for this rejection.
    text = neutral(result.stdout).replace(
        "[remote rejected] (atomic push failed)", "[rejected] (atomic push failed)"
    )
    # Nor can it say that the push as a whole has failed.
    return (text.removesuffix("Done\n") if "(unpacker error)" in text else text).splitlines()


def messages_of(result):
    """All of them after a success. After a failure, each ref's status and what the remote said."""
    lines = [
        line.rstrip() for line in neutral(result.stderr).splitlines() if not line.startswith("maka: debug:")
    ]
    return sorted(line for line in lines if result.returncode == 0 or re.match(r" . |remote: ", line))


def step_faults(line, old, new):
    if "push" in line and (old.returncode, new.returncode) == (128, 1):
        # What would kill `git push` kills only `git send-pack` behind the helper, in the same words.
        yield from difference(f"cause of death of: {line}", fatal_lines(old), fatal_lines(new))
        return
    yield from difference(f"exit status of: {line}", old.returncode, new.returncode)
    yield from difference(f"output of: {line}", output_of(old), output_of(new))
    yield from difference(f"messages of: {line}", messages_of(old), messages_of(new))


def fatal_lines(result):
    # Which end first notices that the other has gone is a race.
    return set(re.findall(r"fatal: (?!the remote end hung up).*", neutral(result.stderr)))


def route_faults(scenario, forced, log):
    taken = routes_in(log)
    if scenario.cause is not None:
        if not any(route == "handed-over" and scenario.cause in cause for route, cause in taken):
            yield f"it was not handed over because of {scenario.cause!r}: {taken}"
    elif {route for route, _ in taken} != ({forced} if forced else set()):
        yield f"the routes taken were {taken}"


def check(box, world, scenario, runs=None):
    """Fails if any route differs. `runs` is a git command that Maka must be seen to start."""
    if scenario.needs and git_version(box) < scenario.needs:
        pytest.skip(f"needs git {'.'.join(map(str, scenario.needs))}")
    stage, answers, lines = Stage(box, world, scenario.setup, scenario.env), {}, lines_of(scenario.steps)
    expected = stage.play(scenario.steps, "file://")
    for line, result in zip(lines, expected, strict=True):
        assert line[0] == "?" or (result.returncode != 0) == (line[0] == "!"), (
            f"file://: {line}\n{result.stderr}"
        )
        assert 0 <= result.returncode <= 128, f"file://: {line}\n{result.stderr}"
    assert scenario.says in "".join(result.stdout + result.stderr for result in expected)
    expected_state = read_state(box, stage.top, answers)

    report = []
    for forced in scenario.routes if scenario.cause is None and scenario.routes else [None]:
        trace = box.path / f"trace-{forced}"
        env = {"MAKA_LOG": "debug", "MAKA_ROUTE": forced, "GIT_TRACE": trace if runs else None}
        actual = stage.play(scenario.steps, "maka::", env)
        log = "".join(result.stderr for result in actual)
        faults = list(route_faults(scenario, forced, log))
        if runs and f"built-in: git {runs}" not in trace.read_text():
            faults.append(f"git {runs} did not run")
        for line, old, new in zip(lines, expected, actual, strict=True):
            faults += step_faults(line, old, new)
        faults += read_state(box, stage.top, answers).differences_from(expected_state)
        if faults:
            errors = [line for line in log.splitlines() if re.match(r"maka: (?!debug)|fatal|error", line)]
            report += [f"--- MAKA_ROUTE={forced or ''}", *faults[: 1 if report else 8], *errors[:3]]
    if report:
        pytest.fail("\n".join(report), pytrace=False)
