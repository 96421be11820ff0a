"""Clients read and push at once while faults strike, and the simulation's checker judges their history."""

import contextlib
import json
import os
import random
import re
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from sandbox import BIN, expect_no_crash

CHECKER = BIN.parent / "tests/simulation/maka-simulation"
BRANCHES = [f"refs/heads/shared-{number}" for number in range(3)]
MOST_SPARE_ROUNDS = 30
SEED = int(os.environ.get("MAKA_FAULT_SEED", "0"))


def wanted_pushes(fallback):
    return int(os.environ.get("MAKA_FAULT_PUSHES", fallback))


def signal_each(process_ids, number):
    """A negative id names a process group."""
    for process_id in process_ids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process_id, number)


class FaultRun:
    """A fault is a function of this object, which strikes, lasts a while, and heals what it broke."""

    def __init__(self, store, env, seed=0, clients=4):
        self.box, self.store, self.env = store.box, store, env
        self.chance = random.Random(seed)
        self.clients = [
            (self.box.init(f"client-{number}.git", "--bare"), random.Random(f"{seed} {number}"))
            for number in range(clients)
        ]
        self.history = []
        self.running = set()
        self.turnstile = threading.Lock()

    def count(self, *outcomes):
        return sum(entry.get("outcome") in outcomes for entry in self.history)

    def git(self, repository, *arguments):
        """Returns the result and its two time stamps. Its process group is open to faults meanwhile."""
        with self.turnstile:
            start = time.monotonic_ns()
            process = self.box.start("git", *arguments, cwd=repository, env=self.env, start_new_session=True)
            self.running.add(process)
        output, errors = process.communicate(timeout=300)
        self.running.discard(process)
        expect_no_crash(errors)
        return process.returncode, output, errors, {"start": start, "end": time.monotonic_ns()}

    def read(self, repository):
        code, output, _, times = self.git(repository, "ls-remote", "--refs", self.store.url())
        if code != 0:
            return None
        refs = {name: value for value, name in map(str.split, output.splitlines())}
        self.history.append({"kind": "read", "refs": refs, **times})
        return refs

    def new_commit(self, repository, chance):
        tree = self.box.out(repository, "mktree")
        return self.box.out(repository, "commit-tree", "-m", f"{chance.getrandbits(64):x}", tree)

    def push(self, repository, chance, refs):
        own = f"refs/heads/{repository.stem}"
        names = chance.choice([[own], [own], chance.sample(BRANCHES, 1), chance.sample(BRANCHES, 2)])
        commit = self.new_commit(repository, chance)
        # A delete goes with a new value, so that each push that takes effect leaves a mark of its own.
        changes = [{"ref": name, "from": refs.get(name), "to": commit} for name in names]
        if len(changes) > 1 and changes[1]["from"] and chance.random() < 0.5:
            changes[1]["to"] = None
        leases = [f"--force-with-lease={change['ref']}:{change['from'] or ''}" for change in changes]
        refspecs = [f"{change['to'] or ''}:{change['ref']}" for change in changes]
        code, output, errors, times = self.git(
            repository, "push", "--porcelain", "--atomic", *leases, self.store.url(), *refspecs
        )
        if code == 0:
            outcome = "ok"
        elif code < 0 or "outcome-unknown" in errors:
            outcome = "unknown"
        elif "stale info" in output:
            outcome = "rejected"
        else:
            outcome = (
                "failed" if re.search(r"^maka: (?!warning)[a-z-]+: ", errors, re.MULTILINE) else "unknown"
            )
        self.history.append({"kind": "push", "outcome": outcome, "changes": changes, **times})

    def work(self, repository, chance, is_over):
        while not is_over():
            refs = self.read(repository)
            if refs is None:
                time.sleep(0.02)
            else:
                self.push(repository, chance, refs)

    def run(self, faults, pushes, least, rounds=1):
        """Goes on until there have been so many pushes, at `least` so many of each of those outcomes, and
        each fault has struck `rounds` times."""

        def is_enough():
            return all(self.count(outcome) >= count for outcome, count in least.items())

        over = threading.Event()
        with ThreadPoolExecutor(len(self.clients)) as pool:
            workers = [pool.submit(self.work, *client, over.is_set) for client in self.clients]
            try:
                while (
                    rounds > 0
                    or self.count("ok", "rejected", "failed", "unknown") < pushes
                    or not is_enough()
                ):
                    rounds -= 1
                    for fault in self.chance.sample(faults, len(faults)):
                        self.pause(0.1)
                        fault(self)
                    if any(worker.done() for worker in workers):
                        break
                    assert rounds > -MOST_SPARE_ROUNDS or is_enough(), "too few pushes get through"
            finally:
                over.set()
            for worker in workers:
                worker.result()

    def pause(self, longest):
        time.sleep(self.chance.uniform(0, longest))

    def signal(self, processes, number):
        signal_each([-process.pid for process in processes if process.returncode is None], number)

    def some_processes(self):
        processes = list(self.running)
        return self.chance.sample(processes, min(len(processes), 2))

    def check(self):
        """With every fault healed: the next push goes through with no operator, and nothing was lost."""
        repository, chance = self.clients[0]
        self.env = {}
        commit = self.new_commit(repository, chance)
        code, _, errors, times = self.git(repository, "push", self.store.url(), f"{commit}:refs/heads/last")
        assert code == 0, errors
        self.history.append(
            {
                "kind": "push",
                "outcome": "ok",
                "changes": [{"ref": "refs/heads/last", "from": None, "to": commit}],
                **times,
            }
        )
        self.store.maka("repair")
        assert self.read(repository) == self.store.expect_sound()
        # The replicas alone must tell the same story.
        self.store.recover()
        assert self.read(repository) is not None
        path = self.box.path / "history.jsonl"
        path.write_text("".join(json.dumps(entry) + "\n" for entry in self.history))
        self.box.run(CHECKER, "--check", path, timeout=1200)
        print({outcome: self.count(outcome) for outcome in ("ok", "rejected", "failed", "unknown")})


def kill_clients(run):
    run.signal(run.some_processes(), signal.SIGKILL)


def stop_clients(run):
    stopped = run.some_processes()
    run.signal(stopped, signal.SIGSTOP)
    run.pause(0.8)
    run.signal(stopped, signal.SIGCONT)


def unmount_node(run):
    with run.store.without(run.chance.choice(run.store.names)):
        run.pause(0.3)


def repair(run):
    run.git(run.box.path, "maka", run.chance.choice(["repair", "verify", "gc"]), run.store.path)
