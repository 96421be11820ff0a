"""Config means to Maka what it means to git: its syntax, its values, and the files that count."""

import random
import shutil

import pytest
from outcomes import expect_named, routes_taken
from specimens import write_script
from tracing import run_traced

DEBUG = {"MAKA_LOG": "debug"}
ORDINARY = (
    '\ufeff[user]\r\n\tname = "Ann Müller" ; at work\r\n[core]\r\n\texcludesFile = ~/.gitignore\r\n'
    "\tautocrlf = Input\n\tabbrev = 12\n\tattributesFile = :(optional)~/.attributes\n"
    '[alias]\n\tlg = log \\\n\t\t--graph \\\n\t# --all\n\n\tsay = "!f() { echo \\"$1\\"; }; f"\n'
    '[url "ssh://host/"] insteadOf = work:\n[color.ui]\nflag\n[maintenance]\n\trepo = /srv/app'
)


def append(path, text):
    with path.open("a", newline="") as file:
        file.write(text)


def outcome_of_push(box, work, remote, scheme, *arguments, **more):
    """Pushes to a copy of the remote. Returns whether that worked, and the modes and values of its refs."""
    copy = remote.with_name("copy.git")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(remote, copy)
    result = box.git(work, "push", f"{scheme}{copy}", *arguments, ok=None, **more)
    refs = [path for path in (copy / "refs").rglob("*") if path.is_file()]
    return result.returncode == 0, {path: (path.stat().st_mode, path.read_text()) for path in refs}


def push_as_git_does(box, work, remote, *arguments, note="", **more):
    expected = outcome_of_push(box, work, remote, "file://", *arguments, **more)
    assert outcome_of_push(box, work, remote, "maka::", *arguments, **more) == expected, note
    return expected[0]


@pytest.fixture
def rewinding(each_git):
    """A remote, and a clone from which `main~:main` rewinds it."""
    remote, work = each_git.remote_and_clone()
    each_git.commit(work)
    each_git.git(work, "push")
    return remote, work


def test_a_grant_in_a_generated_file_counts_where_git_reads_it(each_git):
    box, chance, verdicts = each_git, random.Random(1), set()
    remote = box.init("remote.git", "--bare")
    pieces = ["x", " ", "\t", '"', '""', "\\\\", "#", "\r", "\n", "\n# c", "\nk = ", "\\\n", "\\\n", "\\\r\n"]
    for _ in range(60):
        text = f"[a]\nk = {''.join(chance.choices(pieces, k=4))}[maka]\nallow = write\n"
        (box.home / ".gitconfig").write_bytes(text.encode())
        listing = box.run("git", "config", "--list", ok=None)
        is_read = "maka.allow=write" in listing.stdout.splitlines()
        expected = "bad-config" if listing.returncode else "not-granted" if is_read else ""
        said = box.run("git-remote-maka", "origin", remote, stdin="list\n", ok=not expected).stderr
        assert expected in said, repr(text)
        verdicts.add(expected)
    assert len(verdicts) == 3


def test_a_push_with_ordinary_config_starts_no_process(box):
    remote, work = box.remote_and_clone()
    (box.home / ".gitconfig").write_bytes(ORDINARY.encode())
    tip = box.commit(work)
    _, trace = run_traced(box, ["-e", "trace=execve", "-z"], "git", "push", cwd=work)
    assert "git-remote-maka" in [line for line in trace.splitlines() if "execve(" in line][-1]
    assert box.refs(remote)["refs/heads/main"] == tip


def test_a_remotes_values_have_the_effect_that_they_have_on_git(each_git, rewinding):
    remote, work = rewinding
    start, verdicts = (remote / "config").read_text(), set()
    deny = "[receive]\ndenyNonFastForwards"
    (remote / "config.worktree").write_text(deny)
    (remote / "format").write_text("[extensions]\nworktreeConfig\nobjectFormat = sha256\n")
    for text in [
        *[f"{deny} = {value}" for value in ("0x0", "1k", "2g", '"0 "', "never", "")],
        f"{deny} = maybe\ndenyNonFastForwards = false",
        f"[alias]\nlg = log \\\n\t# --graph\n\n{deny}",
        *[
            f"[receive]\n{line}"
            for line in ("denyCurrentBranch = later", "denyDeletes = x", "keepAlive = 4g")
        ],
        *[f"[core]\nsharedRepository = {value}" for value in ("+660", '" 0640"', "-1", "8", "Group", "0440")],
        *[f"[core]\n{line}" for line in ("compression = 10", "abbrev = 2", "fileMode = x", "hooksPath")],
        "[core]\nhooksPath = ~no-such-user/hooks",
        "[push]\ndefault = Simple",
        "[user]\nname",
        "[extensions]\nobjectFormat = sha1",
        "[extensions]\npreciousObjects = very",
        "[core]\nrepositoryFormatVersion = 1\n[extensions]\nnovelty = a\tb",
        "[extensions]\nworktreeConfig",
        "[extensions]\nworktreeConfig\nworktreeConfig = false",
        "[include]\npath = format",
        "[include]\npath = format\n[a]\nb = c\td",
        "[include]\npath = :(optional)config.worktree",
    ]:
        (remote / "config").write_text(f"{start}{text}\n")
        verdicts.add(push_as_git_does(each_git, work, remote, "+main~:main", note=text))
    assert verdicts == {True, False}


def test_extensions_count_only_beside_a_format_version(each_git, rewinding):
    remote, work = rewinding
    (remote / "config").write_text("[extensions]\nobjectFormat = sha256\n")
    assert push_as_git_does(each_git, work, remote, "+main~:main")


def test_a_relative_global_file_is_looked_for_in_the_remote(each_git, rewinding):
    remote, work = rewinding
    (remote / "rules").write_text("[receive]\ndenyNonFastForwards\n")
    assert not push_as_git_does(each_git, work, remote, "+main~:main", env={"GIT_CONFIG_GLOBAL": "rules"})


def test_hooks_are_found_where_git_finds_them(each_git, rewinding):
    box, (remote, work), verdicts = each_git, rewinding, set()
    for directory in (box.home / "hooks", remote / "hooks", remote / "own"):
        write_script(directory / "pre-receive", "exit 1")
    for path in (":(optional)~/hooks", ":(optional)own", ":(optional)absent", ":(novelty)own", "~/hooks", ""):
        box.git(remote, "config", "core.hooksPath", path)
        verdicts.add(push_as_git_does(box, work, remote, "main:topic", note=path))
    assert verdicts == {True, False}


def test_an_unknown_value_is_handed_over_on_either_side(box):
    remote, work = box.remote_and_clone()
    box.commit(work)
    result = box.git(work, "-c", "pack.allowPackReuse=novelty", "push", env=DEBUG, ok=None)
    assert routes_taken(result) == ["handed-over"]
    append(remote / "config", "[uploadpack]\nallowFilter = novelty\n")
    for scheme in ("file://", "maka::"):
        assert "allowfilter" in box.run("git", "clone", f"{scheme}{remote}", "clone", ok=False).stderr


@pytest.mark.parametrize(
    "env",
    [
        {"GIT_CONFIG_NOSYSTEM": "maybe"},
        {"GIT_CONFIG_COUNT": "-1"},
        {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "maka_allow", "GIT_CONFIG_VALUE_0": "read"},
        {"GIT_CONFIG_PARAMETERS": "'a.b'='c''d.e'='f'"},
    ],
)
def test_a_variable_that_git_dies_of_is_an_error(box, env):
    remote = box.init("remote.git", "--bare")
    box.run("git", "config", "--list", env=env, ok=False)
    expect_named(
        box.run("git-remote-maka", "origin", remote, stdin="list\n", env=env, ok=False), "bad-config"
    )
