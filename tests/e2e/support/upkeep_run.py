"""A store's commands run beside each other and beside pushes, each killed or stopped at any step."""

import contextlib
import os
import random
import signal
import subprocess
from collections import Counter

from fault_run import signal_each
from sandbox import expect_no_crash
from stores import settings
from upkeep import INTERRUPT, PRUNE_ALL, add_node, expect_logged_commits, holders, members, replicas_on_disk

# A repository keeps to the names of its kind, and only the expendable ones are purged, or pruned to the last
# entry. So nothing at all may go missing from the others.
PRECIOUS = ["app", "team/app", "team/lib"]
EXPENDABLE = ["scratch", "tmp/one"]
# So that a dead or stopped holder costs little time.
HURRIED = settings({"maka.leaseLifetime": 400, "maka.nodeTimeout": 1500, "maka.nodeGrace": 300})
# A stopped process may hold a lock that the others wait for, so it is resumed after this many seconds.
LONGEST_STOP = 1
# About as many as each has. One that is to be struck at a later step gets through.
STEPS = {"push": 70, "create": 110, "rename": 280, "remove": 280, "gc": 120, "watch": 150, "move": 350}


class Command:
    """`words` gives its command line, anew for each try. `on_success` is told when it has exited with 0."""

    def __init__(self, kind, words, on_success=lambda: None):
        self.kind, self.words, self.on_success = kind, words, on_success
        self.process = None


class UpkeepRun:
    def __init__(self, store, seed):
        self.box, self.store = store.box, store
        self.chance = random.Random(seed)
        self.client = self.box.init("client.git", "--bare")
        self.tree = self.box.out(self.client, "mktree")
        self.count = 0
        # Each import and push brings a ref of its own, by which it is found again under any name.
        self.acknowledged_refs = set()
        self.acknowledged_commits = set()
        self.cut_off = []
        self.outcomes = Counter()

    def unique(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def new_commit(self):
        return self.box.out(self.client, "commit-tree", "-m", self.unique("commit "), self.tree)

    def maka(self, subcommand, *arguments):
        return ["git-maka", *self.store.command(subcommand, *arguments)[2:]]

    def names(self, *options):
        return self.store.maka("list", *options).stdout.split()

    def nodes(self):
        return [node["name"] for node in self.store.json("status", ok=None)["nodes"]]

    def pick(self, pool, likely):
        """Mostly a name that the command can act on."""
        fitting = [name for name in pool if name in likely]
        return self.chance.choice(fitting if fitting and self.chance.random() < 0.9 else pool)

    def push(self, name, branch="main", commit=None):
        ref, overwritten = self.unique("refs/tags/push-"), commit or self.new_commit()
        refspecs = [f"{self.new_commit()}:{ref}", f"+{overwritten}:refs/heads/{branch}"]

        def note():
            if name in PRECIOUS:
                self.acknowledged_refs.add(ref)
                self.acknowledged_commits.add(overwritten)

        words = ["git", "-C", self.client, "push", "--atomic", self.store.url(name), *refspecs]
        return Command("push", lambda: words, note)

    def import_as(self, name):
        refs = []

        def words():
            source = self.box.init(self.unique("source-"), "--bare")
            refs[:] = [self.unique("refs/tags/import-")]
            self.box.git(self.client, "push", source, f"{self.new_commit()}:{refs[0]}")
            return self.maka("create", name, "--from", source)

        return Command(
            "create", words, lambda: self.acknowledged_refs.update(refs if name in PRECIOUS else [])
        )

    def drain(self):
        nodes = self.nodes()
        if len(nodes) < 5:
            add_node(self.store, self.unique("n"))
        node = self.chance.choice(nodes)

        def take_away():
            with contextlib.suppress(FileNotFoundError):
                self.store.node(node).rename(self.box.path / f"drained-{node}")

        return Command("move", lambda: self.maka("node drain", node), take_away)

    def invent(self, subject, live, removed):
        """Mostly a command on the repository `subject`."""
        chance = self.chance
        pool = PRECIOUS if subject in PRECIOUS else EXPENDABLE
        name = subject if chance.random() < 0.8 else self.pick(pool, live)
        free = self.pick(pool, set(pool) - set(live))

        def plain(kind, *words):
            return lambda: Command(kind, lambda: self.maka(*words))

        return chance.choice(
            [
                lambda: self.push(name),
                lambda: self.import_as(free),
                self.drain,
                self.drain,
                plain("create", "create", free),
                plain("rename", "rename", name, free),
                plain("rename", "rename", name, free),
                plain("remove", "remove", name),
                plain("gc", "gc", *chance.choice([[], [name], ["--prune"]])),
                *(
                    [plain("remove", "remove", self.pick(pool, removed), "--undo", "--as", free)] * 2
                    if set(pool) & set(removed)
                    else []
                ),
                *(
                    [plain("remove", "remove", self.pick(pool, removed), "--purge")] * 2
                    if pool is EXPENDABLE and set(pool) & set(removed)
                    else []
                ),
                *([plain("gc", "gc", name, *PRUNE_ALL)] * 5 if pool is EXPENDABLE else []),
                plain("move", "rebalance"),
                plain("watch", "watch", "--once"),
            ]
        )()

    def start(self, command, words, fate=None):
        program = "git-remote-maka" if command.kind == "push" else "git-maka"
        step = self.chance.randint(1, STEPS[command.kind])
        print(fate or "run", step if fate else "", *words)
        prefix = [*INTERRUPT, program, step, fate] if fate else []
        command.process = self.box.start(*prefix, *words, env=HURRIED)

    def finish(self, command):
        errors = command.process.communicate(timeout=300)[1]
        expect_no_crash(errors)
        code = command.process.returncode
        print("ended", code, *command.process.args[-4:], errors)
        self.outcomes[command.kind, code == 0] += 1
        if code == 0:
            command.on_success()
        elif command.kind != "push":
            self.cut_off.append(command)

    def play_round(self):
        """One command is stopped or killed, and the others start at that moment."""
        chance = self.chance
        subject = self.ensure(chance.choice([PRECIOUS, EXPENDABLE]))
        # Only the log keeps this commit, and one replica misses it or the pushes that overwrite it.
        secret = self.new_commit()
        pushes = [self.push(subject, commit=secret), self.push(subject), self.push(subject)]
        for group in (pushes[:1], pushes[1:]):
            with self.store.without(*chance.sample(self.nodes(), chance.randint(0, 1))):
                for push in group:
                    self.run_alone(push)
        identity = self.identity_of(subject)
        live, removed = self.names(), self.names("--removed")
        first, *others = [self.invent(subject, live, removed) for _ in range(chance.randint(2, 3))]
        others += [self.push(subject), self.push(self.pick(PRECIOUS, live), "other")]
        words = {command: command.words() for command in (first, *others)}
        away = [chance.choice(self.nodes())] if chance.random() < 0.25 else []
        print("round without", away)
        fate = chance.choice(["stop", "stop", "kill"])
        with self.store.without(*away):
            self.start(first, words[first], fate)
            struck = next((line for line in first.process.stdout if "struck " in line), None)
            try:
                for command in others:
                    self.start(command, words[command], chance.choice([None, None, "kill"]))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    for command in others:
                        command.process.wait(LONGEST_STOP)
            finally:
                if struck and fate == "stop":
                    signal_each([int(struck.split()[-1])], signal.SIGCONT)
            for command in (first, *others):
                command.process.wait(300)
        for command in (first, *others):
            self.finish(command)
        self.outcomes["struck", bool(struck)] += 1
        nodes = set(self.nodes())
        assert all(set(item["members"]) <= nodes for item in self.repositories())
        prune = self.maka("gc", subject, *PRUNE_ALL)
        if (
            all(push.process.returncode == 0 for push in pushes)
            and any(words[command] == prune and command.process.returncode == 0 for command in words)
            and self.identity_of(subject) == identity
        ):
            self.outcomes["secret", True] += 1
            assert not nodes & set(holders(self.store, secret, subject))

    def identity_of(self, name):
        return [item["identity"] for item in self.store.json("list")["repositories"] if item["name"] == name]

    def repositories(self):
        return [
            *self.store.json("list")["repositories"],
            *self.store.json("list", "--removed")["repositories"],
        ]

    def run_alone(self, command):
        self.start(command, command.words())
        self.finish(command)

    def ensure(self, pool):
        """The name of a repository of this kind, which it imports if there is none."""
        live = [name for name in self.names() if name in pool]
        name = self.chance.choice(live or pool)
        if not live:
            self.run_alone(self.import_as(name))
        return name

    def run(self, rounds):
        for _ in range(rounds):
            self.play_round()

    def run_again(self):
        """Another command may have taken a name or a node since, but nothing else is an excuse."""
        excuses = (
            "repository-exists",
            "repository-missing",
            "has no node",
            "would not fit",
            "is being brought",
        )
        for command in self.cut_off:
            result = self.box.run(*command.words(), ok=None)
            print("again", result.returncode, *result.args, result.stderr)
            if result.returncode == 0:
                command.on_success()
            assert result.returncode == 0 or any(excuse in result.stderr for excuse in excuses), result.stderr

    def check(self):
        store = self.store
        self.run_again()
        store.maka("watch", "--once")
        store.maka("status")
        store.maka("verify", "--objects")
        for name in self.names("--removed"):
            store.maka("remove", name, "--undo", "--as", self.unique("back-"))

        nodes, placed = set(self.nodes()), members(store)
        assert all(len(kept) >= 3 and kept <= nodes for kept in placed.values()), placed
        refs, logged = Counter(), set()
        for name in placed:
            refs.update(ref for ref in store.expect_sound(name) if ref.startswith("refs/tags/"))
            logged |= expect_logged_commits(store, name)
        assert set(refs.values()) <= {1}, "a repository has two names"
        assert self.acknowledged_refs <= set(refs) and self.acknowledged_commits <= logged

        for name in sorted(set(PRECIOUS + EXPENDABLE) - set(placed)):
            store.create(name)
            assert store.expect_sound(name) == {}
        store.maka("gc")
        on_nodes = {name: found & nodes for name, found in replicas_on_disk(store).items() if found & nodes}
        assert on_nodes == members(store)
        print(sorted(self.outcomes.items()))


def wanted_seeds(fallback):
    first = int(os.environ.get("MAKA_FAULT_SEED", "0"))
    return range(first, first + int(os.environ.get("MAKA_UPKEEP_RUNS", fallback)))
