"""A real sshd at its default limits, and an ssh that other sessions share."""

import contextlib
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from outcomes import expect_named, expect_refusal
from servers import eventually
from specimens import write_script
from stores import Store, settings
from testbed.proxy import Proxy, free_port

both_releases = pytest.mark.parametrize("sshd", ["system", "newest"], indirect=True)


def one_host_store(box, url, nodes="abc"):
    return Store(box, nodes, f"--replicas={len(nodes)}", f"--catalog={url}{box.path}/catalog", prefix=url)


def log_of(sshd):
    return (sshd.directory / "log").read_text()


def count_tries(box):
    """Returns a function that says how often ssh was started since its last call."""
    tries = box.path / "tries"
    ssh = write_script(box.path / "counting-ssh", f'echo >>{tries}\nexec {box.env["GIT_SSH_COMMAND"]} "$@"')
    box.env["GIT_SSH_COMMAND"] = str(ssh)

    def count():
        number = len(tries.read_text())
        tries.unlink()
        return number

    return count


@pytest.mark.stress
@both_releases
def test_a_burst_of_pushes_clones_and_reports_gets_through(box, sshd):
    store = one_host_store(box, sshd.url())
    work = store.with_clone()
    commands = [["git", "-C", work, "push", "origin", f"main:job-{number}"] for number in range(8)]
    commands += [["git", "clone", store.url(), f"clone-{number}"] for number in range(4)]
    commands += [store.command("status")] * 2
    with ThreadPoolExecutor(len(commands)) as pool:
        list(pool.map(lambda command: box.run(*command), commands))
    assert len(store.expect_sound()) == 9


@pytest.mark.parametrize("option", ["", "-q"])
def test_it_waits_until_sshd_has_room(box, sshd, option):
    store = one_host_store(box, sshd.url(), "a")
    work = store.with_clone()
    commit = box.commit(work)
    env = {"GIT_SSH_COMMAND": f"{box.env['GIT_SSH_COMMAND']} {option}", "MAKA_LOG": "debug"}
    with contextlib.ExitStack() as logins:
        # From 100 unfinished logins on, it turns every connection away.
        unfinished = 0
        while unfinished < 100:
            login = logins.enter_context(socket.create_connection(("127.0.0.1", sshd.port)))
            if login.recv(4) == b"SSH-":
                unfinished += 1
            else:
                login.close()
        push = box.start("git", "push", cwd=work, env=env)
        assert any("debug: reconnect" in line for line in push.stderr)
    errors = push.communicate()[1]
    assert push.returncode == 0 and "debug1" not in errors, errors
    assert store.expect_sound() == {"refs/heads/main": commit}


def test_what_would_fail_again_is_not_tried_again(box, sshd):
    def join(port=None):
        return box.run("git", "maka", "init", "store", f"--catalog={sshd.url(port)}/catalog", ok=False)

    box.env["GIT_SSH_COMMAND"] = sshd.client_command(box.path / "no-key")
    tries = count_tries(box)
    expect_named(join(), "catalog-unreachable", "Permission denied")
    assert tries() == 1
    expect_named(join(free_port()), "catalog-unreachable", "Connection refused")
    assert tries() == 1
    with contextlib.closing(Proxy(free_port())) as dead_end:
        expect_refusal(join(dead_end.port), "catalog-unreachable", "dropped 8 connections")
    assert tries() == 8


@both_releases
def test_a_login_that_is_no_longer_needed_is_finished(box, sshd):
    """Since OpenSSH 9.8, a client that hangs up in the middle earns its address a penalty."""
    with contextlib.closing(Proxy(sshd.port)) as slow:
        store = Store(box, prefix=["", "", sshd.url(slow.port)])
        store.with_clone()
        eventually(lambda: not slow.links)
        logins = log_of(sshd).count("Accepted publickey")
        slow.stalls = lambda link: True
        env = settings({"maka.nodeTimeout": 1000}) | {"GIT_SSH_COMMAND": f"exec {sshd.client_command()}"}
        store.maka("status", env=env, ok=False)
        slow.heal()
        eventually(lambda: log_of(sshd).count("Accepted publickey") > logins)


@pytest.mark.parametrize(
    ("persist", "ending"),
    [("no", "exit"), ("no", "timeout"), ("no", "relay"), ("no", "script"), ("1", "exit"), ("1", "timeout")],
)
def test_sessions_that_share_its_ssh_outlive_it(box, sshd, persist, ending):
    with contextlib.closing(Proxy(sshd.port)) as host:
        store = Store(box, "a", "--replicas=1", prefix=sshd.url(host.port))
        work = store.with_clone()
        box.commit(work)
        ssh = f"{box.env['GIT_SSH_COMMAND']} -oControlMaster=auto -oControlPersist={persist} -S ../shared"
        # It stops at its first words until it is let go, so that the other session can join.
        wait = f"until test -e {box.path}/go; do sleep 0.02; done"
        gate = f"{box.path}/input$$"
        ssh_with_gate = write_script(
            box.path / "ssh",
            f"mkfifo {gate}\nexec 3<&0\n({wait}; exec cat) <&3 >{gate} 2>/dev/null &\n"
            f'{"" if ending == "script" else "exec"} {ssh} "$@" <{gate}',
        )
        archive = ["archive", f"--remote={store.url()}", "--output=archive", "main"]
        command = archive if ending in ("relay", "script") else ["push"]
        env = {"GIT_SSH_COMMAND": f"exec {ssh_with_gate}"}
        env |= settings({"maka.nodeTimeout": 3000}) if ending == "timeout" else {}
        with box.start("git", *command, cwd=work, env=env) as git:
            eventually((box.path / "shared").exists)
            with box.start("sh", "-c", f"{ssh} -p {host.port} 127.0.0.1 'echo in; cat'", cwd=work) as other:
                assert other.stdout.readline() == "in\n" and len(host.links) == 1
                host.stalls = lambda link: ending == "timeout"
                (box.path / "go").touch()
                errors = git.communicate(timeout=60)[1]
                assert (git.returncode == 0) == (ending != "timeout"), errors
                host.heal()
                assert other.communicate("still here\n", timeout=60)[0] == "still here\n"
                assert other.returncode == 0
        eventually(lambda: not host.links)
