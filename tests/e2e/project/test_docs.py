"""The docs' examples run, their links lead somewhere, and they name every fault and command."""

import contextlib
import re

import pytest
from sandbox import ROOT
from specimens import write_script
from testbed.sshd import SSHD, Sshd

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples_in(page):
    """Blocks marked `sh` are meant to be run in order. Others show output, or need what a test lacks."""
    return "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL))


@contextlib.contextmanager
def three_hosts(box):
    """Makes `ssh host1` to `ssh host3` lead to real servers, each with an empty home of its own."""
    if SSHD is None:
        pytest.skip("sshd is not installed")
    with contextlib.ExitStack() as stack:
        config = ""
        for name in ("host1", "host2", "host3"):
            (box.path / name).mkdir()
            server = stack.enter_context(
                contextlib.closing(
                    Sshd(box.path / f"sshd-{name}", {"PATH": box.env["PATH"], "HOME": box.path / name})
                )
            )
            config += f"Host {name}\nHostName 127.0.0.1\nPort {server.port}\nIdentityFile {server.key}\n"
        (box.path / "ssh-config").write_text(config)
        client = server.client_command().replace("ssh -F none", f"/usr/bin/ssh -F {box.path}/ssh-config")
        wrapper = write_script(box.path / "bin/ssh", f'exec {client} "$@"')
        box.env["PATH"] = f"{wrapper.parent}:{box.env['PATH']}"
        yield


@pytest.mark.parametrize("page", [page for page in PAGES if examples_in(page)], ids=lambda page: page.name)
def test_the_examples_run(box, page):
    # `set -e` alone passes over a failure on the left of `&&`.
    script = examples_in(page).replace(" && ", " || exit; ")
    if page.name == "hosts.md":
        script = script.replace("git maka recover", "mv ~/../host1/maka ~/dead\ngit maka recover")
    with three_hosts(box) if page.name == "hosts.md" else contextlib.nullcontext():
        # No example may reach another machine.
        box.run("bash", "-exc", script, cwd=box.home, env={"GIT_ALLOW_PROTOCOL": "maka:file"})


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors_in(target)), (page.name, path, anchor)


def test_every_refusal_fault_and_command_is_documented(box):
    sources = [
        (ROOT / path).read_text() for path in ("lib/platform/base/error.cpp", "lib/admission/reason.cpp")
    ]
    lists = [re.findall(r"names = \{(.*?)\}", source, re.DOTALL)[-1] for source in sources]
    names = re.findall(r'"([a-z-]+)"', "".join(lists))
    assert len(names) > 40
    assert [name for name in names if f"| `{name}` |" not in (ROOT / "docs/admission.md").read_text()] == []
    commands = re.findall(
        r"^  ([a-z][a-z-]*(?: [a-z]+)?)  ", box.run("git", "maka", "-h").stdout, re.MULTILINE
    )
    assert len(commands) > 20
    assert [
        name for name in commands if f"git maka {name}" not in (ROOT / "docs/commands.md").read_text()
    ] == []
