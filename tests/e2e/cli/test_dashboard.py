"""`git maka dashboard`: its server, and its page in headless Chromium."""

import contextlib
import http.client
import json
import os
import shutil
import socket
import sys

import pytest
from sandbox import expect_no_crash
from servers import eventually
from stores import Store
from unprivileged import NOBODY
from upkeep import contents, expect_refusals

MARKUP = "</script><img/src=x/onerror=alert(1)>&amp;@css@"


class Server:
    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().split()[1]
        self.address = ("127.0.0.1", int(self.url.strip("/").rpartition(":")[2]))

    def request(self, path, method="GET", **headers):
        with contextlib.closing(http.client.HTTPConnection(*self.address, timeout=30)) as connection:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def status_for(self, request):
        with socket.create_connection(self.address, timeout=30) as connection:
            connection.sendall(request)
            return int(connection.makefile("rb").readline().split()[1])

    def data(self):
        return json.loads(self.request("/data.json")[1])


@contextlib.contextmanager
def serving(store, *options, interval=1, inside=()):
    command = store.command("dashboard", "--port", "0", "--interval", interval, *options)
    with store.box.start(*inside, *command) as wrapper:
        try:
            yield Server(wrapper)
        finally:
            wrapper.terminate()  # git passes this on to git-maka.
            expect_no_crash(wrapper.communicate(timeout=30)[1])


class Page:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((found) => found.innerText)"
        return [" ".join(text.split()) for text in self.driver.execute_script(script, selector)]

    def names(self):
        return self.texts("tr.repository th")


@pytest.fixture(scope="module")
def page():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not shutil.which("chromium") or not shutil.which("chromedriver"):
        pytest.skip("chromium or chromedriver is not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "no-first-run", "window-size=1280,900", *(["no-sandbox"] * (os.geteuid() == 0))):
        options.add_argument(f"--{flag}")
    for feature in ("gpu", "quic", "background-networking", "component-update", "sync"):
        options.add_argument(f"--disable-{feature}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield Page(driver)


def test_the_server_is_read_only_and_answers_only_to_local_names(box):
    store = Store(box)
    store.with_clone()
    before = contents(store)
    with serving(store, interval=3600) as server:
        for host in ("localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:1"):
            assert server.request("/?from=bookmark", Host=host)[0] == 200
        for host in ("example.com", "localhost.example.com", "127.0.0.1.example.com:80", ""):
            status, body = server.request("/data.json", Host=host)
            assert status == 421 and "app" not in body
        assert server.status_for(b"GET / HTTP/1.0\r\n\r\n") == 421
        assert server.request("/", "HEAD") == (200, "")
        assert server.request("/", "POST")[0] == 405
        assert server.request("/../store/maka-store.json")[0] == 404
        assert server.request("/", Cookie="x" * 100_000)[0] == 431
        assert server.status_for(b"\x16\x03\x01 not HTTP\r\n\r\n") == 400

        with contextlib.ExitStack() as stack:
            for _ in range(200):
                stack.enter_context(socket.create_connection(server.address)).sendall(b"GET / HT")
            metrics = server.request("/metrics")[1]
        assert 'maka_replica_state{repository="app",node="a",state="current"} 1\n' in metrics
        assert "maka_store_health 0\n" in metrics and "maka_catalog_up 1\n" in metrics
        with store.without("a"):
            assert server.request("/metrics")[1] == metrics, "a request starts no scan"

        # Any other address of this machine would do, and this one needs no network.
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", server.address[1]))
        taken = store.maka("dashboard", "--port", server.address[1], ok=False)
        assert f"cannot listen on '127.0.0.1:{server.address[1]}'" in taken.stderr
    assert contents(store) == before


CLIENT = """
import socket, sys
host, port, *requests = sys.argv[1:]
for request in requests:
    with socket.create_connection((host, port)) as connection:
        connection.sendall(f"{request} HTTP/1.1\\r\\nHost: localhost\\r\\n\\r\\n".encode())
        connection.shutdown(socket.SHUT_WR)
        answer = connection.makefile("rb").read()
        print(answer.split()[1].decode(), b"secret" in answer)
"""
REQUESTS = ["GET /metrics", "GET /", "GET /data.json", "GET /metrics/../data.json", "HEAD /", "POST /none"]
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as several users")


def answers_to(box, server, user, host="127.0.0.1"):
    """For each of the requests, the status and whether the repository's name came with it."""
    command = [sys.executable, "-I", "-c", CLIENT, host, server.address[1], *REQUESTS]
    return box.run(*command, cwd="/", user=user).stdout.splitlines()


@needs_root
@pytest.mark.parametrize("lookup", ["netlink", "table"])
def test_it_answers_only_its_user_and_shows_a_scraper_only_the_metrics(box, lookup):
    store = Store(box, "a", "--replicas=1")
    store.create("secret")
    no_netlink = [
        "strace",
        "-f",
        "-o",
        box.path / "trace",
        "-e",
        "trace=connect",
        "-e",
        "inject=connect:error=EPERM",
    ]
    scrapers = ["--metrics-user", "nobody", "--metrics-user", "4242"]
    with serving(store, *scrapers, inside=[*no_netlink, "-D"] if lookup == "table" else []) as server:
        for host in ("127.0.0.1", "::ffff:127.0.0.1"):
            assert answers_to(box, server, 0, host) == ["200 True"] * 3 + [
                "404 False",
                "200 False",
                "405 False",
            ]
            assert answers_to(box, server, 4243, host) == ["403 False"] * 6
        for scraper in (NOBODY, 4242):
            assert answers_to(box, server, scraper) == ["200 True"] + ["403 False"] * 5
    assert lookup == "netlink" or "INJECTED" in (box.path / "trace").read_text()


@needs_root
def test_users_that_a_container_cannot_tell_apart_are_refused(box):
    if box.run("unshare", "--map-root-user", "true", ok=None).returncode != 0:
        pytest.skip("there are no user namespaces")
    store = Store(box, "a", "--replicas=1")
    store.create("secret")
    with serving(store, "--metrics-user", NOBODY, inside=["unshare", "--map-root-user"]) as server:
        assert answers_to(box, server, 0)[0] == "200 True"
        assert answers_to(box, server, 4243) == ["403 False"] * 6


def test_its_user_reaches_it_through_ssh(box, sshd):
    store = Store(box, "a", "--replicas=1")
    with serving(store) as server, socket.socket(socket.AF_UNIX) as connection:
        forward = f"-N -L ./tunnel:127.0.0.1:{server.address[1]} -p {sshd.port} 127.0.0.1"
        with (
            box.start("sh", "-c", f"exec {sshd.client_command()} {forward}") as tunnel,
            contextlib.chdir(box.path),
        ):
            try:
                eventually(lambda: connection.connect_ex("tunnel") == 0)
                connection.sendall(b"GET / HTTP/1.1\r\nHost: localhost:8000\r\n\r\n")
                assert connection.makefile("rb").readline() == b"HTTP/1.1 200 OK\r\n"
            finally:
                tunnel.terminate()


def test_the_file_is_for_its_owner_alone(box):
    output = box.path / "page.html"
    output.touch(0o644)
    Store(box, "a", "--replicas=1").maka("dashboard", "--output", output, umask=0)
    assert output.stat().st_mode & 0o777 == 0o600 and "<html" in output.read_text()


def test_the_file_shows_a_degraded_store_and_its_commands_mend_it(box, page):
    store = Store(box, "abcd", "--replicas", "4", "--zone", f"a={MARKUP}", name="it's a store")
    work = store.with_clone()
    for number in range(51):
        store.create(f"team/r{number:02}")
    with store.without("b"):
        store.push_commit(work, f"main:refs/heads/{MARKUP}", env={"GIT_COMMITTER_NAME": MARKUP})
    output = box.path / "page.html"
    store.maka("lock", "team/r07", "--", *store.command("dashboard", "--output", output))

    page.driver.get(output.as_uri())
    assert page.texts("h1") == ["Degraded"]
    assert page.texts("#totals dd") == ["4 of 4", "52", "51", "1", "0"]
    assert page.texts("tr.repository")[0] == "app ! degraded ✓ current ! behind ✓ current ✓ current"
    assert page.texts("#leases li")[0].startswith("team/r07 process ")
    assert page.texts("#nodes .tag") == [MARKUP] and page.texts("img") == []
    assert page.texts("#changes li")[0].count(MARKUP) == 2

    assert len(page.names()) == 50
    page.find("#next").click()
    assert page.names() == ["team/r49", "team/r50"]
    page.find("#attention").click()
    assert page.names() == ["app"]
    page.find("tr.repository button").click()
    assert f"{store.replica('b')}: it is at generation 2 of 3" in page.texts(".details")[0]
    page.find("#attention").click()
    page.find("body").send_keys("/R5 team")
    assert page.names() == ["team/r50"]

    colours = set()
    for scheme in ("dark", "light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        colours.add(page.find("body").value_of_css_property("background-color"))
    assert len(colours) == 2
    assert page.driver.execute_script("return performance.getEntriesByType('resource')") == []
    assert page.driver.get_log("browser") == []

    [command] = page.texts("#problems code")
    box.run("sh", "-c", command)
    output.write_text(store.maka("dashboard", "--output", "-").stdout)
    page.driver.refresh()
    assert page.texts("h1") == ["Healthy"] and page.texts("#problems li") == []
    assert page.texts("#repairs li")[0].startswith("app repair on b")


def test_the_page_follows_the_store_through_a_lost_quorum_and_a_lost_catalog(box, page):
    store = Store(box)
    work = store.with_clone()
    with serving(store) as server:
        page.driver.get(server.url)
        assert page.texts("h1") == ["Healthy"]
        page.find("#search").send_keys("ap")
        commit = store.push_commit(work)
        with store.without("a", "b"):
            eventually(lambda: page.texts("#nodes .badge") == ["✕ down", "✕ down", "✓ up"])
            eventually(lambda: page.texts("h1") == ["No quorum"])
            assert f"git maka node replace {store.path} a <location>" in page.texts("#problems code")
            assert commit[:7] in page.texts("#changes li")[0]
            (store.path / "catalog").rename(box.path / "lost")
        eventually(lambda: page.texts("h1") == ["Catalog unavailable"])
        assert page.names() == ["app"] and page.find("#outdated").is_displayed()
        assert page.find("#search").get_attribute("value") == "ap"
        assert "maka_catalog_up 0\n" in server.request("/metrics")[1]
        assert "maka_catalog_up 0\n" in store.maka("status", "--prometheus", ok=False).stdout
        assert "git maka recover" in store.maka("dashboard", "--output", "-").stdout

        [command] = page.texts("#problems code")
        box.run("sh", "-c", command)
        eventually(lambda: page.texts("h1") == ["Healthy"])
    eventually(lambda: page.texts("h1") == ["Out of date"])


def test_a_restored_catalog_is_shown_with_the_command_that_recovers_it(box, page):
    store = Store(box)
    work = store.with_clone()
    shutil.copytree(store.path, box.path / "copy")
    commit = store.push_commit(work)
    store.lose_catalog()
    shutil.copytree(box.path / "copy", store.path)
    store.maka("dashboard", "--output", "page.html")
    page.driver.get((box.path / "page.html").as_uri())
    [command] = page.texts("#problems code")
    assert f"hint: {command}\n" in store.maka("status", ok=False).stdout
    box.run("sh", "-c", command)
    assert store.expect_sound() == {"refs/heads/main": commit}


def test_bad_input(box):
    expect_refusals(
        Store(box),
        ("dashboard", ["--port", "65536"], "whole number"),
        ("dashboard", ["--interval", "0"], "whole number"),
        ("dashboard", ["--output", "page.html", "--port", "1"], "serves nothing"),
        ("dashboard", ["--metrics-user", "no such user"], "has no user 'no such user'"),
        ("dashboard", ["--metrics-user=-1"], "has no user"),
        ("dashboard", ["--output", box.home], "not a regular file"),
        ("dashboard", ["--output", box.path / "none/page.html"], "none/page.html"),
    )
    assert "not a store" in box.run("git", "maka", "dashboard", box.home, ok=False).stderr
