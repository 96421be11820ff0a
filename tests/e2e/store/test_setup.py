"""Making a store, and the names and formats that it takes."""

import hashlib
import json
import shutil
import sqlite3
import subprocess

import pytest
from outcomes import expect_named, expect_refusal
from sandbox import ROOT
from stores import Store, settings, use_fake_ssh


def test_init_warns_of_a_shared_device_and_refuses_a_stamped_node(box):
    store = Store(box)
    assert "nodes a, b, c share a device" in store.made.stderr
    result = box.run("git", "maka", "init", "second", *store.node_options(), ok=False)
    expect_refusal(result, "bad-request", store.node("a"))
    assert "recover" in result.stderr and not (box.path / "second").exists()
    expect_named(
        store.maka("init", "--replicas=1", "--node", "x=new", ok=False), "bad-request", "is a store already"
    )


def test_init_refuses_bad_nodes_and_makes_nothing(box):
    for options, fault, subject in [
        (["--node=a=x", "--node=b=y"], "bad-request", "3 replicas"),
        (["--node=a=x", "--node=A=y", "--replicas=1"], "bad-request", "already"),
        (["--node=a=x", "--node=b=./x/below/", "--replicas=1"], "bad-request", "overlap"),
        (["--node=a=store", "--replicas=1"], "bad-request", "own files"),
        (["--node=x"], "bad-name", "without a name"),
        (["--node=../a=x"], "bad-name", ""),
        (["--node=a=host:path"], "bad-url", "neither"),
        (["--node=a=ssh://-oProxyCommand=x/path"], "bad-url", "host"),
        (["--node=a=ssh://host;x/path"], "bad-url", "host"),
        (["--node=a=ssh://host:0/path"], "bad-url", "host"),
        (["--node=a=ssh://me:hunter2@host/path"], "bad-url", "password"),
        (["--node=a=x", "--replicas=1", "--catalog=etcd://me:hunter2@host"], "bad-url", "credential"),
        (["--node=a=x", "--replicas=1", "--catalog=http://host"], "bad-url", "catalog"),
        (["--node=a=x", "--replicas=0"], "usage", "--replicas"),
        ([], "usage", "--node"),
    ]:
        result = box.run("git", "maka", "init", "store", *options, ok=False)
        expect_named(result, fault, subject)
        assert "hunter2" not in result.stderr
    assert [path.name for path in box.path.iterdir()] == ["home"]


def test_nodes_are_taken_as_people_type_them(box):
    box.run(
        "git",
        "maka",
        "init",
        "the store/",
        "--node",
        " a = disk one/ ",
        "--node=b=~/two",
        "--node=c=./x/../three",
    )
    nodes = json.loads(box.run("git", "maka", "status", "maka::the store", "--json").stdout)["nodes"]
    assert [node["location"] for node in nodes] == [
        str(box.path / name) for name in ("disk one", "home/two", "three")
    ]


def test_no_name_climbs_out_or_meets_makas_files(box):
    store = Store(box)
    for name in [
        "../up",
        "a/../../up",
        "/etc/x",
        ".maka/locks",
        "a.git/objects",
        "a//b",
        "",
        "+removed/x",
        "a b",
        "a\nb",
        "x" * 201,
        "a/" * 17 + "b",
    ]:
        expect_named(store.maka("create", name, ok=False), "bad-name")
    for name in ["catalog", "maka-store.json", "team", "team/app.git/", "lost+found"]:
        box.run("git", "ls-remote", store.create(name))
    expect_named(store.maka("create", "team.git", ok=False), "repository-exists")
    store.lose_catalog()
    store.recover()
    assert store.maka("list").stdout.split() == [
        "catalog",
        "lost+found",
        "maka-store.json",
        "team",
        "team/app",
    ]


def in_later_format(document):
    fields = document.rpartition(',"sha256":')[0].replace('"format":2', '"format":3')
    return f'{fields},"sha256":"{hashlib.sha256(fields.encode()).hexdigest()}"}}\n'


def test_an_unknown_format_is_refused(box):
    store = Store(box, "a", "--replicas=1")
    work = store.with_clone()
    for path in (
        store.path / "maka-store.json",
        store.node("a") / ".maka/node.json",
        store.replica("a") / "maka-state",
    ):
        text = path.read_text()
        path.write_text(in_later_format(text))
        assert "has format 3" in box.git(work, "fetch", ok=False).stderr
        assert "has format 3" in store.maka("repair", ok=False).stderr
        assert path.read_text() == in_later_format(text)
        path.write_text(text)
    database = sqlite3.connect(store.path / "catalog/catalog.sqlite", isolation_level=None)
    database.create_function("later", 1, in_later_format)
    for statement in ("UPDATE entries SET value = later(CAST(value AS TEXT))", "PRAGMA user_version = 2"):
        database.execute(statement)
        expect_refusal(box.git(work, "fetch", ok=False), "unknown-format")
    database.close()


def test_a_store_in_format_1_opens_whole(box):
    """The fixture is what the first release wrote, as text. Every later one must read it."""
    stored = json.loads(
        (ROOT / "tests/e2e/store/store-format-1.json").read_text().replace("@HERE@", str(box.path))
    )
    for name, text in stored["files"].items():
        (box.path / name).parent.mkdir(parents=True, exist_ok=True)
        (box.path / name).write_text(text)
    (box.path / "store/catalog").mkdir()
    database = sqlite3.connect(box.path / "store/catalog/catalog.sqlite")
    database.executescript(stored["catalog"])
    database.close()
    replica = box.path / "node/app.git"
    for directory in ("refs", "objects"):
        (replica / directory).mkdir()
    for kind, content in stored["objects"]:
        box.git(replica, "hash-object", "-w", "-t", kind, "--stdin", stdin=content)

    box.run("git", "clone", "maka::store/app", "clone")
    box.commit(box.path / "clone")
    box.git(box.path / "clone", "push")
    box.run("git", "maka", "verify", "store", "--objects")
    assert box.run("git", "maka", "config", "store", "app").stdout == "receive.denydeletes=true\n"
    entries = json.loads(box.run("git", "maka", "log", "store", "app", "--json").stdout)["entries"]
    assert [entry["kind"] for entry in entries] == ["push", "settings", "push", "create"]


def test_the_embedded_catalog_refuses_a_filesystem_that_may_be_shared(box):
    source, mount = box.path / "source", box.path / "mount"
    source.mkdir()
    mount.mkdir()
    if not shutil.which("bindfs") or subprocess.run(["bindfs", source, mount], check=False).returncode:
        pytest.skip("bindfs cannot mount here")
    try:
        result = box.run("git", "maka", "init", mount / "store", "--node=a=node", "--replicas=1", ok=False)
        expect_refusal(result, "catalog-unreachable", "network or FUSE filesystem")
        assert not (box.path / "node").exists()
    finally:
        subprocess.run(["umount", "--lazy", mount], check=True)


def test_an_init_that_failed_half_way_can_be_run_again(box):
    command = ["git", "maka", "init", "store", "--node=a=a", "--node=b=b"]
    box.run(*command, "--node=c=/proc/no/such/place", ok=False)
    box.run(*command, "--node=c=c")
    box.run("git", "maka", "create", "store", "app")
    assert sorted(path.name for path in (box.path / "store").iterdir()) == [
        "catalog",
        "maka-ballast",
        "maka-nodes.json",
        "maka-store.json",
    ]


def test_a_damaged_catalog_is_set_aside_without_the_nodes_beside_it(box):
    host = use_fake_ssh(box)
    store = Store(box, "abc", f"--catalog={host}{box.path}", prefix=host)
    store.with_clone()
    for path in box.path.glob("catalog.sqlite*"):
        path.write_bytes(b"garbage" * 1000)
    store.recover()
    store.expect_sound()
    assert list(box.path.glob("damaged-*/catalog.sqlite"))


def test_a_move_of_the_catalog_that_fails_can_be_called_off(box):
    store = Store(box)
    work = store.with_clone()
    move = store.command("catalog move", f"{use_fake_ssh(box)}{box.path}/far")
    result = store.maka("lock", "app", "--", *move, env=settings({"maka.leaseTimeout": 100}), ok=False)
    assert "the store is closed" in result.stderr
    expect_refusal(box.git(work, "fetch", ok=False), "catalog-moved")
    store.maka("catalog move", "embedded")
    store.push_commit(work)
    box.run(*move)
    store.push_commit(work)
    store.expect_sound()
