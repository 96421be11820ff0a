"""The catalog on a real etcd cluster, moves between catalogs, and the contract that all of them keep."""

import contextlib
import re
import shutil
import signal

import fault_run
import pytest
from outcomes import expect_named, expect_refusal
from sandbox import BIN
from servers import make_certificates, start_etcd
from stores import NO_RENEWAL, USUAL_GRACE, Store, settings, use_fake_ssh
from testbed.proxy import DOWN, UP, Proxy

both_releases = pytest.mark.parametrize("etcd", ["system", "newest"], indirect=True)


def run_contract(box, suite, **env):
    """The suite itself is in tests/unit, where it runs on the embedded catalog and a local node."""
    program = shutil.copy(BIN.parent / "tests/unit/maka-unit-tests", box.path)
    (box.path / "maka-etcd").symlink_to(BIN / "maka-etcd")
    output = box.run(program, f"--test-suite={suite}", env=env).stdout
    assert re.search(r"test cases: +[1-9]", output), output


@both_releases
def test_the_catalog_contract_on_etcd(box, etcd):
    run_contract(box, "catalog contract", MAKA_TEST_CATALOG=etcd.url())


def test_the_catalog_contract_over_ssh(box, sshd):
    run_contract(box, "catalog contract", MAKA_TEST_CATALOG=f"{sshd.url()}{box.path}")


def test_the_node_contract_over_ssh(box, sshd):
    run_contract(box, "node contract", MAKA_TEST_HOST=sshd.url())


@both_releases
def test_it_fails_over_and_stops_without_a_quorum(box, etcd):
    store = Store(box, "abc", "--catalog", etcd.url())
    work = store.with_clone()
    requests = []
    etcd.members[0].clients.cuts = lambda link, way, piece: requests.extend(
        re.findall(rb"POST /v3/(\S+)", piece)
    )
    store.push_commit(work, env=NO_RENEWAL)
    assert requests == [b"kv/txn", b"lease/grant", b"kv/txn", b"kv/txn", b"lease/revoke"]

    etcd.members[0].kill()
    commit = store.push_commit(work)
    etcd.members[1].kill()
    box.commit(work)
    expect_refusal(box.git(work, "push", ok=False, timeout=25), "catalog-unreachable")
    etcd.heal()
    assert store.expect_sound() == {"refs/heads/main": commit}


def is_decision(piece):
    return b'"target":"VALUE"' in piece


def test_a_decision_whose_answer_is_lost_is_settled_by_reading_back(box, etcd):
    store = Store(box, "abc", "--catalog", etcd.url())
    work = store.with_clone()
    for lost in (UP, DOWN, "everything after it"):
        deciding = []

        def cuts(link, way, piece, lost=lost, deciding=deciding):
            if not deciding and is_decision(piece):
                deciding.append(link)
                return lost == UP
            return bool(deciding) and (link is deciding[0] or lost not in (UP, DOWN))

        for member in etcd.members:
            member.clients.cuts = cuts
        generation = store.status()["generation"]
        commit = box.commit(work)
        result = box.git(work, "push", ok=lost in (UP, DOWN))
        assert deciding
        etcd.heal()
        if lost not in (UP, DOWN):
            expect_refusal(result, "outcome-unknown")
            box.git(work, "push")
        assert store.expect_sound() == {"refs/heads/main": commit}
        assert store.status()["generation"] == generation + 1


@both_releases
def test_recover_after_a_snapshot_restore(box, etcd):
    store = Store(box, "abc", "--catalog", etcd.url("team"))
    work = store.with_clone()
    etcd.save_snapshot(box.path / "snapshot")
    for _ in range(5):
        commit = store.push_commit(work)
    old_token = store.status()["token"]
    etcd.restore_snapshot(box.path / "snapshot")
    box.commit(work)
    expect_refusal(box.git(work, "push", ok=False), "catalog-stale")
    store.recover()
    assert store.expect_sound() == {"refs/heads/main": commit}
    assert (old_token[:2], store.status()["token"][:2]) == ("1.", "2.")
    # A catalog that still hands out the old epoch's tokens gets nowhere.
    etcd.restore_snapshot(box.path / "snapshot")
    expect_refusal(box.git(work, "push", ok=False), "catalog-stale")
    assert box.refs(store.replica("a")) == {"refs/heads/main": commit}


def test_a_store_moves_through_every_catalog(box, etcd):
    store = Store(box)
    work = store.with_clone()
    store.create("second")
    tokens = []
    for number, url in enumerate(
        [f"{use_fake_ssh(box)}{box.path}/far", etcd.url("one"), etcd.url("one/more"), "embedded"]
    ):
        tokens.append(tuple(map(int, store.status()["token"].split("."))))
        old = box.path / f"old{number}"
        old.mkdir()
        shutil.copy(store.path / "maka-store.json", old)
        (old / "catalog").symlink_to(store.path / "catalog")
        store.maka("catalog move", url, "--dry-run")
        box.run("git", "ls-remote", f"maka::{old}/app")
        store.maka("catalog move", url)
        commit = store.push_commit(work)
        assert store.maka("list").stdout == "app\nsecond\n"
        expect_refusal(box.git(work, "push", f"maka::{old}/app", "main:stale", ok=False), "catalog-moved")
        if url != "embedded":
            box.run("git", "maka", "init", old, "--catalog", url)
            assert commit in box.run("git", "ls-remote", f"maka::{old}/app").stdout
    assert [epoch for epoch, _ in tokens] == [1, 2, 3, 4]
    other = Store(box, "abc", "--catalog", etcd.url("other"), name="other")
    expect_named(store.maka("catalog move", etcd.url("other"), ok=False), "bad-request", "has a store")
    expect_named(
        other.maka("catalog move", etcd.url("other").replace("127.0.0.1", "localhost"), ok=False),
        "bad-request",
    )
    other.create()
    store.expect_sound()


def test_tls_with_a_client_certificate(box):
    tls = make_certificates(box, box.path / "tls")
    identity = ["--cert", "tls/client.pem", "--key", "tls/client.key"]
    with start_etcd(box.path / "etcd", size=1, tls=tls) as etcd:
        store = Store(box, "abc", "--catalog", etcd.url(), "--cacert", "tls/ca.pem", *identity)
        store.with_clone()
        store.expect_sound()
        assert "PRIVATE KEY" not in (store.path / "maka-store.json").read_text()
        result = box.run(
            "git",
            "maka",
            "init",
            "joined",
            "--catalog",
            etcd.url(),
            "--cacert",
            "tls/stranger.pem",
            *identity,
            ok=False,
        )
        expect_refusal(result, "catalog-unreachable", "certificate")


@pytest.mark.stress
def test_several_clients_while_hosts_and_etcd_members_fail(box, sshd, etcd):
    with contextlib.ExitStack() as stack:
        hosts = [stack.enter_context(contextlib.closing(Proxy(sshd.port))) for _ in range(3)]
        store = Store(box, "abc", "--catalog", etcd.url(), prefix=[sshd.url(host.port) for host in hosts])
        store.create()

        def for_a_while(strike):
            def fault(run):
                strike(run)
                run.pause(2.5)
                etcd.heal()
                for host in hosts:
                    host.heal()

            return fault

        def servers_of(run):
            """The `git maka serve` processes below this test's sshd."""
            found = run.box.run("ps", "-eo", "pid=,ppid=,comm=").stdout.splitlines()
            parents = {
                int(pid): (int(parent), name)
                for pid, parent, name in (line.split(maxsplit=2) for line in found)
            }

            def is_below(pid):
                return pid in parents and (parents[pid][0] == sshd.pid or is_below(parents[pid][0]))

            return [pid for pid, (_, name) in parents.items() if name == "git-maka" and is_below(pid)]

        def signal_servers(*numbers):
            def fault(run):
                chosen = servers_of(run)[:2]
                for number in numbers:
                    fault_run.signal_each(chosen, number)
                    run.pause(1)

            return fault

        def drop_connections(run):
            for proxy in hosts + [member.clients for member in etcd.members]:
                proxy.cuts = lambda link, way, piece: (
                    run.chance.random() < (0.5 if is_decision(piece) else 0.01)
                )

        faults = [
            for_a_while(lambda run: etcd.leader().kill()),
            for_a_while(lambda run: etcd.leader().signal(signal.SIGSTOP)),
            for_a_while(lambda run: etcd.isolate(etcd.leader())),
            for_a_while(lambda run: setattr(run.chance.choice(hosts), "stalls", lambda link: True)),
            for_a_while(drop_connections),
            signal_servers(signal.SIGKILL),
            signal_servers(signal.SIGSTOP, signal.SIGCONT),
            fault_run.kill_clients,
            fault_run.stop_clients,
            fault_run.unmount_node,
            fault_run.repair,
        ]
        run = fault_run.FaultRun(
            store,
            settings({"maka.leaseLifetime": 2000, "maka.nodeTimeout": 4000} | USUAL_GRACE),
            fault_run.SEED,
            clients=3,
        )
        run.run(faults, fault_run.wanted_pushes(25), {"ok": 4})
        run.check()
