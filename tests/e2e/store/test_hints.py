"""A hint is safe to follow blindly: it works as printed or refuses, and nothing gets worse."""

import re
import shutil
import sqlite3

import pytest
from outcomes import expect_refusal, hinted_commands
from sandbox import ROOT
from specimens import loose_file, swap_content
from stores import Store, settings, use_fake_ssh


class Team:
    """A store on three hosts, with its catalog on a fourth, and a second client that has joined it."""

    def __init__(self, box):
        self.box = box
        self.host = use_fake_ssh(box)
        self.catalog = box.path / "catalog"
        self.store = Store(box, "abc", "--catalog", f"{self.host}{self.catalog}", prefix=self.host)
        self.work = self.store.with_clone()
        self.client = box.path / "Ann's store"
        box.run("git", "maka", "init", self.client, "--catalog", f"{self.host}{self.catalog}")
        self.tip = self.store.push_commit(self.work)

    def push(self, directory=None, **more):
        """One more commit on top of all that was acknowledged."""
        commit = self.box.commit(self.work)
        result = self.box.git(self.work, "push", f"maka::{directory or self.client}/app", "main", **more)
        self.tip = commit if result.returncode == 0 else self.tip
        return result

    def reads(self, directory):
        listing = self.box.run("git", "ls-remote", f"maka::{directory}/app", "main", ok=None).stdout
        assert listing.split()[:1] in ([], [self.tip])
        return bool(listing)

    def what_works(self):
        directories = (self.store.path, self.client)
        return {(path, "read") for path in directories if self.reads(path)} | {
            (path, "push") for path in directories if self.push(path, ok=None).returncode == 0
        }

    def fail_over(self):
        self.catalog.rename(self.box.path / "dead")
        self.store.maka("recover", "--catalog", f"{self.host}{self.box.path}/second")
        self.push(self.store.path)


def catalog_away(team):
    team.catalog.rename(team.box.path / "dead")


def catalog_restored(team):
    shutil.copytree(team.catalog, team.box.path / "saved")
    team.push()
    team.push()
    shutil.rmtree(team.catalog)
    (team.box.path / "saved").rename(team.catalog)


def catalog_emptied(team):
    database = sqlite3.connect(team.catalog / "catalog.sqlite", isolation_level=None)
    database.execute("DELETE FROM entries")
    database.close()


def catalog_is_garbage(team):
    for path in team.catalog.glob("catalog.sqlite*"):
        path.write_bytes(b"garbage" * 1000)


def catalog_moved(team):
    team.store.maka("catalog move", f"{team.host}{team.box.path}/second")


def missed_failover(team):
    team.fail_over()


def missed_failover_and_the_host_is_back(team):
    team.fail_over()
    (team.box.path / "dead").rename(team.catalog)


def missed_failover_and_the_new_host_is_away(team):
    missed_failover_and_the_host_is_back(team)
    (team.box.path / "second").rename(team.box.path / "away")


def catalog_and_node_away(team):
    catalog_away(team)
    team.store.hide("c")


def descriptor_damaged(team):
    path = team.client / "maka-store.json"
    path.write_text(path.read_text().replace("host", "hosT"))


def descriptor_removed(team):
    (team.client / "maka-store.json").unlink()


def node_away(team):
    team.store.hide("c")


def majority_away(team):
    team.store.hide("b")
    team.store.hide("c")


def replica_behind(team):
    with team.store.without("c"):
        team.push()


def replicas_damaged(team):
    for node in "ab":
        shutil.rmtree(team.store.replica(node) / "objects")
    team.store.maka("verify", ok=False)


def object_bad_everywhere(team):
    for node in "abc":
        swap_content(loose_file(team.store.replica(node), team.box.out(team.work, "rev-parse", "HEAD:file")))
    team.store.maka("verify", "--objects", ok=False)


def repository_removed(team):
    team.store.maka("remove", "app")


# Each with whether its hints alone make everything work again.
FAULTS = {
    catalog_away: True,
    catalog_restored: True,
    catalog_emptied: True,
    catalog_is_garbage: True,
    catalog_moved: True,
    missed_failover: True,
    missed_failover_and_the_host_is_back: True,
    missed_failover_and_the_new_host_is_away: False,
    catalog_and_node_away: False,
    descriptor_damaged: True,
    descriptor_removed: True,
    node_away: True,
    majority_away: False,
    replica_behind: True,
    replicas_damaged: True,
    object_bad_everywhere: True,
    repository_removed: False,
}


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.__name__)
def test_following_every_hint_makes_nothing_worse(box, fault):
    team = Team(box)
    fault(team)
    followed = []
    for _ in range(2):
        results = [
            box.run("git", "maka", "status", team.client, ok=None),
            box.run("git", "ls-remote", f"maka::{team.client}/app", ok=None),
            team.push(ok=None),
            box.run("git", "maka", "repair", team.client, ok=None),
        ]
        while results:
            for command in hinted_commands(results.pop(0)):
                if command not in followed:
                    followed.append(command)
                    before = team.what_works()
                    results.insert(0, box.run("sh", "-c", command, cwd=team.work, ok=None))
                    assert results[0].returncode in (0, 1, 3), (command, results[0].stderr)
                    assert before <= team.what_works(), command
    assert followed
    assert (len(team.what_works()) == 4) == FAULTS[fault], followed


def test_no_hint_leaves_out_the_store_or_has_a_blank_to_fill_in():
    sources = [
        path
        for pattern in ("wire/*", "catalog/*/*", "store/*/*", "cli/store/*", "cli/dashboard/*.cpp")
        for path in (ROOT / "lib").glob(pattern)
    ]
    texts = [re.sub(r'R"\(.*?\)"|//.*?\n|"\s+"', "", path.read_text(), flags=re.DOTALL) for path in sources]
    commands = [command for text in texts for command in re.findall(r'(?<!usage: )git maka ([^"]*)"', text)]
    assert len(commands) > 30
    assert [command for command in commands if re.search(r"<(?!store>)|'", command)] == []


def test_a_client_that_missed_a_failover_is_sent_on_and_can_change_nothing(box):
    team = Team(box)
    missed_failover_and_the_host_is_back(team)
    team.store.create("newer")
    for arguments in (
        ["recover"],
        ["recover", "--catalog", f"{team.host}{team.catalog}"],
        ["create", "other"],
        ["status"],
        ["watch", "--once"],
    ):
        result = box.run("git", "maka", arguments[0], team.client, *arguments[1:], ok=False)
        expect_refusal(result, "catalog-moved", box.path / "second")
    for name in ("app", "newer"):
        expect_refusal(box.run("git", "ls-remote", f"maka::{team.client}/{name}", ok=False), "catalog-moved")
    team.push(team.store.path)


def test_recover_does_not_displace_a_catalog_that_answers(box):
    team = Team(box)
    for directory in (team.client, box.path / "fresh"):
        options = ["--catalog", f"{team.host}{box.path}/second", *team.store.node_options()]
        expect_refusal(
            box.run("git", "maka", "recover", directory, *options, ok=False), "catalog-moved", "in use"
        )
    assert not (box.path / "second").exists()
    assert len(team.what_works()) == 4


def test_recover_finds_the_nodes_and_takes_one_named_both_ways_as_lost(box):
    store = Store(box)
    work = store.with_clone()
    remembered = (store.path / "maka-nodes.json").read_bytes()
    store.maka("node add", f"d={store.node('d')}")
    store.maka("node drain", "a")
    shutil.rmtree(store.node("a"))
    commit = store.push_commit(work)
    (store.path / "maka-nodes.json").write_bytes(remembered)
    shutil.rmtree(store.path / "catalog")
    store.maka("recover")
    assert store.expect_sound() == {"refs/heads/main": commit}

    store.lose_catalog()
    shutil.rmtree(store.node("c"))
    store.recover("bc", "--lost", "c")
    assert store.states() == {"b": "current", "c": "down", "d": "current"}
    store.push_commit(work)


def test_an_old_catalog_and_one_old_replica_do_not_pass_for_the_store(box):
    host = use_fake_ssh(box)
    store = Store(
        box, "abc", "--catalog", f"{host}{box.path}/catalog", prefix=[host, "ssh://far", "ssh://far"]
    )
    work = store.with_clone()
    shutil.copytree(store.path, box.path / "late")
    (box.path / "catalog").rename(box.path / "dead")
    store.maka("recover", "--catalog", f"{host}{box.path}/second", "--lost", "a")
    store.push_commit(work)
    (box.path / "dead").rename(box.path / "catalog")
    # The newer replicas answer after a read's usual grace, which is a fifth of this one.
    script = box.path / "fake-ssh"
    script.write_text(
        script.read_text().replace("for command", 'case "$*" in *" far "*) sleep 2; esac\nfor command')
    )
    result = box.run("git", "ls-remote", "maka::late/app", env=settings({"maka.nodeGrace": 8000}), ok=False)
    expect_refusal(result, "catalog-moved")
