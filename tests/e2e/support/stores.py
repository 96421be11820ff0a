"""A store in a sandbox, and what tests ask of one."""

import contextlib
import json
import os
import shutil

from specimens import write_script

USUAL_GRACE = {"maka.nodeGrace": 1000}
# So that a dead holder or a stopped node costs a test little time.
QUICK = {"maka.leaseLifetime": 400, "maka.nodeTimeout": 3000} | USUAL_GRACE


def use_fake_ssh(box):
    """Runs the far end of ssh:// URLs on this machine, which tests the protocol without a server's cost."""
    script = write_script(box.path / "fake-ssh", 'for command; do :; done\nexec /bin/sh -c "$command"')
    box.env["GIT_SSH_COMMAND"] = str(script)
    return "ssh://host"


def settings(values):
    """The environment that `git -c` would make."""
    return {"GIT_CONFIG_PARAMETERS": " ".join(f"'{key}'='{value}'" for key, value in values.items())}


# For tests that count a push's calls.
NO_RENEWAL = settings({"maka.leaseLifetime": 600_000})


class Store:
    """`prefix` is put before each node's path, as in "ssh://host"; a list gives each node its own."""

    def __init__(self, box, nodes="abc", *options, prefix="", name="store", parent=None):
        self.box = box
        self.parent = parent or box.path
        self.path = self.parent / name
        self.names = list(nodes)
        self.prefixes = dict(
            zip(self.names, [prefix] * len(nodes) if isinstance(prefix, str) else prefix, strict=True)
        )
        # Tests expect every replica to keep up, however busy the machine is.
        with (box.home / ".gitconfig").open("a") as config:
            config.write("[maka]\n\tnodeGrace = 30000\n")
        self.made = self.maka("init", *self.node_options(), *options)

    def node(self, name):
        return self.parent / f"{self.path.name}-{name}"

    def location(self, name):
        return f"{self.prefixes.get(name, '')}{self.node(name)}"

    def node_options(self, names=None):
        return [word for name in names or self.names for word in ("--node", f"{name}={self.location(name)}")]

    def replica(self, node, repository="app"):
        return self.node(node) / f"{repository}.git"

    def url(self, repository="app"):
        return f"maka::{self.path}/{repository}"

    def command(self, subcommand, *arguments):
        return ["git", "maka", *subcommand.split(), self.path, *arguments]

    def maka(self, subcommand, *arguments, **more):
        return self.box.run(*self.command(subcommand, *arguments), **more)

    def json(self, subcommand, *arguments, **more):
        return json.loads(self.maka(subcommand, *arguments, "--json", **more).stdout)

    def status(self, repository="app"):
        return self.json("status", repository, ok=None)["repositories"][0]

    def states(self, repository="app"):
        return {replica["node"]: replica["state"] for replica in self.status(repository)["replicas"]}

    def create(self, repository="app", *options):
        self.maka("create", repository, *options)
        return self.url(repository)

    def with_clone(self, repository="app", work="work"):
        """Makes a repository with one commit on main. Returns a work tree whose origin it is."""
        work = self.box.init(work)
        self.box.commit(work)
        self.box.git(work, "remote", "add", "origin", self.create(repository))
        self.box.git(work, "push", "--quiet", "--set-upstream", "origin", "main")
        return work

    def push_commit(self, work, *refspecs, **more):
        commit = self.box.commit(work)
        self.box.git(work, "push", "origin", *(refspecs or ["main"]), **more)
        return commit

    def refs(self, repository="app"):
        """As a client is shown them."""
        lines = self.box.run("git", "ls-remote", "--refs", self.url(repository)).stdout.splitlines()
        return {name: value for value, name in map(str.split, lines)}

    def hide(self, name):
        """As if its disk were not mounted. In one step, so that it is safe beside running commands."""
        os.rename(self.node(name) / ".maka/node.json", self.node(name) / ".maka/hidden")

    def unhide(self, name):
        os.rename(self.node(name) / ".maka/hidden", self.node(name) / ".maka/node.json")

    @contextlib.contextmanager
    def without(self, *names):
        for name in names:
            self.hide(name)
        try:
            yield
        finally:
            for name in names:
                self.unhide(name)

    def lose_catalog(self):
        shutil.rmtree(self.path)

    def recover(self, names=None, *options, **more):
        return self.maka("recover", *self.node_options(names), *options, **more)

    def expect_sound(self, repository="app"):
        """Every replica is current, and by stock git's word whole and equal to what clients see."""
        refs = self.refs(repository)
        states = self.states(repository)
        assert set(states.values()) == {"current"}, self.status(repository)
        for node in states:
            assert self.box.refs(self.replica(node, repository)) == refs
            self.box.fsck(self.replica(node, repository))
        return refs
