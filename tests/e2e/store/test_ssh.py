"""Nodes and the catalog behind a real sshd."""

import collections
import contextlib
import json
import re
import subprocess

import pytest
from outcomes import expect_named, expect_refusal
from sandbox import BIN
from specimens import add_history, loose_file, noise, write_script
from stores import NO_RENEWAL, USUAL_GRACE, Store, settings, use_fake_ssh
from testbed.proxy import DOWN, UP, Proxy


@pytest.fixture
def proxies(sshd):
    with contextlib.ExitStack() as stack:
        yield {name: stack.enter_context(contextlib.closing(Proxy(sshd.port))) for name in "abc"}


@pytest.fixture
def store(box, sshd, proxies):
    return Store(
        box,
        "abc",
        "--catalog",
        f"{sshd.url()}{box.path}/the catalog",
        prefix=[sshd.url(proxy.port) for proxy in proxies.values()],
    )


def calls_in(result):
    calls = collections.defaultdict(list)
    for target, call in re.findall(r"debug: call to=(.*) call=(\S+)", result.stderr):
        calls[target].append(call)
    return calls


def test_a_small_push_takes_four_round_trips_and_one_connection_for_each(box, sshd, store):
    work = store.with_clone()
    box.commit(work)
    logins = (sshd.directory / "log").read_text().count("Accepted publickey")
    calls = calls_in(box.git(work, "push", env={"MAKA_LOG": "debug"} | NO_RENEWAL))
    assert sorted(calls.values()) == [["inspect", "receive", "prepare", "apply"]] * 3 + [
        ["read", "acquire", "commit", "release"]
    ]
    assert (sshd.directory / "log").read_text().count("Accepted publickey") == logins + 4


def test_another_client_joins_and_the_store_outlives_its_catalog(box, sshd, store):
    work = store.with_clone()
    catalog = f"{sshd.url()}{box.path}/the catalog"
    box.run("git", "config", "--global", "core.sshCommand", box.env.pop("GIT_SSH_COMMAND"))
    box.run("git", "maka", "init", "joined", "--catalog", f" {catalog}/ ")
    box.run("git", "clone", "--depth=1", "maka::joined/app", "clone")
    with store.without("a"):
        commit = store.push_commit(box.path / "clone")
    (box.path / "the catalog").rename(box.path / "gone")
    expect_refusal(box.git(work, "push", ok=False), "catalog-unreachable")
    store.recover()
    assert store.expect_sound() == {"refs/heads/main": commit}


def test_a_silent_host_holds_up_neither_reads_nor_pushes(box, store, proxies):
    work = store.with_clone()
    proxies["a"].stalls = lambda link: True
    # Waiting for the node would run past the sandbox's own limit.
    env = settings({"maka.nodeTimeout": 600_000} | USUAL_GRACE)
    commit = store.push_commit(work, env=env, timeout=25)
    box.run("git", "clone", store.url(), "clone", env=env, timeout=25)
    assert box.out(box.path / "clone", "rev-parse", "HEAD") == commit


def test_connections_drop_in_the_middle_of_a_pack(box, store, proxies):
    work = store.with_clone()
    commit = box.commit(work, "large", noise(6 << 20))

    def cut(direction, *names):
        for name, proxy in proxies.items():
            proxy.cuts = lambda link, way, piece, name=name: (
                name in names and way == direction and link.forwarded[way] > 1 << 19
            )

    cut(UP, "a", "b")
    expect_refusal(box.git(work, "push", ok=False), "no-quorum")
    cut(UP)
    proxies["a"].stalls = lambda link: link.forwarded[UP] > 1 << 19
    scratch = box.path / "scratch"
    scratch.mkdir()
    box.git(work, "push", env={"TMPDIR": scratch} | settings({"maka.nodeGrace": 4000}))
    assert list(scratch.iterdir()) == []
    proxies["a"].cut_all()
    proxies["a"].heal()
    store.maka("repair")
    cut(DOWN, "a", "b")
    box.run("git", "clone", store.url(), "clone")
    box.fsck(box.path / "clone")
    assert store.expect_sound() == {"refs/heads/main": commit}


def test_a_fetch_turns_to_a_host_that_was_slow_at_first(box):
    use_fake_ssh(box)
    store = Store(box, "ab", "--replicas=2", prefix=["ssh://quick", "ssh://slow"])
    work = store.with_clone()
    loose_file(store.replica("a"), box.out(work, "rev-parse", "HEAD:file")).unlink()
    wait = f'case "$*" in *slow*) until test -e {box.path}/go; do sleep 0.05; done;; esac'
    ssh = write_script(box.path / "slow-ssh", f'{wait}\nexec {box.env["GIT_SSH_COMMAND"]} "$@"')
    with box.start(
        "git", "clone", store.url(), "clone", env={"GIT_SSH_COMMAND": ssh} | settings(USUAL_GRACE)
    ) as clone:
        is_retried = any("another is tried" in line for line in clone.stderr)
        (box.path / "go").touch()
        errors = clone.communicate()[1]
    assert is_retried and clone.returncode == 0, errors
    box.fsck(box.path / "clone")


def test_a_read_prefers_a_replica_on_this_host(box):
    store = Store(box, prefix=["", use_fake_ssh(box), use_fake_ssh(box)])
    store.with_clone()
    assert not calls_in(box.run("git", "clone", store.url(), "near", env={"MAKA_LOG": "debug"}))
    with store.without("a"):
        assert calls_in(box.run("git", "clone", store.url(), "far", env={"MAKA_LOG": "debug"}))


def test_what_answers_instead_of_maka_is_named(box, sshd):
    for command, subject in [
        (
            "PATH=/usr/bin:/bin git --exec-path=/nonexistent maka-is-not-here serve",
            "git-maka is missing there",
        ),
        ("echo maka-wire 1; cat >/dev/null", "speaks version '1'"),
        ("echo Welcome; git maka serve", "'Welcome' instead of Maka's greeting"),
        (None, "Permission denied"),
    ]:
        key = sshd.authorize(f"key{len(subject)}", command) if command else box.path / "no-key"
        env = {"GIT_SSH_COMMAND": sshd.client_command(key)}
        result = box.run(
            "git",
            "maka",
            "init",
            "store",
            "--replicas=1",
            f"--node=a={sshd.url()}{box.path}/node",
            env=env,
            ok=False,
        )
        expect_named(result, "node-down", subject)


def test_a_path_is_never_shell_syntax(box, sshd):
    store = Store(box, "a", "--replicas=1", prefix=sshd.url(), name="it's $(touch x); `touch y` -z")
    store.with_clone()
    store.expect_sound()
    assert not list(box.path.rglob("[xy]"))


def test_a_restricted_key_pushes_within_its_grants_and_does_nothing_else(box, sshd, store):
    work = store.with_clone()
    refs = store.refs()
    key = sshd.authorize("ci", f"git maka serve --root {box.path} --allow 'read,write:refs/heads/ci/*'")
    env = {"GIT_SSH_COMMAND": sshd.client_command(key)}
    refs["refs/heads/ci/1"] = box.commit(work)
    expect_refusal(
        box.git(work, "push", "origin", "main", "main:ci/1", env=env, ok=False),
        "not-granted",
        "refs/heads/main",
    )
    with store.without("c"):
        box.git(work, "push", "origin", "main:ci/2")
    box.git(work, "push", "origin", "main:ci/3", env=env)
    assert store.states()["c"] == "behind"
    with store.without("a"):
        expect_refusal(box.git(work, "push", "origin", "main:ci/4", env=env, ok=False), "no-quorum", "key")
    for command in (
        ["repair"],
        ["head", "app", "ci/1"],
        ["create", "new"],
        ["remove", "app"],
        ["recover", *store.node_options()],
    ):
        store.maka(*command, env=env, ok=False)
    assert store.refs() == refs | dict.fromkeys(
        ["refs/heads/ci/2", "refs/heads/ci/3"], refs["refs/heads/ci/1"]
    )

    outsider = sshd.authorize("outsider", f"git maka serve --root {box.home}")
    result = box.git(work, "fetch", env={"GIT_SSH_COMMAND": sshd.client_command(outsider)}, ok=False)
    expect_named(result, "not-granted", "path-outside-roots")


class Rewriter:
    """An ssh command that runs the host with options, and changes some of the bytes that go to it."""

    def __init__(self, box, options, *replacements):
        script = f"""
import os, subprocess, sys
host = subprocess.Popen(["git", "maka", "serve", *{options!r}], stdin=-1, stdout=-1, bufsize=0)
source, sink = (0, host.stdin.fileno()) if os.fork() else (host.stdout.fileno(), 1)
if sink == 1:
    host.stdin.close()
while piece := os.read(source, 1 << 20):
    for old, new in {replacements!r}:
        piece = piece.replace(old, new)
    os.write(sink, piece)
"""
        (box.path / "rewriter.py").write_text(script)
        self.env = {"GIT_SSH_COMMAND": f"/usr/bin/python3 -S {box.path}/rewriter.py"}


def test_the_host_judges_for_itself_when_the_client_does_not(box):
    store = Store(box, "a", "--replicas=1", prefix=use_fake_ssh(box))
    work = store.with_clone()
    store.push_commit(work, "main", "main:topic")
    refs = store.refs()
    # The client is told that it may do everything.
    allow = "read,write:refs/heads/topic"
    env = Rewriter(
        box, ["--allow", allow], (allow.encode(), b"read,write,force,delete".ljust(len(allow)))
    ).env
    box.commit(work)
    for refspec, subject in [
        ("main", "'write' on 'refs/heads/main'"),
        ("+main~2:topic", "'force'"),
        (":topic", "'delete'"),
    ]:
        expect_refusal(box.git(work, "push", "origin", refspec, env=env, ok=False), "not-granted", subject)
    assert store.refs() == refs
    box.git(work, "push", "origin", "main:topic", env=env)

    store.maka("config", "app", "maka.accept", "write")
    stamp = json.loads((store.node("a") / ".maka/node.json").read_text())
    node = {"path": str(store.node("a")), "wait": 0} | stamp
    assert b"maka.accept" in ask_host(box, {"call": "journal", "name": "app", "most": 1, "node": node}, allow)
    state = json.loads((store.replica("a") / "maka-state").read_text())["state"]
    state |= {
        "generation": state["generation"] + 1,
        "previous_transaction": state["transaction"],
        "transaction": "ff",
    }
    for epoch, answer in [(2**59, b"not-granted"), (1, b'"done"')]:
        proposal = {"next": state | {"token": {"epoch": epoch, "counter": 999}}, "changes": [], "author": ""}
        assert answer in ask_host(
            box, {"call": "prepare", "name": "app", "proposal": proposal, "node": node}, allow
        )


@pytest.mark.parametrize("commits", [0, 60])
def test_the_host_verifies_the_objects_that_it_receives(box, commits):
    store = Store(box, "a", "--replicas=1", prefix=use_fake_ssh(box))
    work = store.with_clone()
    content = noise(2000)
    add_history(box, work, commits + 1, "history", box.commit(work, "data", content))
    env = Rewriter(box, [], (content[100:110], bytes(10))).env
    expect_named(box.git(work, "push", "origin", "history", env=env, ok=False), "damaged-object")
    assert list(store.expect_sound()) == ["refs/heads/main"]


def frame(document):
    text = document if isinstance(document, bytes) else json.dumps(document).encode()
    return b"J%08x%s" % (len(text), text)


def ask_host(box, request, allow="read"):
    sent = b"maka-wire 2\n" + (request if isinstance(request, bytes) else frame(request))
    result = subprocess.run(
        [BIN / "git-maka", "serve", "--allow", allow],
        input=sent,
        capture_output=True,
        env=box.env,
        check=False,
    )
    assert result.returncode in (0, 1), result
    return result.stdout + result.stderr


def test_the_host_refuses_what_is_malformed_or_too_large(box):
    node = {"path": f"{box.path}/../x", "store": "1", "identity": "1", "wait": 0}
    for sent, answer in [
        (b"Jffffffff", b"longer than"),
        (b"D00000001x", b"out of place"),
        (frame(b"[" * 100_000), b"nested"),
        (frame({"call": "inspect"}), b"malformed"),
        (frame({"call": "describe", "name": "", "node": node}), b"plain, absolute path"),
        (frame({"call": "inspect"})[:-3], b"connection ended"),
    ]:
        assert answer in ask_host(box, sent)


def test_ssh_never_prompts_and_gets_only_checked_words(box):
    script = write_script(box.path / "spy", f'printf "%s\\n" "$@" >{box.path}/words; exit 255')
    box.run(
        "git",
        "maka",
        "init",
        "s",
        "--replicas=1",
        "--node=a=ssh://me@[::1]:2222/some/path",
        env={"GIT_SSH": script},
        ok=False,
    )
    words = (box.path / "words").read_text().splitlines()
    assert "BatchMode=yes" in words and words[-4:] == ["-p", "2222", "me@::1", "git maka serve"]


def test_a_talkative_ssh_does_not_stall(box):
    use_fake_ssh(box)
    talker = write_script(box.path / "talker", f'seq 200000 >&2\nexec {box.env["GIT_SSH_COMMAND"]} "$@"')
    box.env["GIT_SSH_COMMAND"] = str(talker)
    Store(box, "a", "--replicas=1", prefix="ssh://host").create()
