"""A store checks objects, treats shallow clones and chooses a hash as a plain repository does."""

import pytest
from outcomes import expect_named, expect_refusal, stored_objects
from sandbox import GITS, Sandbox
from specimens import write_script
from stores import Store, use_fake_ssh


@pytest.fixture(params=[("newest", "local"), ("system", "ssh")], ids="-".join)
def store(tmp_path, request):
    release, place = request.param
    box = Sandbox(tmp_path, GITS[release] or GITS["system"])
    return Store(box, prefix=use_fake_ssh(box) if place == "ssh" else "")


def user_config(box, settings):
    """An environment in which the user's own config has these settings too."""
    path = box.path / "more-config"
    path.write_text((box.home / ".gitconfig").read_text())
    for key, value in settings.items():
        box.run("git", "config", "--file", path, key, value)
    return {"GIT_CONFIG_GLOBAL": path}


def odd_commit(box, work):
    """On top of HEAD, with a time zone that `fsck` objects to."""
    tree, parent = box.out(work, "rev-parse", "HEAD:", "HEAD").split()
    person = "A <a@example.com> 1 +073000"
    text = f"tree {tree}\nparent {parent}\nauthor {person}\ncommitter {person}\n\nOdd\n"
    return box.out(work, "hash-object", "-w", "-t", "commit", "--literally", "--stdin", stdin=text)


def statuses(result):
    return [line for line in result.stdout.splitlines() if "\t" in line]


def fsck_cases(side, other_side, skip_list):
    """Settings, and whether an odd commit passes them."""
    return [
        ({"transfer.fsckObjects": "true"}, False),
        ({f"{side}.fsckObjects": "true", f"{other_side}.fsck.badTimezone": "ignore"}, False),
        ({f"{side}.fsckObjects": "true", "fsck.badTimezone": "ignore"}, False),
        ({"transfer.fsckObjects": "true", f"{side}.fsckObjects": "false"}, True),
        ({f"{other_side}.fsckObjects": "true"}, True),
        (
            {
                "transfer.fsckObjects": "true",
                f"{side}.fsck.badTimezone": "warn",
                f"{side}.fsck.novel": "warn",
            },
            True,
        ),
        ({f"{side}.fsckObjects": "true", f"{side}.fsck.skipList": skip_list}, True),
    ]


def test_a_push_is_checked_as_the_users_config_says(store):
    box = store.box
    work, plain = store.with_clone(), box.init("plain.git", "--bare")
    box.git(work, "push", plain, "main")
    for number, (settings, passes) in enumerate(fsck_cases("receive", "fetch", "~/skipped")):
        box.commit(work)
        odd = odd_commit(box, work)
        (box.home / "skipped").write_text(f"{odd}\n")
        push = [f"main:refs/heads/sound-{number}", f"{odd}:refs/heads/odd-{number}"]
        ours, stock = (
            box.git(work, "push", "--porcelain", url, *push, env=user_config(box, settings), ok=passes)
            for url in (store.url(), f"file://{plain}")
        )
        assert statuses(ours) == statuses(stock), settings
        assert ("badTimezone" in ours.stderr) == ("badTimezone" in stock.stderr), settings
        assert (odd in stored_objects(box, store.replica("a"))) == passes
    # Neither of these reaches `receive-pack`.
    box.commit(work)
    box.git(work, "config", "receive.fsckObjects", "true")
    for url in (store.url(), f"file://{plain}"):
        box.git(
            work, "-c", "transfer.fsckObjects=true", "push", url, f"{odd_commit(box, work)}:refs/heads/main"
        )
    assert store.refs() == box.refs(plain)


def test_a_fetch_is_checked_as_the_users_config_says(store):
    box = store.box
    work = store.with_clone()
    odd = odd_commit(box, work)
    box.git(work, "push", "origin", f"{odd}:refs/heads/main")
    (box.home / "skipped").write_text(f"{odd}\n")
    for number, (settings, passes) in enumerate(fsck_cases("fetch", "receive", "~/skipped")):
        env, old = user_config(box, settings), box.init(f"old-{number}")
        box.commit(old)
        if number % 2:
            box.git(old, "worktree", "add", f"../linked-{number}")
        box.git(old, "fetch", store.url(), "main", env=env, ok=passes)
        box.run("git", "clone", store.url(), f"new-{number}", env=env, ok=passes)


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_what_an_incomplete_clone_lacks_fails_no_check(store, option):
    box = store.box
    work = store.with_clone()
    box.commit(work, "other")
    store.push_commit(work)
    box.run("git", "clone", "--no-checkout", option, store.url(), "clone")
    clone = box.path / "clone"
    entries = box.out(clone, "ls-tree", "HEAD")
    strict = {"transfer.fsckObjects": "true"}
    for name, settings in [("a", strict), ("b", strict | {"receive.fsck.badTimezone": "ignore"})]:
        tree = box.out(clone, "mktree", "--missing", stdin=entries.replace("\tother", f"\t{name}") + "\n")
        box.git(clone, "update-ref", "HEAD", box.out(clone, "commit-tree", "-p", "HEAD", "-m", name, tree))
        box.git(clone, "push", env=user_config(box, settings))
        odd = f"{odd_commit(box, clone)}:refs/heads/odd-{name}"
        box.git(clone, "push", "origin", odd, env=user_config(box, settings), ok=name == "b")


def test_a_ref_whose_history_is_cut_off_is_rejected_alone(store):
    box = store.box
    work, plain = box.init("work"), box.init("plain.git", "--bare")
    for branch in ("known", "unknown"):
        box.git(work, "switch", "--orphan", branch)
        for _ in range(3):
            box.commit(work)
    box.run("git", "clone", "--depth=1", "--no-single-branch", f"file://{work}", "job")
    job = box.path / "job"
    # The clone cannot tell that the remotes have what is below this branch.
    box.git(work, "switch", "known")
    box.commit(work)
    urls = (store.create(), f"file://{plain}")
    for url in urls:
        box.git(work, "push", url, "known:main")
    box.commit(job)
    box.git(job, "tag", "-m", "note", "v1")
    box.git(job, "branch", "lone", box.out(job, "commit-tree", "-m", "lone", "HEAD:"))
    refspecs = ["unknown", "v1", "lone", "origin/known:refs/heads/known"]
    box.git(job, "push", "--atomic", store.url(), *refspecs, ok=False)
    assert list(store.refs()) == ["refs/heads/main"]
    ours, stock = (box.git(job, "push", "--porcelain", url, *refspecs, ok=False) for url in urls)
    assert statuses(ours) == statuses(stock)
    expect_refusal(ours, "missing-object", "shallow")
    assert store.expect_sound() == box.refs(plain) and len(box.refs(plain)) == 3

    # A ref that is rejected for its history takes no name from another.
    refspecs = ["unknown:refs/heads/x", "lone:refs/heads/x/y"]
    ours, stock = (box.git(job, "push", "--porcelain", url, *refspecs, ok=False) for url in urls)
    assert statuses(ours) == statuses(stock)
    assert store.expect_sound() == box.refs(plain) and "refs/heads/x/y" in box.refs(plain)


def hash_of(store, repository="app"):
    return store.box.out(store.replica("a", repository), "rev-parse", "--show-object-format")


def work_with_hash(box, hash_name):
    work = box.init(hash_name, f"--object-format={hash_name}")
    box.commit(work)
    return work


def test_create_chooses_the_hash_as_git_init_does(box):
    store = Store(box)
    box.run("git", "config", "--global", "init.defaultObjectFormat", "sha256")
    for name, options, env, expected in [
        ("config", [], {}, "sha256"),
        ("variable", [], {"GIT_DEFAULT_HASH": "sha1"}, "sha1"),
        ("option", ["--object-format=sha256"], {"GIT_DEFAULT_HASH": "md5"}, "sha256"),
        ("import", ["--from", work_with_hash(box, "sha1")], {}, "sha1"),
    ]:
        store.maka("create", name, *options, env=env)
        assert hash_of(store, name) == expected
    expect_named(store.maka("create", "bad", env={"GIT_DEFAULT_HASH": "md5"}, ok=False), "bad-config", "md5")


def test_the_first_push_sets_the_hash(store):
    box = store.box
    works = {name: work_with_hash(box, name) for name in ("sha1", "sha256")}
    for made, pushed in [("sha1", "sha256"), ("sha256", "sha1")]:
        url = store.create(made, f"--object-format={made}")
        store.maka("config", made, "receive.denyNonFastForwards", "true")
        box.run("git", "clone", url, f"early-{made}", env={"GIT_DEFAULT_HASH": made})
        box.git(works[pushed], "fetch", url, "refs/heads/*:refs/remotes/origin/*")
        box.git(works[pushed], "push", "--dry-run", url, "main")
        box.git(works[pushed], "push", url, "main:refs/one-level", ok=False)
        assert hash_of(store, made) == made
        with store.without("c"):
            box.git(works[pushed], "push", url, "main:topic")
        store.maka("repair")
        store.maka("verify", "--objects")
        assert hash_of(store, made) == pushed and list(store.expect_sound(made)) == ["refs/heads/topic"]

        result = box.git(box.path / f"early-{made}", "pull", ok=False)
        expect_refusal(result, "hash-mismatch", pushed)
        box.run("sh", "-c", f"{result.stderr.partition('directory: ')[2].splitlines()[0]} again-{made}")

        # The log still names its objects.
        box.git(works[pushed], "push", url, ":topic")
        expect_named(box.git(works[made], "push", url, "main", ok=False), "hash-mismatch")


@pytest.mark.parametrize("hash_name", ["sha1", "sha256"])
def test_a_clone_of_an_empty_repository_can_make_the_first_push(each_git, hash_name):
    box = each_git
    store = Store(box)
    other = {"sha1": "sha256", "sha256": "sha1"}[hash_name]
    url = store.create("app", f"--object-format={hash_name}")
    box.run("git", "clone", url, "clone", env={"GIT_DEFAULT_HASH": other})
    commit = store.push_commit(box.path / "clone")
    assert store.expect_sound() == {"refs/heads/main": commit}


@pytest.mark.parametrize("loser", ["sha1", "sha256"])
def test_a_first_push_that_is_overtaken_changes_nothing(box, loser):
    store = Store(box)
    url = store.create()
    works = {name: work_with_hash(box, name) for name in ("sha1", "sha256")}
    late = works.pop(loser)
    (winner,) = works.values()
    write_script(late / ".git/hooks/pre-push", f"unset GIT_DIR; git -C {winner} push {url} main")
    expect_named(box.git(late, "push", url, "main:other", ok=False), "hash-mismatch")
    assert store.expect_sound() == box.refs(winner)


def test_of_first_pushes_that_race_those_of_one_hash_win(box):
    store = Store(box)
    works = [work_with_hash(box, name) for name in ("sha1", "sha256")]
    for number in range(6):
        name = f"app-{number}"
        url = store.create(name, f"--object-format={works[number % 2].name}")
        pushes = {
            f"refs/heads/{work.name}-{twin}": (
                work,
                box.start("git", "push", url, f"main:{work.name}-{twin}", cwd=work),
            )
            for twin in "ab"
            for work in works
        }
        said = [push.communicate()[1] for _, push in pushes.values()]
        won = {
            ref: box.out(work, "rev-parse", "main")
            for ref, (work, push) in pushes.items()
            if push.returncode == 0
        }
        store.maka("repair", name)
        assert len(set(won.values())) == 1 and store.expect_sound(name) == won, said
