"""Git's everyday commands on a store, with a plain repository behind file:// as the oracle."""

import itertools
import json
import os
import shutil

import pytest
from outcomes import expect_named, expect_refusal, stored_objects
from sandbox import BIN, fingerprint
from specimens import add_history, noise, write_script
from stores import Store, use_fake_ssh
from upkeep import contents

pytest_plugins = ["unprivileged"]


@pytest.fixture(params=["local", "ssh"])
def store(box, request):
    return Store(box, prefix=use_fake_ssh(box) if request.param == "ssh" else "")


def test_pushes_end_as_they_do_on_a_plain_repository(box, store):
    work, plain = box.init("work"), box.init("plain.git", "--bare")
    url = store.create("team/app")
    first, _, third = (box.commit(work) for _ in range(3))
    box.git(work, "tag", "-m", "note", "annotated", first)
    box.git(work, "tag", "-m", "again", "nested", "annotated")
    blob = box.out(work, "rev-parse", "HEAD:file")
    pushes = [
        ["main", "annotated", "nested", f"{blob}:refs/tags/blob", "main:refs/heads/sp\udce4t/%41"],
        [f"{first}:refs/heads/main"],
        [f"+{first}:refs/heads/main", "main:topic"],
        ["--atomic", "main", f"{first}:refs/heads/topic"],
        ["main", f"{first}:refs/heads/topic"],
        [f"--force-with-lease=topic:{first}", f"{first}:refs/heads/topic"],
        [f"--force-with-lease=topic:{third}", f"{first}:refs/heads/topic"],
        ["main:refs/heads/topic/below"],
        [f"{blob}:refs/heads/not-a-commit"],
        ["main:refs/one-level"],
        ["main:refs/tags/annotated"],
        [":main"],
        ["--dry-run", "main:dry"],
        [":topic", ":refs/tags/blob"],
        ["--mirror"],
    ]
    for arguments in pushes:
        options, refspecs = (
            [word for word in arguments if word.startswith("--") == wanted] for wanted in (True, False)
        )
        ours, stock = (
            box.git(work, "push", *options, to, *refspecs, ok=None) for to in (url, f"file://{plain}")
        )
        assert ours.returncode == stock.returncode, (arguments, ours.stderr, stock.stderr)
        assert box.out(work, "ls-remote", "--symref", url) == box.out(work, "ls-remote", "--symref", plain), (
            arguments
        )
    store.expect_sound("team/app")


def test_reads_end_as_they_do_on_a_plain_repository(each_git):
    box = each_git
    source = box.init("source.git", "--bare")
    box.git(source, "config", "uploadpack.allowFilter", "true")
    commits = add_history(box, source, 60)
    add_history(box, source, 3, "private", commits[9])
    box.git(source, "tag", "-m", "old", "v1", commits[5])
    for prefix in ("", use_fake_ssh(box)):
        url = Store(box, prefix=prefix, name=f"store{len(prefix)}").create("app", "--from", source)
        for number, options in enumerate(
            [[], ["--mirror"], ["--single-branch"], ["--depth=2"], ["--filter=blob:none"]]
        ):
            ours, stock = (box.path / f"{side}-{len(prefix)}-{number}" for side in ("ours", "stock"))
            for clone, origin in ((ours, url), (stock, f"file://{source}")):
                box.run("git", "clone", *options, origin, clone)
            assert (box.refs(ours), stored_objects(box, ours)) == (
                box.refs(stock),
                stored_objects(box, stock),
            ), options
        shallow, partial = (box.path / f"ours-{len(prefix)}-{number}" for number in (3, 4))
        box.git(shallow, "fetch", "--unshallow")
        assert box.out(shallow, "rev-list", "--count", "main") == "60"
        assert box.out(partial, "show", "v1:notes/text") == box.out(source, "show", "v1:notes/text")
        assert "notes/text" in box.run("git", "archive", f"--remote={url}", "main").stdout


def test_a_fetch_brings_only_what_is_new_and_follows_tags(box, store):
    work = store.with_clone()
    box.run("git", "clone", store.url(), "clone")
    clone = box.path / "clone"
    box.commit(clone, "local")
    before = stored_objects(box, clone)
    tagged = box.commit(work)
    box.git(work, "tag", "-m", "note", "v1")
    store.push_commit(work, "main", "v1")
    box.git(clone, "fetch")
    assert box.out(clone, "rev-parse", "v1^{}") == tagged
    assert len(stored_objects(box, clone) - before) == 7
    box.fsck(clone)


def test_an_empty_repository_is_cloned_on_its_default_branch(box, store):
    box.run("git", "clone", store.create("app", "--initial-branch", "trunk"), "clone")
    assert box.out(box.path / "clone", "symbolic-ref", "HEAD") == "refs/heads/trunk"


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--filter=tree:0"])
def test_shallow_and_partial_clones_push(box, store, option):
    work = store.with_clone()
    store.push_commit(work)
    box.run("git", "clone", option, store.url(), "clone")
    store.push_commit(work, "main:elsewhere")
    commit = store.push_commit(box.path / "clone")
    assert store.expect_sound()["refs/heads/main"] == commit


def test_a_shallow_clone_cannot_leave_a_gap(box, store):
    store.push_commit(store.with_clone())
    box.run("git", "clone", "--depth=1", store.url(), "clone")
    result = box.git(box.path / "clone", "push", store.create("other"), "main", ok=False)
    expect_refusal(result, "missing-object")
    assert store.refs("other") == {}


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_other_formats(each_git, option):
    box = each_git
    if box.run("git", "init", option, "work", ok=None).returncode:
        pytest.skip(f"this git has no {option}")
    work = box.path / "work"
    for prefix in ("", use_fake_ssh(box)):
        store = Store(box, prefix=prefix, name=f"store{len(prefix)}")
        url = store.create("app", *[option][: "sha256" in option])
        for tag in (f"v1{len(prefix)}", f"v2{len(prefix)}"):
            box.commit(work)
            box.git(work, "tag", "-m", "note", tag)
            with store.without("c"):
                box.git(work, "push", url, "main", tag)
            store.maka("repair")
        assert store.expect_sound().items() <= box.refs(work).items()
        box.run("git", "clone", url, f"clone{len(prefix)}")
        box.fsck(box.path / f"clone{len(prefix)}")
    if "sha256" in option:
        store.with_clone("old", "old")
        expect_named(box.git(work, "push", store.url("old"), "main", ok=False), "hash-mismatch")


def test_large_transfers_give_each_replica_its_own_copy(box, store):
    work = store.with_clone()
    add_history(box, work, 1500, "long")
    box.git(work, "repack", "-adq")
    box.commit(work, "large", noise(3 << 20))
    box.git(work, "push", "origin", "main", "long")
    store.expect_sound()
    assert {
        path.stat().st_nlink for node in "abc" for path in store.node(node).rglob("*") if path.is_file()
    } == {1}


@pytest.mark.stress
def test_a_mirror_push_of_100000_refs(box):
    store = Store(box)
    source = box.init("source.git", "--bare")
    commits = add_history(box, source, 10)
    lines = sorted(f"refs/changes/{number}/head {commits[number % 10]}" for number in range(100_000))
    (source / "packed-refs").write_text("".join(" ".join(line.split()[::-1]) + "\n" for line in lines))
    box.git(source, "push", "--quiet", "--mirror", store.create())
    assert store.refs() == box.refs(source)
    assert set(store.states().values()) == {"current"}


def test_a_read_and_a_dry_run_write_to_no_node(box, store):
    work = store.with_clone()
    box.commit(work)
    before = [fingerprint(store.node(node)) for node in "abc"]
    box.git(work, "push", "--dry-run")
    box.run("git", "clone", store.url(), "clone")
    box.run("git", "clone", "--depth=1", store.url(), "shallow")
    store.maka("status")
    assert [fingerprint(store.node(node)) for node in "abc"] == before


def test_policy(box, store):
    source = box.init("source")
    first = box.commit(source)
    box.commit(source)
    box.git(source, "branch", "topic")
    box.git(source, "config", "receive.denyDeletes", "yes")
    box.git(source, "config", "maka.accept", "read, write, delete, force:refs/heads/topic")
    url = store.create("app", "--from", source)
    assert store.maka("config", "app", "Receive.DenyDeletes").stdout == "true\n"
    assert "deletion prohibited" in box.git(source, "push", url, ":topic", ok=False).stderr
    result = box.git(source, "push", url, f"+{first}:main", f"+{first}:topic", ok=False)
    expect_refusal(result, "not-granted", "refs/heads/main")
    assert store.refs()["refs/heads/topic"] == first

    store.maka("config", "app", "maka.accept", "--unset")
    store.maka("config", "app", "receive.denyNonFastForwards", " True\r\n")
    assert "non-fast-forward" in box.git(source, "push", url, f"+{first}:main", ok=False).stderr
    store.maka("config", "app", "receive.denyDeletes", "false")
    box.git(source, "push", url, ":topic")
    for key, value, fault in [
        ("receive.fsckObjects", "true", "bad-config"),
        ("receive.denyDeletes", "maybe", "bad-config"),
        ("maka.accept", "wrte", "bad-grant"),
    ]:
        expect_named(store.maka("config", "app", key, value, ok=False), fault)
    store.maka("config", "app", "maka.accept", "write")
    expect_named(box.run("git", "ls-remote", url, ok=False), "not-granted")


def test_head_is_a_transaction(box, store):
    work = store.with_clone()
    box.git(work, "push", "origin", "main:trunk")
    with store.without("a"):
        store.maka("head", "app", "trunk")
    expect_named(store.maka("head", "app", "trnuk", ok=False), "bad-request", "trnuk")
    with store.without("b"):
        box.run("git", "clone", store.url(), "clone")
    assert box.out(box.path / "clone", "symbolic-ref", "HEAD") == "refs/heads/trunk"


def test_what_a_store_cannot_do_is_refused_by_name(box):
    store = Store(box)
    work = store.with_clone()
    refs = store.refs()
    box.commit(work)
    for options, env, subject in [
        (["--signed"], {}, "signed"),
        (["-o", "x"], {}, "push options"),
        (["--receive-pack=x"], {}, "--receive-pack"),
        ([], {"GIT_NAMESPACE": "x"}, "GIT_NAMESPACE"),
    ]:
        expect_named(box.git(work, "push", *options, env=env, ok=False), "unsupported", subject)
    for node in "ab":
        write_script(store.replica(node) / "hooks/update", "exit 1")
    expect_named(box.git(work, "push", ok=False), "no-quorum", "hook 'update'")
    assert store.refs() == refs

    def import_fails(subject):
        expect_named(store.maka("create", "copy", "--from", work, ok=False), "unsupported", subject)

    hook = write_script(work / ".git/hooks/pre-receive", "exit 1")
    import_fails("pre-receive")
    hook.unlink()
    for key, subject in [
        ("receive.certNonceSeed", "signed"),
        ("transfer.hideRefs", "hiderefs"),
        ("hook.lint.event", "hook.lint"),
    ]:
        box.git(work, "config", key, "pre-receive")
        import_fails(subject)
        box.git(work, "config", "--unset", key)
    (work / ".git/lfs/objects/ab").mkdir(parents=True)
    import_fails("LFS")
    assert store.maka("list").stdout == "app\n"


def test_lfs_is_refused_by_name(box):
    store = Store(box)
    work = store.with_clone()
    box.run("git", "maka", "setup")
    box.git(work, "lfs", "install", "--local")
    box.commit(work, ".gitattributes", b"*.bin filter=lfs\n")
    box.commit(work, "data.bin")
    result = box.git(work, "push", ok=False)
    assert "a store does not take Git LFS" in result.stdout + result.stderr
    assert store.status()["generation"] == 2


def test_grants_and_roots_apply_to_the_stores_directory(box):
    store = Store(box)
    work = store.with_clone()
    box.commit(work)
    result = box.git(
        work, "push", "origin", "main", "main:job/1", env={"MAKA_ALLOW": "write:refs/heads/job/*"}, ok=False
    )
    expect_refusal(result, "not-granted", "refs/heads/main")
    assert store.refs()["refs/heads/job/1"] != store.refs()["refs/heads/main"]
    box.git(work, "fetch", env={"MAKA_ROOTS": store.path})
    expect_refusal(
        box.git(work, "fetch", env={"MAKA_ROOTS": store.node("a")}, ok=False), "path-outside-roots"
    )
    expect_refusal(store.maka("status", env={"MAKA_ROOTS": work}, ok=False), "path-outside-roots")
    expect_refusal(store.maka("remove", "app", env={"MAKA_ALLOW": "read,write"}, ok=False), "not-granted")

    box.run("git", "config", "--global", "maka.team.path", f"{store.path}/")
    for url in ("maka://team/app", "maka://team/app.git/", f"maka://{store.path}/app", "maka::store/app"):
        assert "refs/heads/main" in box.run("git", "ls-remote", url).stdout
    expect_refusal(box.run("git", "ls-remote", store.url("ap"), ok=False), "repository-missing", "ap")
    expect_refusal(
        box.run("git", "ls-remote", f"maka::{store.path}", ok=False), "not-a-repository", "is a store"
    )


def test_changing_a_store_needs_a_grant_on_every_ref(box):
    store = Store(box)
    store.with_clone()
    narrow = "read,write:refs/heads/job/*,delete:refs/heads/job/*"
    commands = [
        store.command("recover", *store.node_options()),
        store.command("verify"),
        store.command("remove", "app"),
        store.command("config", "app", "maka.accept", "read"),
        store.command("gc", "--prune"),
        ["git", "maka", "init", "new", "--replicas=1", "--node=a=new-a"],
    ]
    before = contents(store)
    for command, grants in itertools.product(commands, ["read", narrow]):
        expect_refusal(box.run(*command, env={"MAKA_ALLOW": grants}, ok=False), "not-granted")
    assert contents(store) == before and not list(box.path.glob("new*"))
    store.maka("status", env={"MAKA_ALLOW": "read"})
    for grants in ("write", "write:*", "write:refs/*"):
        store.maka("verify", env={"MAKA_ALLOW": grants})


def test_a_replica_is_closed_to_everything_but_its_store(box):
    store = Store(box)
    work = store.with_clone()
    box.commit(work)
    replica = store.replica("a")
    box.git(work, "push", replica, "main", ok=False)
    expect_refusal(box.git(work, "push", f"maka::{replica}", "main", ok=False), "not-a-repository", "replica")
    unreachable = box.out(replica, "hash-object", "-w", "--stdin", stdin="waits for its ref")
    box.git(replica, "gc", "--prune=now", ok=None)
    box.git(replica, "cat-file", "-e", unreachable)
    store.expect_sound()


def test_inspect_shows_the_replicas_and_the_lease(box):
    store = Store(box)
    store.with_clone()
    with store.without("b"):
        report = json.loads(
            store.maka("lock", "app", "--", "maka-inspect", "--json", "--op=write", store.url()).stdout
        )
        assert [replica["state"] for replica in report["store"]["replicas"]] == ["current", "down", "current"]
        assert report["admitted"] and "Test <test@example.com>" in report["store"]["lease_holder"]
        with store.without("c"):
            assert f"down     b  {store.replica('b')}" in box.run("maka-inspect", store.url()).stdout
            assert "no-quorum" in box.run("maka-inspect", "--op=write", store.url(), ok=False).stdout


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two users")
def test_two_users_push_in_turn_to_a_shared_store(user_box):
    box = user_box
    shutil.copy(BIN / "git-maka", box.path / "bin")
    box.path.chmod(0o777)
    box.home.chmod(0o755)
    store = Store(box, "abc", "--shared")
    work = store.with_clone()
    owner = box.user
    box.user = owner - 1
    expect_refusal(box.run("git", "clone", store.url(), "other", ok=False), "unsafe-owner")
    expect_refusal(store.recover(ok=False), "unsafe-owner")
    expect_refusal(store.maka("init", "--catalog=etcd://127.0.0.1:1", ok=False), "unsafe-owner")
    box.user = owner
    box.run("git", "config", "--global", "safe.directory", store.path)
    box.user = owner - 1
    box.run("git", "clone", store.url(), "other")
    for user, clone in [(owner - 1, box.path / "other"), (owner, work)] * 2:
        box.user = user
        box.git(clone, "pull", "--ff-only")
        store.push_commit(clone)
    store.expect_sound()
