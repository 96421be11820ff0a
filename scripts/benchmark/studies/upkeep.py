"""Running a store: thousands of repositories, thousands of pushes that nobody tends, and one repair."""

import json
import shutil
import statistics
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .. import repository
from ..history import Shape
from ..lab import Lab
from ..measure import Row, Step, time_step
from ..process import Argument, BenchError, run
from ..results import Figure, Result


class Store:
    """It starts with one repository, `app`, and a copy of it to push from."""

    def __init__(self, lab: Lab, nodes: str) -> None:
        self.lab, self.path, self.local = lab, lab.new_path("store"), lab.new_duplicate()
        self.serial = 0
        self.run("init", *(f"--node={name}={self.node(name)}" for name in nodes))
        self.create("app")

    def node(self, name: str) -> Path:
        return self.path.with_name(name)

    def command(self, verb: str, *arguments: Argument) -> list[str]:
        return [str(word) for word in (self.lab.bin / "git-maka", *verb.split(), self.path, *arguments)]

    def run(self, verb: str, *arguments: Argument) -> bytes:
        return run(self.command(verb, *arguments), self.lab.git.env)

    def create(self, name: str) -> None:
        self.run("create", name, f"--from={self.lab.source}")

    def time(self, verb: str, *arguments: Argument, runs: int = 1) -> float:
        step = Step([self.command(verb, *arguments)])
        return statistics.median(time_step(self.lab, step)[0] for _ in range(runs))

    def replicas_on(self, node: str) -> int:
        """It fails unless every replica is current."""
        nodes = json.loads(self.run("status", "--json"))["nodes"]
        return sum(found["replicas"] for found in nodes if found["name"] == node)

    def new_commits(self, count: int) -> list[str]:
        lab, serials = self.lab, range(self.serial, self.serial + count)
        self.serial += count
        tip = lab.editor.extend(self.local, lab.branch, serials, loose=False)
        return lab.git(self.local, "rev-list", "--reverse", f"-{count}", tip).split()

    def push(self, commit: str) -> float:
        refspec = f"{commit}:{self.lab.branch}"
        command = self.lab.git.command(self.local, "push", f"maka::{self.path}/app", refspec)
        return time_step(self.lab, Step([command]))[0]

    def expect_tip(self, commit: str) -> None:
        for replica in json.loads(self.run("status", "app", "--json"))["repositories"][0]["replicas"]:
            repository.expect_ref(self.lab.git, Path(replica["path"]), self.lab.branch, commit)


def _compare_pushes(first: Store, second: Store, count: int = 40) -> tuple[float, float]:
    """The medians of pushes taken in turn."""
    pairs = list(zip(first.new_commits(count), second.new_commits(count), strict=True))
    times = [(first.push(one), second.push(other)) for one, other in pairs]
    first.expect_tip(pairs[-1][0])
    second.expect_tip(pairs[-1][1])
    return statistics.median(ms for ms, _ in times), statistics.median(ms for _, ms in times)


def _drain_under_load(store: Store) -> Iterator[Result]:
    """Drains a node of `app`. A push that fails or is lost fails the row."""
    node = json.loads(store.run("status", "app", "--json"))["repositories"][0]["replicas"][0]["node"]
    count, stop = store.replicas_on(node), threading.Event()

    def push_until_stopped() -> int:
        pushes = 0
        while not stop.is_set():
            for commit in store.new_commits(20):
                store.lab.git(store.local, "push", f"maka::{store.path}/app", f"{commit}:{store.lab.branch}")
                pushes += 1
        return pushes

    with ThreadPoolExecutor(1) as pool:
        load = pool.submit(push_until_stopped)
        try:
            ms = store.time("node drain", node)
        finally:
            stop.set()
    title = f"`node drain` of {count:,} replicas beside {load.result():,} pushes, none failed or lost"
    store.expect_tip(store.lab.git(store.local, "rev-parse", store.lab.branch))
    yield Figure(title, ms / 1000, "s")


def _filled(lab: Lab, count: int) -> Store:
    store = Store(lab.generated(Shape(commits=2, files=2, mean_lines=40)), "abcdef")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(store.create, (f"team-{number % 50}/repo-{number}" for number in range(1, count))))
    return store


def many_repositories(lab: Lab) -> Iterator[Result]:
    count = lab.scaled(10_000)
    store = _filled(lab, count)
    yield Figure(f"`status` of {count:,} repositories on 6 nodes", store.time("status", runs=5), "ms", 5000)
    yield Figure("`list`", store.time("list", runs=5), "ms")
    page = lab.new_path("page.html")
    yield Figure("`dashboard --output`", store.time("dashboard", "--output", page, runs=5), "ms")
    yield Figure("size of the page", page.stat().st_size / 1024, "KiB")
    yield Figure("`watch --once`", store.time("watch", "--once", runs=3), "ms")
    yield Figure("`rebalance` with nothing to move", store.time("rebalance", runs=3), "ms")
    alone, among_many = _compare_pushes(Store(store.lab, "abcdef"), store)
    yield Figure("push of one commit, in a store of one repository", alone, "ms")
    yield Figure(f"the same among {count:,}", among_many, "ms", 1.2 * alone)


def moves(lab: Lab) -> Iterator[Result]:
    store = _filled(lab, lab.scaled(400))
    shutil.rmtree(store.node("a"))
    store.run("node replace", "a", store.node("a"))
    ms = store.time("watch", "--once")
    yield Figure(
        f"`watch --once` fills a replaced disk with {store.replicas_on('a'):,} replicas", ms / 1000, "s"
    )
    store.run("node add", f"g={store.node('g')}")
    ms = store.time("rebalance")
    yield Figure(f"`rebalance` moves {store.replicas_on('g'):,} replicas to a new node", ms / 1000, "s")
    yield from _drain_under_load(store)


def untended(lab: Lab) -> Iterator[Result]:
    lab = lab.generated(Shape(commits=200, files=200, mean_lines=40))
    count, worn = lab.scaled(5000), Store(lab, "abc")
    times = [worn.push(commit) for commit in worn.new_commits(count)]
    fresh_ms, worn_ms = _compare_pushes(Store(lab, "abc"), worn)
    yield Figure("push of one commit to a new store", fresh_ms, "ms")
    yield Figure(f"the same after {count:,} pushes that nobody tended", worn_ms, "ms", 1.2 * fresh_ms)
    yield Figure("the slowest of those pushes, packing included", max(times), "ms")
    counts = repository.object_counts(lab.git, worn.node("a") / "app.git")
    yield Figure("loose objects in a replica afterwards", counts["count"], "")
    yield Figure("packs in it", counts["packs"], "")
    lab.fsck(worn.node("a") / "app.git")


def one_push_behind(lab: Lab) -> Iterator[Result]:
    store, pushes, repairs = Store(lab, "abc"), [], []
    node, away = store.node("a"), store.node("away")
    for _ in range(lab.runs or 15):
        seen, missed = store.new_commits(2)
        pushes.append(store.push(seen))
        node.rename(away)
        store.push(missed)
        away.rename(node)
        if lab.git(node / "app.git", "rev-parse", lab.branch) != seen:
            raise BenchError("the replica is not one push behind")
        repairs.append(store.time("repair", "app"))
        store.expect_tip(missed)
    push_ms = statistics.median(pushes)
    yield Figure("push of one commit to a store", push_ms, "ms")
    yield Figure("`repair` of a replica that missed it", statistics.median(repairs), "ms", 2 * push_ms)
    shutil.rmtree(node / "app.git")
    yield Figure("`repair` of a replica that is gone", store.time("repair", "app"), "ms")


ROWS = [
    Row("store-moves", "refilling, rebalancing and draining nodes, with 400 repositories", moves),
    Row("store-scale", "status, the dashboard and a push with 10,000 repositories", many_repositories),
    Row("store-wear", "a push after 5,000 others to a store that nobody tends", untended),
    Row("store-repair", "repairing a replica that is one push behind", one_push_behind),
]
