"""Stores of three replicas. The first column is what each title names as the other side."""

import contextlib
import itertools
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from testbed.etcd import Etcd
from testbed.proxy import Proxy
from testbed.sshd import SSHD, Sshd

from .. import repository
from ..lab import Lab
from ..measure import BIG_RUNS, Row, Step, compare, simple_row, time_step
from ..pair import Pair, Side
from ..process import BenchError
from ..repository import BRANCHES_AND_TAGS
from ..results import Figure, Result, SpeedUp
from .bulk import clone, expect_copy
from .fetch import fetch_commit
from .push import PUSHERS

WITHIN = SpeedUp(0.77)  # no more than 1.3 times as long
ROUND_TRIP = 0.02


class Mirrors:
    """Where a side pushes to: a store's replicas for Maka, and `count` plain repositories for git."""

    def __init__(
        self,
        lab: Lab,
        side: Side,
        count: int = 3,
        *,
        empty: bool = False,
        hosts: Sequence[str] = ("",) * 3,
        catalog: str = "",
    ) -> None:
        self.lab = lab
        if side is not Side.MAKA:
            self.copies = [lab.new_empty() if empty else lab.new_duplicate() for _ in range(count)]
            self.urls = [f"{host or 'file://'}{copy}" for host, copy in zip(hosts, self.copies, strict=False)]
            return
        self.store = lab.new_path("store")
        nodes = [self.store.with_name(name) for name in "abc"]
        options = [f"--node={node.name}={host}{node}" for host, node in zip(hosts, nodes, strict=True)]
        lab.git(
            self.store.parent,
            "maka",
            "init",
            self.store,
            *options,
            *([f"--catalog={catalog}"] if catalog else []),
        )
        seed = (
            [f"--object-format={lab.object_format}", f"--initial-branch={lab.branch}"]
            if empty
            else [f"--from={lab.source}"]
        )
        lab.git(self.store.parent, "maka", "create", self.store, "app", *seed)
        self.copies = [node / "app.git" for node in nodes]
        self.urls = [side.url(self.store / "app")]

    def attach(self, local: Path) -> Path:
        self.lab.git(local, "config", "remote.origin.url", self.urls[0])
        for url in self.urls:
            self.lab.git(local, "config", "--add", "remote.origin.pushurl", url)
        return local

    def new_clone(self) -> Path:
        return self.attach(Pair(self.lab, Side.STOCK).clone)

    def expect(self, tips: dict[str, str]) -> None:
        for copy in self.copies:
            if repository.refs(self.lab.git, copy, *tips) != tips:
                raise BenchError(f"a pushed branch is missing from '{copy}'")
            self.lab.git(copy, "rev-list", "--objects", "--quiet", "--no-walk", *tips.values())

    def push_steps(self) -> Iterator[Step]:
        lab, local = self.lab, self.new_clone()
        for serial in itertools.count():
            tip = lab.editor.extend(local, lab.branch, range(serial, serial + 1))
            yield Step(
                [lab.git.command(local, "push", "origin", lab.branch)],
                partial(self.expect, {lab.branch: tip}),
            )


def push_commit(lab: Lab, side: Side, urls: int) -> Iterator[Step]:
    return Mirrors(lab, side, urls).push_steps()


def first_push(lab: Lab, side: Side) -> Iterator[Step]:
    def check(mirrors: Mirrors, fsck: bool) -> None:
        for copy in mirrors.copies:
            expect_copy(lab, copy, fsck=fsck and copy == mirrors.copies[0])

    for turn in itertools.count():
        mirrors = Mirrors(lab, side, empty=True)
        command = lab.git.command(mirrors.attach(lab.new_duplicate()), "push", "origin", *BRANCHES_AND_TAGS)
        yield Step([command], partial(check, mirrors, turn == 0 and side is Side.MAKA))
        for copy in mirrors.copies:
            shutil.rmtree(copy)


def clone_store(lab: Lab, side: Side) -> Iterator[Step]:
    if side is Side.STOCK:
        yield from (replace(step, observe=dict) for step in clone(lab, Side.MAKA))
    url, copy = Mirrors(lab, side).urls[0], lab.new_path("clone.git")
    for turn in itertools.count():
        yield Step(
            [lab.git.command(copy.parent, "clone", "--bare", url, copy)],
            partial(expect_copy, lab, copy, fsck=turn == 0),
        )
        shutil.rmtree(copy)


def fetch_from_store(lab: Lab, side: Side) -> Iterator[Step]:
    if side is Side.STOCK:
        yield from fetch_commit(lab, Side.MAKA)
    mirrors, reader = Mirrors(lab, side), Pair(lab, side)
    writer = mirrors.new_clone()
    mirrors.attach(reader.clone)
    for serial in itertools.count():
        tip = lab.editor.extend(writer, lab.branch, range(serial, serial + 1))
        lab.git(writer, "push", "origin", lab.branch)
        yield Step([reader.command("fetch", "origin")], partial(reader.expect_fetched, lab.branch, tip))


def push_at_once(lab: Lab, side: Side) -> Iterator[Step]:
    mirrors = Mirrors(lab, side)
    clones = {f"refs/heads/bench-job-{job}": mirrors.new_clone() for job in range(PUSHERS)}
    for ref, local in clones.items():
        lab.git(local, "update-ref", ref, "HEAD")
    serials = (range(serial, serial + 1) for serial in itertools.count())
    while True:
        tips = {ref: lab.editor.extend(local, ref, next(serials)) for ref, local in clones.items()}
        yield Step(
            [lab.git.command(local, "push", "origin", ref) for ref, local in clones.items()],
            partial(mirrors.expect, tips),
        )


def after_a_kill(lab: Lab) -> Iterator[Result]:
    """`git maka lock` holds the lease as a pusher does. Its command kills it."""
    mirrors = Mirrors(lab, Side.MAKA)
    step = next(mirrors.push_steps())
    with contextlib.suppress(BenchError):
        lab.git(mirrors.store, "maka", "lock", mirrors.store, "app", "--", "sh", "-c", "kill -9 $PPID")
    yield Figure("push right after the lease's holder is killed", time_step(lab, step)[0], "ms", 5000)


def over_ssh(lab: Lab) -> Iterator[Result]:
    etcd_program = shutil.which("etcd")
    if not SSHD or not etcd_program:
        raise BenchError("this row needs sshd and etcd")
    with contextlib.ExitStack() as stack:
        sshd = stack.enter_context(contextlib.closing(Sshd(lab.new_path("sshd"), lab.git.env)))
        etcd = stack.enter_context(
            contextlib.closing(Etcd(lab.new_path("etcd"), etcd_program, round_trip=ROUND_TRIP))
        )
        proxy = stack.enter_context(contextlib.closing(Proxy(sshd.port, ROUND_TRIP)))
        lab.git.env["GIT_SSH_COMMAND"] = sshd.client_command()
        stack.callback(lab.git.env.pop, "GIT_SSH_COMMAND")
        host = sshd.url(proxy.port)

        def push(lab: Lab, side: Side, catalog: str) -> Iterator[Step]:
            return Mirrors(lab, side, hosts=[host] * 3, catalog=catalog).push_steps()

        for name, catalog in [
            ("embedded", ""),
            ("on etcd", etcd.url()),
            ("over ssh", f"{host}{lab.new_path('catalog')}"),
        ]:
            title = f"push of one commit 20 ms away, catalog {name}, against three ssh URLs"
            yield compare(lab, title, partial(push, catalog=catalog), SpeedUp(2), runs=7)


ROWS = [
    simple_row(
        "store-push-3",
        "push of one commit, against three push URLs",
        partial(push_commit, urls=3),
        SpeedUp(4),
    ),
    simple_row(
        "store-push-1", "push of one commit, against one push URL", partial(push_commit, urls=1), SpeedUp(1.3)
    ),
    simple_row(
        "store-first-push", "first push, against three push URLs", first_push, SpeedUp(8), runs=BIG_RUNS
    ),
    simple_row("store-clone", "bare clone, against Maka on a plain repository", clone_store, WITHIN, runs=5),
    simple_row(
        "store-fetch", "fetch of one commit, against Maka on a plain repository", fetch_from_store, WITHIN
    ),
    simple_row(
        "store-push-32",
        f"{PUSHERS} pushers at once, against three push URLs",
        push_at_once,
        SpeedUp(3),
        runs=5,
    ),
    Row("store-after-kill", "a push after the lease's holder is killed", after_a_kill),
    Row("store-ssh", "a push to three hosts 20 ms away, with each catalog (needs sshd and etcd)", over_ssh),
]
