"""Lost, stale and damaged replicas and catalogs."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from outcomes import expect_named, expect_refusal, file_contents
from specimens import add_history, flip_bit, loose_file, packs_of, swap_content
from stores import Store, use_fake_ssh


@pytest.fixture
def store(box):
    return Store(box)


@pytest.mark.parametrize("dead", "abc")
def test_it_does_not_matter_which_node_is_dead(box, store, dead):
    work = store.with_clone()
    shutil.rmtree(store.node(dead))
    store.node(dead).mkdir()
    commit = box.commit(work)
    assert f"not on every replica ({dead}: " in box.git(work, "push").stderr
    box.run("git", "clone", store.url(), "clone")
    assert box.out(box.path / "clone", "rev-parse", "HEAD") == commit
    assert store.maka("status", ok=False).returncode == 1
    assert f'maka_node_up{{node="{dead}"}} 0' in store.maka("status", "--prometheus", ok=False).stdout
    store.maka("repair", ok=False)
    assert list(store.node(dead).iterdir()) == []

    store.maka("node replace", dead, store.node(dead))
    assert store.states()[dead] == "behind"
    store.maka("repair")
    assert store.expect_sound() == {"refs/heads/main": commit}


def test_without_a_majority_reads_go_on_and_pushes_do_not(box, store):
    work = store.with_clone()
    refs = store.refs()
    with store.without("a", "b"):
        assert store.refs() == refs
        assert store.maka("status", ok=False).returncode == 3
        # Even with nothing to send: "up to date" would be a promise.
        expect_refusal(box.git(work, "push", ok=False), "no-quorum", "a is down", "b is down")
        with store.without("c"):
            expect_refusal(box.git(work, "fetch", ok=False), "no-quorum")


def test_an_old_replica_rejoins_and_nothing_rewinds(box, store):
    work = store.with_clone()
    box.git(work, "push", "origin", "main:deleted")
    with store.without("c"):
        add_history(box, work, 1500, "long")
        store.push_commit(work, "main", "long", ":deleted")
    refs = store.refs()
    with store.without("a", "b"):
        expect_refusal(box.git(work, "fetch", ok=False), "no-quorum", "c is behind")
    # The majority does not need it, so a long catch-up is left to `repair`.
    box.git(work, "push")
    assert store.states()["c"] == "behind"
    with store.without("a"):
        refs["refs/heads/main"] = store.push_commit(work)
    store.push_commit(work, "main:next")
    assert store.expect_sound().items() > refs.items()


@pytest.mark.parametrize("edit", ["loose", "packed", "deleted", "head"])
def test_an_edited_ref_is_never_served_and_the_journal_keeps_it(box, store, edit):
    store.with_clone()
    refs, replica = store.refs(), store.replica("b")
    edited = box.out(replica, "commit-tree", "-m", "by hand", "main^{tree}")
    box.git(
        replica,
        *{
            "deleted": ["update-ref", "-d", "refs/heads/main"],
            "head": ["symbolic-ref", "HEAD", "refs/heads/x"],
        }.get(edit, ["update-ref", "refs/heads/main", edited]),
    )
    if edit == "packed":
        box.git(replica, "pack-refs", "--all")
    assert all(store.refs() == refs for _ in range(12))
    with store.without("a", "c"):
        expect_refusal(box.run("git", "ls-remote", store.url(), ok=False), "no-quorum", "checksum")
    store.maka("repair")
    assert store.expect_sound() == refs
    if edit in ("loose", "packed"):
        assert store.json("log", "app")["entries"][0]["changes"] == [
            {"ref": "refs/heads/main", "from": edited, "to": refs["refs/heads/main"]}
        ]
        store.maka("gc", "--prune")
        box.git(replica, "cat-file", "-e", edited)


@pytest.mark.parametrize("file", ["packed-refs", "maka-state", "HEAD", "maka-intent"])
def test_a_replica_with_a_damaged_file_is_mended(box, store, file):
    work = store.with_clone()
    (store.replica("a") / file).write_text("\0garbage")
    store.maka("verify", ok=None)
    commit = store.push_commit(work)
    store.maka("repair")
    assert store.expect_sound() == {"refs/heads/main": commit}


@pytest.mark.parametrize("remote", [False, True])
def test_damaged_objects_are_never_served_and_the_replica_is_rebuilt_beside_the_old(box, remote):
    store = Store(box, prefix=use_fake_ssh(box) if remote else "")
    work = store.with_clone()
    blob = box.out(work, "rev-parse", "HEAD:file")
    for node in "ab":
        swap_content(loose_file(store.replica(node), blob))
    for number in range(4):
        box.run("git", "clone", store.url(), f"clone{number}")
        box.fsck(box.path / f"clone{number}")
    store.maka("verify")
    assert store.maka("verify", "--objects", ok=False).returncode == 3
    assert store.states() == {"a": "damaged", "b": "damaged", "c": "current"}
    expect_refusal(box.git(work, "push", ok=False), "no-quorum", "a is damaged")
    damaged = loose_file(store.replica("a"), blob).read_bytes()
    store.maka("repair")
    store.expect_sound()
    (kept,) = (store.node("a") / ".maka/kept").iterdir()
    assert loose_file(kept, blob).read_bytes() == damaged


@pytest.mark.parametrize("corrupt", ["a", "b", "ab"])
def test_a_corrupt_source_does_not_spread(box, store, corrupt):
    work = store.with_clone()
    with store.without("c"):
        add_history(box, work, 60, "packed")
        box.git(work, "push", "origin", "packed")
    for node in corrupt:
        flip_bit(packs_of(store.replica(node))[0], 3000)
    before = {node: file_contents(store.replica(node) / "objects") for node in "abc"}
    if corrupt == "ab":
        store.maka("repair", ok=False)
        assert {node: file_contents(store.replica(node) / "objects") for node in "abc"} == before
        return
    store.maka("repair")
    good = "ab".replace(corrupt, "")
    assert file_contents(store.replica(good) / "objects") == before[good]
    box.fsck(store.replica("c"))
    store.maka("verify", "--objects", ok=None)
    store.maka("repair")
    store.expect_sound()


def test_anothers_lock_file_is_named_and_left(box, store):
    work = store.with_clone()
    locks = [store.replica(node) / "refs/heads/main.lock" for node in "ab"]
    for lock in locks:
        lock.touch()
    box.commit(work)
    expect_named(box.git(work, "push", ok=False), "no-quorum", *locks)
    assert store.maka("status", ok=False).returncode == 3
    assert store.states() == {"a": "read-only", "b": "read-only", "c": "current"}
    locks.pop().unlink()
    box.git(work, "push")
    assert str(locks[0]) in store.maka("repair").stderr
    expect_named(store.maka("watch", "--once", ok=False), "node-down", locks[0])
    assert locks[0].exists()


def test_many_clients_see_a_push_the_instant_that_it_returns(box, store):
    work = store.with_clone()
    with ThreadPoolExecutor(8) as pool:
        for node in "abc":
            with store.without(node):
                commit = store.push_commit(work)
            assert all(
                refs == {"refs/heads/main": commit} for refs in pool.map(lambda _: store.refs(), range(16))
            )


@pytest.mark.parametrize("lost", "abc")
def test_the_catalog_and_any_one_node_may_be_lost(box, store, lost):
    work = store.with_clone()
    store.maka("config", "app", "receive.denyDeletes", "true")
    with store.without("c"):
        commit = store.push_commit(work)
    store.lose_catalog()
    shutil.rmtree(store.node(lost))
    left = [name for name in "abc" if name != lost]
    expect_refusal(store.recover(left, ok=False), "node-down", store.node(lost), "no stamp")
    store.recover(left, "--lost", lost)
    assert store.refs() == {"refs/heads/main": commit}
    assert store.maka("config", "app").stdout == "receive.denydeletes=true\n"
    store.push_commit(work)
    store.maka("node replace", lost, store.node(lost))
    store.maka("repair")
    store.expect_sound()


def test_a_missing_or_damaged_catalog_is_never_taken_for_an_empty_one(box, store):
    work = store.with_clone()
    refs = store.refs()
    shutil.rmtree(store.path / "catalog")
    for _ in range(2):
        expect_refusal(box.git(work, "push", ok=False), "catalog-unreachable")
        assert store.refs() == refs
        assert store.maka("status", ok=False).returncode == 3
        store.recover()
        assert store.expect_sound() == refs
        for path in (store.path / "catalog").glob("catalog.sqlite*"):
            path.write_bytes(b"garbage" * 1000)


def test_a_restored_catalog_is_refused_until_recover(box, store):
    work = store.with_clone()
    shutil.copytree(store.path / "catalog", box.path / "saved")
    commit = store.push_commit(work)
    box.git(work, "push", store.create("later"), "main")
    shutil.rmtree(store.path / "catalog")
    shutil.copytree(box.path / "saved", store.path / "catalog")

    for result in (
        box.git(work, "fetch", ok=False),
        box.git(work, "push", ok=False),
        store.maka("repair", ok=False),
    ):
        expect_refusal(result, "catalog-stale")
    result = store.maka("create", "later", ok=False)
    expect_refusal(result, "repository-exists")
    assert "recover" in result.stderr
    store.recover()
    assert store.expect_sound() == store.expect_sound("later") == {"refs/heads/main": commit}
    assert store.status()["token"].startswith("2.")


def test_losing_a_majority_takes_the_operators_word(box, store):
    work = store.with_clone()
    refs = store.refs()
    with store.without("c"):
        store.push_commit(work)
    store.lose_catalog()
    options = ["--lost", "a", "--lost", "b"]
    before = file_contents(store.replica("c"))
    expect_refusal(
        store.recover("c", *options, ok=False), "data-loss", "'app' may lose pushes after generation 2"
    )
    assert file_contents(store.replica("c")) == before
    assert "may lose pushes" in store.recover("c", *options, "--accept-data-loss").stderr
    assert store.refs() == refs


def test_a_malformed_object_is_refused_and_is_no_damage(box, store):
    work = store.with_clone()
    subtree = bytes.fromhex(box.out(work, "rev-parse", "HEAD^{tree}"))
    (box.path / "tree").write_bytes(b"100644 not-a-file\0" + subtree)
    tree = box.out(work, "hash-object", "-w", "-t", "tree", "--literally", box.path / "tree")
    commit = box.out(work, "commit-tree", "-m", "odd", "-p", "HEAD", tree)
    box.git(work, "push", "origin", f"{commit}:main", ok=False)
    for node in "abc":
        box.git(
            store.replica(node), "hash-object", "-w", "-t", "commit", "--literally", "--stdin", stdin="junk"
        )
    store.maka("verify", "--objects")
    loose_file(store.replica("a"), box.out(work, "rev-parse", "HEAD:file")).unlink()
    store.maka("verify", "--objects", ok=False)
    assert store.states() == {"a": "damaged", "b": "current", "c": "current"}


def test_a_purged_name_can_be_used_again_after_the_catalog_is_lost(store):
    store.recover()
    store.create()
    store.maka("remove", "app")
    store.maka("remove", "app", "--purge")
    store.lose_catalog()
    store.recover()
    store.with_clone()
    store.expect_sound()


def test_replicas_that_each_lack_something_else_are_rebuilt_from_all_three(box):
    store = Store(box, prefix=["", "", use_fake_ssh(box)])
    work = store.with_clone()
    for node in "abc":
        store.push_commit(work)
        swap_content(loose_file(store.replica(node), box.out(work, "rev-parse", "HEAD:file")))
    refs = store.refs()
    store.maka("watch", "--once")
    assert store.expect_sound() == refs


def test_a_clone_gives_what_no_replica_has(box, store):
    work = store.with_clone()
    box.run("git", "clone", store.url(), "older")
    blob = box.out(work, "rev-parse", "HEAD:file")
    commit = store.push_commit(work)
    for node in "abc":
        loose_file(store.replica(node), blob).unlink()
    store.maka("verify", "--objects", ok=False)
    with store.without("a"):
        expect_named(store.maka("repair", ok=False), "no-quorum", "a is down")
    expect_named(store.maka("repair", ok=False), "missing-object", "whole on no replica")
    store.maka("repair", "app", "--from", "older")
    assert store.expect_sound() == {"refs/heads/main": commit}


def test_repair_rebuilds_a_replica_that_is_behind_because_it_lost_objects(box, store):
    work = store.with_clone()
    for directory in store.replica("b").glob("objects/??"):
        shutil.rmtree(directory)
    with store.without("b"):
        commit = store.push_commit(work)
    store.maka("repair")
    assert store.expect_sound() == {"refs/heads/main": commit}


@pytest.mark.parametrize("pushes", [1, 2])
def test_recover_says_so_when_the_catalog_is_ahead_of_every_node(box, store, pushes):
    work = store.with_clone()
    shutil.copytree(store.node("b"), box.path / "snapshot")
    with store.without("c"):
        for _ in range(pushes):
            store.push_commit(work)
    shutil.rmtree(store.node("b"))
    (box.path / "snapshot").rename(store.node("b"))
    if pushes == 1:
        assert "loses its last transaction" in store.recover("bc", "--lost", "a").stderr
    else:
        expect_refusal(store.recover("bc", "--lost", "a", ok=False), "data-loss", "back to generation 2")


def test_recover_goes_on_past_a_repository_that_it_cannot_mend(box, store):
    work = store.with_clone()
    store.create("sound", "--from", work)
    with store.without("b"):
        store.push_commit(work)
    loose_file(store.replica("a"), box.out(work, "rev-parse", "HEAD:file")).unlink()
    store.lose_catalog()
    expect_named(store.recover("ab", "--lost", "c", ok=False), "no-quorum", "'app'")
    box.git(work, "push", store.url("sound"), "main")


def test_recover_keeps_zones_and_weights(store):
    store.maka("node add", f"a={store.node('a')}", "--zone=rack", "--weight=5")
    store.lose_catalog()
    store.recover()
    assert [(node["zone"], node["weight"]) for node in store.json("status")["nodes"]] == [
        ("rack", 5),
        (None, 1),
        (None, 1),
    ]


def test_a_node_that_a_quorum_needs_is_not_replaced(box, store):
    store.with_clone()
    store.maka("node replace", "a", box.path / "new-a")
    expect_refusal(store.maka("node replace", "b", box.path / "new-b", ok=False), "bad-request", "no quorum")
    store.maka("repair")
    store.maka("node replace", "b", box.path / "new-b")


@pytest.mark.parametrize("remote", [False, True])
def test_the_log_and_overwritten_commits_outlive_every_first_replica(box, remote):
    store = Store(box, prefix=use_fake_ssh(box) if remote else "")
    work = store.with_clone()
    lost = store.push_commit(work)
    box.git(work, "push", "--force", "origin", "main~:main")

    def pushes():
        return [entry["changes"] for entry in store.json("log", "app")["entries"] if entry["kind"] == "push"]

    before = pushes()
    store.maka("node add", f"d={store.location('d')}")
    store.maka("node drain", "a")
    for node in "bc":
        shutil.rmtree(store.node(node))
        store.maka("node replace", node, store.location(node))
        store.maka("repair")
    store.maka("gc", "--prune")
    assert pushes() == before and len(before) == 3
    for node in "bcd":
        box.git(store.replica(node), "rev-list", "--objects", lost)
