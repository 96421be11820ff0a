"""What the tests of a store's long commands share: kills, a push load, and dry runs."""

import contextlib
import hashlib
import itertools
import json
import os
import shutil
import signal
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fault_run import signal_each
from sandbox import expect_no_crash
from specimens import add_history, write_script
from tracing import run_traced

INTERRUPT = [sys.executable, "-S", Path(__file__).with_name("interrupt.py")]
PRUNE_ALL = ["--prune", "--keep-days", "0"]


def kill_at(box, step, *command, program="git-remote-maka", **more):
    """False if the command had fewer steps, and succeeded."""
    result = box.run(*INTERRUPT, program, step, "kill", *command, ok=None, **more)
    assert "struck" in result.stdout or result.returncode == 0, result.stderr
    return "struck" in result.stdout


@contextlib.contextmanager
def stopped_at(box, step, *command, program="git-remote-maka", **more):
    """Yields the command's process, and the id of the one that is stopped, or None if it had fewer steps."""
    with box.start(*INTERRUPT, program, step, "stop", *command, **more) as process:
        words = process.stdout.readline().split()
        stopped = int(words[1]) if words[:1] == ["struck"] else None
        try:
            yield process, stopped
        finally:
            signal_each([stopped] if stopped else [], signal.SIGCONT)
            process.errors = process.communicate(timeout=60)[1]
            expect_no_crash(process.errors)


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


def expect_logged_commits(store, repository="app"):
    """A new clone can fetch each commit that the log names. Returns them."""
    commits = logged_commits(store, repository)
    if commits:
        fresh = store.box.init(tempfile.mkdtemp(dir=store.box.path), "--bare")
        store.box.git(fresh, "fetch", store.url(repository), *commits)
    return commits


def holders(store, commit, repository="app"):
    """Every copy in which stock git finds it, whole or half built."""
    copies = [
        *store.parent.glob(f"store-*/{repository}.git"),
        *store.parent.glob("store-*/.maka/rebuilding/*"),
    ]
    return sorted(
        path.relative_to(store.parent).parts[0].removeprefix("store-")
        for path in copies
        if store.box.run("git", "--git-dir", path, "cat-file", "-e", commit, ok=None).returncode == 0
    )


def add_node(store, name, *options):
    store.maka("node add", f"{name}={store.location(name)}", *options)


@contextlib.contextmanager
def held_in_git(store, program, subcommand, *arguments):
    """Yields the command's process while its first `git <program>` is about to start."""
    box, gate = store.box, Path(tempfile.mkdtemp(dir=store.box.path))
    for name in ("reached", "go"):
        os.mkfifo(gate / name)
    wait = f"mkdir {gate}/once 2>/dev/null && echo >{gate}/reached && read -r _ <{gate}/go"
    git = shutil.which("git", path=box.env["PATH"])
    write_script(gate / "git", f'case "$*" in "{program}"*) {wait};; esac\nexec {git} "$@"')
    command = ["git-maka", *store.command(subcommand, *arguments)[2:]]
    with box.start(*command, env={"PATH": f"{gate}:{box.env['PATH']}"}) as process:
        box.run("cat", gate / "reached")
        try:
            yield process
        finally:
            (gate / "go").write_text("\n")
            process.errors = process.communicate(timeout=120)[1]
            expect_no_crash(process.errors)


def replicas_on_disk(store):
    """Like `members`, by what the nodes' directories hold."""
    found = {}
    for node in store.parent.glob(f"{store.path.name}-*"):
        for head in node.rglob("*.git/HEAD"):
            name = str(head.parent.relative_to(node)).removesuffix(".git")
            if not name.startswith(".maka"):
                found.setdefault(name, set()).add(node.name.removeprefix(f"{store.path.name}-"))
    return found


def reseal(text, change):
    """The document as `change` leaves it, with a checksum that fits."""
    document = json.loads(text)
    del document["sha256"]
    body = json.dumps(change(document), separators=(",", ":"))[:-1]
    return f'{body},"sha256":"{hashlib.sha256(body.encode()).hexdigest()}"}}\n'


def rewrite_documents(path, change):
    path.write_text("".join(reseal(line, change) for line in path.read_text().splitlines() if line))


def expect_refusals(store, *cases):
    """Each case is the subcommand, its arguments, and words of its error. None may change anything."""
    before = contents(store)
    for subcommand, arguments, words in cases:
        assert words in store.maka(subcommand, *arguments, ok=False).stderr, (subcommand, arguments)
    assert contents(store) == before
