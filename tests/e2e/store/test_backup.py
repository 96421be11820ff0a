"""`backup` and `restore`, and leaving Maka."""

import shutil

import pytest
from specimens import flip_bit, loose_file, noise, overwrite
from stores import Store
from upkeep import actions, dry_run, expect_refusals, kill_again_and_again, push_load


def bundles(backup, repository="app"):
    return sorted((backup / f"{repository}@backup").glob("*.bundle"))


def read_with_stock_git(box, backup, *init_options):
    """The refs of a plain repository that has fetched each bundle in turn."""
    plain = box.path / "plain.git"
    shutil.rmtree(plain, ignore_errors=True)
    box.init("plain.git", "--bare", *init_options)
    for bundle in bundles(backup):
        box.git(plain, "bundle", "verify", bundle)
        box.git(plain, "fetch", "--prune", bundle, "+refs/*:refs/*")
    box.fsck(plain)
    return box.refs(plain)


def restored(box, backup, name="new"):
    store = Store(box, name=name)
    store.maka("restore", backup)
    return store


@pytest.mark.parametrize("hash_name", ["sha1", "sha256"])
def test_bundles_are_incremental_and_stock_git_reads_them(each_git, hash_name):
    box, format_option = each_git, f"--object-format={hash_name}"
    store, backup, work = Store(box), box.path / "backup", box.init("work", format_option)
    box.git(work, "remote", "add", "origin", store.create("app", format_option))
    store.create("team/empty", "--initial-branch", "trunk")
    base = box.commit(work, "large", noise(200_000))
    box.git(work, "tag", "--annotate", "--message", "tag", "v1")
    store.push_commit(work, "main", "main:topic", "v1")

    assert actions(dry_run(store, "backup", backup)) == [("app", "saved"), ("team/empty", "saved")]
    assert not backup.exists()
    whole = store.json("backup", backup)["results"][0]
    assert whole["bytes"] == bundles(backup)[0].stat().st_size > 200_000
    assert store.maka("backup", backup).stdout == "nothing to do\n"
    box.run("git", "clone", whole["bundle"], "clone")

    for refspecs in (["main"], [":topic"], [f"+{base}:refs/heads/main"], ["HEAD:refs/heads/next"]):
        store.push_commit(work, *refspecs)
        assert store.json("backup", backup)["results"][0]["bytes"] < 2000
    assert read_with_stock_git(box, backup, format_option) == store.refs()

    store.maka("head", "app", "next")
    store.maka("config", "app", "receive.denyDeletes", "true")
    assert store.json("backup", backup)["results"][0]["bundle"] is None
    new = Store(box, "xyz", name="new")
    assert actions(dry_run(new, "restore", backup)) == [("app", "restored"), ("team/empty", "restored")]
    new.maka("restore", backup)
    assert new.expect_sound() == store.refs() and new.expect_sound("team/empty") == {}
    assert [item["head"] for item in new.json("list")["repositories"]] == [
        "refs/heads/next",
        "refs/heads/trunk",
    ]
    assert new.maka("config", "app").stdout == "receive.denydeletes=true\n"
    assert new.maka("restore", backup).stdout == "nothing to do\n"


def test_a_backup_is_consistent_beside_pushes(box):
    store, backup = Store(box), box.path / "backup"
    store.with_clone()
    with push_load(store, "app"):
        for _ in range(4):
            store.maka("backup", backup)
    assert read_with_stock_git(box, backup).keys() == store.refs().keys()
    store.maka("backup", backup)
    assert read_with_stock_git(box, backup) == store.refs()


def test_a_backup_goes_on_past_pruning_a_reused_name_and_damage(box):
    store, backup = Store(box), box.path / "backup"
    work = store.with_clone()
    store.push_commit(work)
    store.maka("backup", backup)
    box.git(work, "reset", "--hard", "HEAD~")
    store.push_commit(work, "+main")
    store.push_commit(work)
    store.maka("gc", "--prune", "--keep-days", "0")
    store.maka("backup", backup)
    assert read_with_stock_git(box, backup) == store.refs()

    store.maka("remove", "app")
    other = store.with_clone(work="other")
    refs = store.refs()
    overwrite(loose_file(store.replica("a"), box.out(other, "rev-parse", "HEAD:file")), b"garbage")
    with store.without("b"):
        assert actions(store.json("backup", backup)["results"]) == [("app", "saved")]
    assert read_with_stock_git(box, backup) == restored(box, backup).expect_sound() == refs


@pytest.mark.parametrize("harm", ["lost", "cut", "flipped"])
def test_a_broken_chain_is_refused_and_the_next_backup_starts_anew(box, harm):
    store, backup = Store(box), box.path / "backup"
    work = store.with_clone()
    store.maka("backup", backup)
    store.push_commit(work)
    store.maka("backup", backup)
    first = bundles(backup)[0]
    if harm == "lost":
        first.unlink()
    elif harm == "cut":
        overwrite(first, first.read_bytes()[:-30])
    else:
        flip_bit(first, -30)

    new = Store(box, name="new")
    assert first.name in new.maka("restore", backup, ok=False).stderr
    assert new.maka("list").stdout == ""
    store.maka("backup", backup, *(["--full"] if harm == "flipped" else []))
    assert len(bundles(backup)) == 1 and (backup / "app@backup/earlier/000002.bundle").exists()
    new.maka("restore", backup)
    assert read_with_stock_git(box, backup) == new.expect_sound() == store.refs()


@pytest.mark.stress
def test_a_killed_backup_or_restore_is_finished_by_running_it_again(box):
    store, backup = Store(box), box.path / "backup"
    work = store.with_clone()
    store.maka("backup", backup)
    earlier = store.refs()
    store.push_commit(work)

    def is_one_state():
        assert read_with_stock_git(box, backup) in (earlier, store.refs())

    assert kill_again_and_again(store, "backup", backup, after_each=is_one_state) is None
    assert sorted(path.name for path in (backup / "app@backup").iterdir()) == [
        "000001.bundle",
        "000002.bundle",
        "manifest.json",
    ]
    new = Store(box, name="new")
    assert kill_again_and_again(new, "restore", backup) is None
    new.maka("repair")
    assert new.expect_sound() == store.refs()


def test_leaving_maka(box):
    store = Store(box)
    work = store.with_clone()
    refs = store.refs()
    box.run("git", "clone", "--mirror", store.url(), "through-maka.git")
    store.lose_catalog()
    box.run("git", "clone", "--mirror", "--no-local", store.replica("a"), "from-replica.git")
    for plain in (box.path / "through-maka.git", box.path / "from-replica.git"):
        assert box.refs(plain) == refs and not list(plain.glob("maka-*"))
        box.git(plain, "remote", "remove", "origin")
        commit = box.commit(work)
        box.git(work, "push", f"file://{plain}", "main")
        assert box.refs(plain) == {"refs/heads/main": commit}
        box.fsck(plain)


def test_bad_input(box):
    store, backup = Store(box), box.path / "backup"
    work = store.with_clone()
    store.maka("backup", backup)
    store.push_commit(work)
    expect_refusals(
        store,
        ("restore", [backup], "with other refs"),
        ("restore", [backup, "none"], "holds no backup"),
        ("restore", [box.path / "nowhere"], "holds no backup"),
        ("backup", [work / "file"], "not a directory"),
        ("backup", [""], "not a directory"),
        ("backup", [], "expected"),
    )
    (backup / "app@backup/manifest.json").write_text("{")
    expect_refusals(store, ("restore", [backup], "manifest.json"), ("backup", [backup], "manifest.json"))
    store.maka("backup", backup, "--full")
    assert restored(box, backup).expect_sound() == store.refs()


def test_restore_refills_a_repository_whose_every_replica_is_gone(box):
    store = Store(box)
    store.with_clone()
    refs = store.refs()
    store.maka("backup", "backup")
    for node in "abc":
        shutil.rmtree(store.node(node))
    assert "no-quorum" in store.maka("restore", "backup", ok=False).stderr
    for node in "abc":
        store.maka("node replace", node, store.node(node))
    store.maka("restore", "backup")
    assert store.expect_sound() == refs


def test_a_dry_run_of_restore_checks_the_bundles(box):
    store = Store(box)
    store.with_clone()
    store.maka("backup", "backup")
    new = Store(box, name="new")
    new.maka("restore", "backup", "--dry-run")
    flip_bit(box.path / "backup/app@backup/000001.bundle", -30)
    assert "damaged-object" in new.maka("restore", "backup", "--dry-run", ok=False).stderr
