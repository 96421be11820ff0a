"""What the tests of a store's long commands share: kills, a push load, and dry runs."""

import contextlib
import hashlib
import itertools
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from specimens import add_history
from tracing import run_traced

INTERRUPT = [sys.executable, "-S", Path(__file__).with_name("interrupt.py")]


def kill_again_and_again(
    store, subcommand, *arguments, after_each=lambda: None, step=4, inside=("/^rename", 1)
):
    """Runs the command with `kill -9` at ever later points, until a run gets through.

    strace counts calls for each thread. A kill at the start of the main thread's n-th task falls between
    nodes, or between the protocol's steps. Each is followed by one `inside` a node's next write.
    Returns None, or the result of a run that failed by itself.
    """
    points = ((("/^clone", count), inside) for count in itertools.count(step, step))
    command = ["git-maka", *store.command(subcommand, *arguments)[2:]]
    for kills, (calls, count) in enumerate(itertools.chain.from_iterable(points)):
        options = ["-b", "execve", "-e", f"trace={calls}", "-e", f"inject={calls}:signal=KILL:when={count}"]
        result, _ = run_traced(store.box, options, *command, ok=None)
        if result.returncode == 0:
            assert kills >= 2
            return
        after_each()
        if result.returncode != -signal.SIGKILL:
            return result
    raise AssertionError


@contextlib.contextmanager
def push_load(store, *repositories):
    """Pushes and fetches without a pause while the body runs. None may fail, and none may be lost."""
    box, stop = store.box, threading.Event()
    source = box.init(f"load-{box.commits}.git", "--bare")
    commits = add_history(box, source, 300, "load")

    def push(repository, started):
        try:
            for commit in commits:
                is_last = stop.is_set()
                box.git(source, "push", "--quiet", store.url(repository), f"{commit}:refs/heads/load")
                assert store.refs(repository)["refs/heads/load"] == commit
                started.set()
                if is_last:
                    break
        finally:
            started.set()
        return commit

    with ThreadPoolExecutor(len(repositories)) as pool:
        events = [threading.Event() for _ in repositories]
        pushers = [pool.submit(push, *pair) for pair in zip(repositories, events, strict=True)]
        try:
            for started in events:
                started.wait()
            yield
        finally:
            stop.set()
    for repository, pusher in zip(repositories, pushers, strict=True):
        assert store.refs(repository)["refs/heads/load"] == pusher.result()


def contents(store):
    """What the catalog says, and every file on the nodes."""
    status = store.json("status", ok=None)
    files = {
        path: path.is_file() and hashlib.sha1(path.read_bytes()).digest()
        for node in store.parent.glob(f"{store.path.name}-*")
        for path in node.rglob("*")
    }
    return [(node["name"], node["draining"]) for node in status["nodes"]], status["repositories"], files


def dry_run(store, subcommand, *arguments):
    """Its results, once it has been seen to change nothing."""
    before = contents(store)
    report = store.json(subcommand, *arguments, "--dry-run")
    assert report["dry_run"] and contents(store) == before
    return report["results"]


def actions(results):
    return [(result["repository"], result["action"]) for result in results]


def members(store):
    return {item["name"]: set(item["members"]) for item in store.json("list")["repositories"]}


def logged_commits(store, repository="app"):
    changes = [change for entry in store.json("log", repository)["entries"] for change in entry["changes"]]
    return {change[side] for change in changes for side in ("from", "to")} - {None}


def replicas_on_disk(store):
    """Like `members`, by what the nodes' directories hold."""
    found = {}
    for node in store.parent.glob(f"{store.path.name}-*"):
        for head in node.rglob("*.git/HEAD"):
            name = str(head.parent.relative_to(node)).removesuffix(".git")
            if not name.startswith(".maka"):
                found.setdefault(name, set()).add(node.name.removeprefix(f"{store.path.name}-"))
    return found


def expect_refusals(store, *cases):
    """Each case is the subcommand, its arguments, and words of its error. None may change anything."""
    before = contents(store)
    for subcommand, arguments, words in cases:
        assert words in store.maka(subcommand, *arguments, ok=False).stderr, (subcommand, arguments)
    assert contents(store) == before
