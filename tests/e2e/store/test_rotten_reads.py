"""Every kind of read turns from a replica with a rotten object file to a sound one, and pushes go on."""

import contextlib
import itertools
import os
import random
import shutil

import pytest
from handmade_packs import other_content, repack_by_hand
from outcomes import reachable_objects
from random_history import seeds
from specimens import add_history, flip_bit, loose_file, noise, overwrite, packs_of, swap_content
from stores import Store, use_fake_ssh

# This host's replica is read first, so with one such it is known which that is.
PLACES = {"mixed": ([False, True, True], "a"), "local": ([False] * 3, "ab"), "ssh": ([True] * 3, "ab")}


class Rotting:
    """A store with packed and loose objects, and what stock git reads from the same history."""

    def __init__(self, box, place="mixed", hash_name="sha1"):
        self.box, self.numbers = box, itertools.count()
        box.env["GIT_DEFAULT_HASH"] = hash_name
        are_remote, self.rotten_nodes = PLACES[place]
        self.store = Store(box, prefix=[use_fake_ssh(box) if is_remote else "" for is_remote in are_remote])
        self.work = work = box.init("work")
        box.git(work, "config", "uploadpack.allowFilter", "true")
        box.git(work, "tag", "-m", "old", "v1", add_history(box, work, 6)[1])
        box.git(work, "reset", "--hard")
        box.commit(work, "secret", b"not for archives\n")
        box.commit(work, ".gitattributes", b"secret export-ignore\n.gitattributes export-ignore\n")
        box.commit(work, "large", noise(20_000))
        self.url = self.store.create("app", "--from", work)
        self.store.maka("gc")
        for pack in (pack for node in "abc" for pack in packs_of(self.store.replica(node))):
            box.git(work, "index-pack", "--rev-index", pack)
        box.run("git", "clone", "--depth=2", f"file://{work}", "old")
        box.commit(work, "large", noise(20_000) + b"more")
        box.git(work, "tag", "-m", "new", "v2")
        box.git(work, "push", self.url, "main", "v2")
        self.expected = {}

    def read(self, kind, url):
        box, into = self.box, self.box.path / f"read-{next(self.numbers)}"
        if kind == "archive":
            return box.run("git", "archive", f"--remote={url}", "v2").stdout
        if kind == "list":
            return box.run("git", "ls-remote", "--symref", url, env={"MAKA_ROUTE": "handed-over"}).stdout
        if kind in ("update", "deepen", "worktree"):
            shutil.copytree(box.path / "old", into)
            box.git(into, "remote", "set-url", "origin", url)
            if kind == "worktree":
                box.git(into, "worktree", "add", "--detach", f"{into}-linked")
            box.git(into, "fetch", *["--deepen=2"] * (kind == "deepen"))
        else:
            options = {"full": [], "shallow": ["--depth=1"], "partial": ["--filter=blob:none"]}
            version = 0 if kind == "old protocol" else 2
            box.run(
                "git",
                "-c",
                f"protocol.version={version}",
                "clone",
                *options.get(kind, ["--depth=3"]),
                url,
                into,
            )
        # In a partial clone this fetches an old file.
        shown = box.out(into, "show", "v1:notes/text" if kind == "partial" else "origin/main:large")
        objects = reachable_objects(box, into, "--all", "--missing=allow-promisor")
        return box.refs(into), objects, shown

    def expect_right(self, *kinds):
        for kind in kinds:
            if kind not in self.expected:
                self.expected[kind] = self.read(kind, f"file://{self.work}")
            assert self.read(kind, self.url) == self.expected[kind], kind

    @contextlib.contextmanager
    def damaged(self, name, damage):
        """`name` is a pattern below the object directory."""
        paths = [
            path for node in self.rotten_nodes for path in (self.store.replica(node) / "objects").glob(name)
        ]
        assert paths
        contents = [path.read_bytes() for path in paths]
        for path in paths:
            damage(path)
        yield
        for path, content in zip(paths, contents, strict=True):
            path.unlink(missing_ok=True)
            path.write_bytes(content)

    def loose(self, revision):
        name = self.box.out(self.work, "rev-parse", revision)
        return f"{name[:2]}/{name[2:]}"


KINDS = ["full", "shallow", "partial", "old protocol", "update", "deepen", "worktree", "archive", "list"]


def random_damage(chance):
    share = chance.random()
    return chance.choice(
        [
            lambda path: flip_bit(path, int(share * path.stat().st_size)),
            lambda path: flip_bit(path, int((1 - share**3) * (path.stat().st_size - 1))),
            lambda path: overwrite(path, path.read_bytes()[: int(share * path.stat().st_size)]),
            lambda path: path.unlink(),
        ]
    )


@pytest.mark.parametrize(("place", "hash_name"), [("mixed", "sha1"), ("ssh", "sha256"), ("local", "sha1")])
@pytest.mark.parametrize("seed", seeds("1"))
def test_any_object_file_is_flipped_truncated_or_removed(each_git, place, hash_name, seed):
    rotting = Rotting(each_git, place, hash_name)
    chance = random.Random(f"{seed} {place} {each_git.run('git', 'version').stdout}")
    objects = rotting.store.replica("a") / "objects"
    kinds = itertools.cycle(chance.sample(KINDS, len(KINDS)))
    for path in sorted(objects.glob("*/*"), key=lambda path: (path.suffix, path.stat().st_size)):
        with rotting.damaged(str(path.relative_to(objects)), random_damage(chance)):
            rotting.expect_right(*itertools.islice(kinds, 2))


def test_damage_that_git_would_send_without_a_word(each_git):
    box = each_git
    rotting = Rotting(box)
    pack = packs_of(rotting.store.replica("a"))[0]
    entries = [line.split() for line in box.out(box.path, "verify-pack", "-v", pack).splitlines()]
    offsets = {words[0]: int(words[4]) for words in entries if len(words[0]) == 40}
    text = box.out(rotting.work, "rev-parse", "main:notes/text")

    with rotting.damaged("pack/*.pack", lambda path: flip_bit(path, offsets[text] + 10)):
        rotting.expect_right("shallow", "full", "old protocol", "archive")

    def point_at_another_blob(path):
        index = bytearray(path.read_bytes())
        place = 8 + 1024 + 24 * len(offsets) + 4 * sorted(offsets).index(text)
        index[place : place + 4] = offsets[box.out(rotting.work, "rev-parse", "main:secret")].to_bytes(
            4, "big"
        )
        overwrite(path, index)

    with rotting.damaged("pack/*.idx", point_at_another_blob):
        rotting.expect_right("shallow", "archive")
    with rotting.damaged(rotting.loose("main:large"), swap_content):
        rotting.expect_right("partial", "update", "worktree", "archive")


def test_an_object_that_is_only_consulted_is_lost(each_git):
    box = each_git
    rotting = Rotting(box)
    replica = rotting.store.replica("a")
    pack = packs_of(replica)[0].rename(box.path / "unpacked")
    box.run("sh", "-c", 'git unpack-objects <"$0"', pack, cwd=replica)
    # Git would archive the secret, make a delta on the wrong base, and not deepen at all.
    with rotting.damaged(rotting.loose("main:.gitattributes"), os.unlink):
        rotting.expect_right("archive")
    with rotting.damaged(rotting.loose("main~:large"), swap_content):
        rotting.expect_right("update")
    with rotting.damaged(rotting.loose("main~2"), os.unlink):
        rotting.expect_right("deepen")


def test_a_fetch_among_many_refs_and_a_push_go_on(box):
    rotting = Rotting(box)
    work, store = rotting.work, rotting.store
    box.run("git", "clone", rotting.url, "clone")
    commit = box.commit(work, "large", noise(20_000) + b"still more")
    lines = "".join(f"{commit} refs/pull/{number}/head\n" for number in range(8000))
    (work / ".git/packed-refs").write_text(lines)
    box.git(work, "push", "--quiet", rotting.url, "main", "refs/pull/*:refs/pull/*")
    with rotting.damaged(rotting.loose("main:large"), swap_content):
        said = box.git(box.path / "clone", "pull", env={"MAKA_LOG": "debug"}).stderr
        assert "very many refs" in said and "node 'a' failed, so another is tried" in said
        assert box.out(box.path / "clone", "rev-parse", "HEAD") == commit
    for name, damage in [("pack/*.idx", os.unlink), (rotting.loose("main"), lambda path: flip_bit(path, 30))]:
        with rotting.damaged(name, damage):
            commit = box.commit(work, "notes/text")
            box.git(work, "push", rotting.url, "main")
            assert store.refs()["refs/heads/main"] == commit


def test_nothing_wrong_is_served_when_every_replica_is_rotten(box):
    store = Store(box)
    work = store.with_clone()
    blob = box.out(work, "rev-parse", "main:file")
    for node in "abc":
        swap_content(loose_file(store.replica(node), blob))
    for command in (["archive", f"--remote={store.url()}", "main"], ["clone", "--depth=1", store.url()]):
        result = box.run("git", *command, ok=False)
        assert result.stdout == "" and "maka: damaged-object: " in result.stderr and blob in result.stderr


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_bad_request_gets_gits_words_and_blames_no_node(each_git, is_remote):
    box = each_git
    store = Store(box, prefix=use_fake_ssh(box) if is_remote else "")
    work = store.with_clone()
    for command, words in [
        (["archive", "--remote=origin", "nowhere"], "no such ref: nowhere"),
        (["archive", "--remote=origin", "main", "absent"], "did not match any files"),
        (["fetch", "--depth=1", "origin", "1" * 40], "not our ref"),
    ]:
        said = box.git(work, *command, ok=False).stderr
        assert words in said and "another is tried" not in said


def test_archives_take_gits_options_and_check_what_they_hold(box):
    rotting = Rotting(box)
    # Its own hash is all that shows a blob in this pack to be wrong.
    text = box.out(rotting.work, "rev-parse", "main:notes/text")
    repack_by_hand(box, rotting.store.replica("a"), {text: other_content})
    for arguments in (
        ["--prefix", "main", "--form", "zip", "-0", "v2", "notes"],
        ["main", "--", "./notes/../notes/t*"],
        ["main", ":(icase)NOTES"],
        ["main", "large"],
        ["--list"],
    ):
        ours, stock = (
            box.run("git", "archive", f"--remote={url}", *arguments) for url in (rotting.url, rotting.work)
        )
        assert ours.stdout == stock.stdout, arguments
        assert ("another is tried" in ours.stderr) == ("large" not in arguments and "--list" not in arguments)
    assert box.run("git", "archive", f"--remote={rotting.url}", "main:notes", "text").stdout.count(
        box.out(rotting.work, "show", "main:notes/text")
    )


def test_a_client_that_gives_up_leaves_no_scratch_files(box):
    store = Store(box, "a", "--replicas=1")
    box.commit(work := store.with_clone(), "large", noise(1 << 20))
    box.git(work, "push")
    scratch = box.path / "scratch"
    scratch.mkdir()
    script = 'git archive --remote="$0" main | head -c 1'
    assert box.run("sh", "-c", script, store.url(), env={"TMPDIR": scratch}).stderr == ""
    assert list(scratch.iterdir()) == []
