"""A real etcd at its quota, and each of its ways to refuse."""

import base64
import contextlib
import functools
import http.server
import re
import threading
import urllib.error

import pytest
from outcomes import expect_refusal
from servers import eventually, make_certificates, start_etcd
from stores import Store

each_release = pytest.mark.parametrize("release", ["system", "newest"])
QUOTA = 2 << 20
# One for each 16 KiB of the quota.
KEPT_REVISIONS = 128


def start_member(box, *options, **more):
    return start_etcd(box.path / "etcd", size=1, options=options, **more)


def ask(etcd, method, **body):
    return etcd.post(etcd.members[0], method, body)


def put(etcd, size):
    """As another user of the cluster. Returns the revision."""
    value = base64.b64encode(bytes(size)).decode()
    return int(ask(etcd, "kv/put", key="b3RoZXI=", value=value)["header"]["revision"])


def has_revision(etcd, revision):
    try:
        return bool(ask(etcd, "kv/range", key="b3RoZXI=", revision=revision))
    except urllib.error.HTTPError as error:
        assert b"compacted" in error.read()
        return False


def hint_in(result):
    return re.search("^hint: (.*)", result.stderr, re.MULTILINE)[1]


def expect_cause(box, url, cause, advice, *options):
    result = box.run("git", "maka", "init", "joined", "--catalog", url, *options, ok=False)
    expect_refusal(result, "catalog-unreachable", cause)
    assert advice in hint_in(result) and "majority" not in result.stderr, result.stderr


@each_release
def test_history_is_left_alone_until_it_fills_half_of_the_quota(box, release):
    with start_member(box, f"--quota-backend-bytes={QUOTA}", release=release) as etcd:
        store = Store(box, "a", "--replicas=1", "--catalog", etcd.url())
        work = store.with_clone()
        for _ in range(2 * KEPT_REVISIONS):
            put(etcd, 1)
        for _ in range(12):
            store.push_commit(work)
        assert has_revision(etcd, 2)

        # The size in use rises and falls by a twentieth as etcd rewrites pages, so go well past the half.
        while int(ask(etcd, "maintenance/status")["dbSizeInUse"]) <= QUOTA * 5 // 8:
            put(etcd, 3000)
        newest = put(etcd, 1)
        for _ in range(12):
            commit = store.push_commit(work)
        eventually(lambda: not has_revision(etcd, 2))
        assert has_revision(etcd, newest - KEPT_REVISIONS // 2)
        assert store.expect_sound() == {"refs/heads/main": commit}


@each_release
def test_at_its_quota_reads_go_on_and_the_hint_frees_it(box, release):
    with start_member(box, f"--quota-backend-bytes={QUOTA}", release=release) as etcd:
        store = Store(box, "a", "--replicas=1", "--catalog", etcd.url())
        work = store.with_clone()
        refs = store.refs()
        with pytest.raises(urllib.error.HTTPError):
            while True:
                put(etcd, 100_000)
        assert store.refs() == refs
        expect_refusal(store.maka("status", ok=False), "catalog-unreachable", "NOSPACE")
        commit = box.commit(work)
        result = box.git(work, "push", ok=False)
        expect_refusal(result, "catalog-unreachable", "NOSPACE")
        box.run("sh", "-c", hint_in(result).partition("with: ")[2])
        box.git(work, "push")
        assert store.expect_sound() == {"refs/heads/main": commit}


@each_release
def test_a_refusal_is_named_with_what_to_change(box, release):
    with start_member(box, "--max-request-bytes=4000", release=release) as etcd:
        member = etcd.members[0]
        expect_cause(box, etcd.url().replace("etcd:", "etcds:"), "does not speak TLS", "--cert-file")
        expect_cause(box, f"etcd://127.0.0.1:{member.peer_port}", "its peers", "--advertise-client-urls")

        store = Store(box, "a", "--replicas=1", "--catalog", etcd.url())
        store.create()
        result = store.maka("config", "app", "maka.accept", "write:refs/heads/" + "x" * 4000, ok=False)
        expect_refusal(result, "bad-request", "too large")
        assert "--max-request-bytes" in hint_in(result)

        alarm = {"memberID": ask(etcd, "maintenance/status")["header"]["member_id"], "alarm": "CORRUPT"}
        ask(etcd, "maintenance/alarm", action="ACTIVATE", **alarm)
        for command in (["status"], ["create", "other"]):
            expect_refusal(store.maka(*command, ok=False), "catalog-unreachable", "CORRUPT")
        ask(etcd, "maintenance/alarm", action="DEACTIVATE", **alarm)

        ask(etcd, "auth/user/add", name="root", options={"no_password": True})
        ask(etcd, "auth/role/add", name="root")
        ask(etcd, "auth/user/grant", user="root", role="root")
        ask(etcd, "auth/enable")
        expect_cause(box, etcd.url(), "user accounts", "--client-cert-auth")

        etcd.restart("--enable-grpc-gateway=false")
        expect_cause(box, etcd.url(), "gateway is off", "--enable-grpc-gateway")


def test_each_fault_of_tls_is_named(box):
    tls = make_certificates(box, box.path / "tls")
    authority = ["--cacert", "tls/ca.pem"]
    identity = ["--cert", "tls/client.pem", "--key", "tls/client.key"]
    with start_member(box, tls=tls) as etcd:
        # Without the proxy, which could cut off etcd's last words.
        url = f"etcds://127.0.0.1:{etcd.members[0].client_port}"
        expect_cause(box, url.replace("etcds:", "etcd:"), "only TLS", "etcds://")
        expect_cause(box, url, "is not trusted", "--cacert", "--cacert", "tls/stranger.pem", *identity)
        expect_cause(box, url, "cannot be read", "--cacert", "--cacert", "tls/ca.key", *identity)
        expect_cause(box, url, "wants a client certificate", "--cert and --key", *authority)
        expect_cause(box, url, "cannot be used", "matching", *authority, *identity[:3], "tls/server.key")
        etcd.restart(f"--cert-file={tls}/server-only.pem", f"--key-file={tls}/server-only.key")
        expect_cause(box, url, "gateway cannot reach its own member", "clientAuth", *authority, *identity)


class Impostor(http.server.BaseHTTPRequestHandler):
    def __init__(self, answer, *arguments):
        self.answer = answer
        super().__init__(*arguments)

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.wfile.write(self.answer)

    def do_GET(self):
        self.do_POST()


@pytest.mark.parametrize(
    "answer", [b"HTTP/1.0 404 No\r\n\r\n<html>", b'HTTP/1.0 200 OK\r\n\r\n{"ok":1}', b"SSH-2.0-OpenSSH\r\n"]
)
def test_what_is_not_etcd_is_never_taken_for_an_empty_one(box, answer):
    server = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Impostor, answer))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with server, contextlib.ExitStack() as stack:
        stack.callback(server.shutdown)
        expect_cause(box, f"etcd://127.0.0.1:{server.server_port}", "not etcd", "--advertise-client-urls")
