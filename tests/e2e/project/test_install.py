"""What `cmake --install` and the packages put in place works with nothing from the build directory."""

import os
import re
import shutil
import socket
from pathlib import Path

import pytest
from sandbox import BIN, ROOT

PROGRAMS = sorted(source.stem for source in (ROOT / "git-remote-maka").glob("*.cpp"))
COMPLETION = ROOT / "scripts" / "completion"


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def install(box, how):
    """Returns the prefix."""
    if not (BIN.parent / "git-maka.1").exists():
        pytest.skip("MAKA_BIN is not in a CMake build directory in which everything is built")
    prefix, stage = box.path / "some prefix", box.path / "stage"
    if how in ("moved", "destdir"):
        command = [tool("cmake"), "--install", BIN.parent, "--prefix", prefix]
        box.run(*command, env={"DESTDIR": stage if how == "destdir" else None})
        assert prefix.exists() == (how == "moved")
        return prefix.rename(stage) if how == "moved" else stage / prefix.relative_to("/")
    if how == "deb":
        tool("dpkg-shlibdeps")
    box.run(tool("cpack"), "-G", how.upper(), "--config", BIN.parent / "CPackConfig.cmake", "-B", "packages")
    [package] = (box.path / "packages").glob("maka*")
    if how == "tgz":
        shutil.unpack_archive(package, stage)
        return next(stage.iterdir())
    assert {"git", "libc6"} <= set(
        re.split(r"[ ,\n]", box.run("dpkg-deb", "--field", package, "Depends").stdout)
    )
    (stage / "var/lib/dpkg").mkdir(parents=True)
    box.run("dpkg", f"--root={stage}", "--log=/dev/null", "--force-depends,not-root", "--install", package)
    return stage / "usr"


@pytest.mark.parametrize(
    "how", ["moved", "destdir", *(pytest.param(kind, marks=pytest.mark.stress) for kind in ("tgz", "deb"))]
)
def test_installed_programs_clone_and_push(box, how):
    remote, _ = box.remote_and_clone()
    prefix = install(box, how)
    assert sorted(program.name for program in (prefix / "bin").iterdir()) == PROGRAMS
    assert (prefix / "share/bash-completion/completions/git-maka").is_file()
    assert (prefix / "share/zsh/site-functions/_git-maka").is_file()

    box.env["PATH"] = os.pathsep.join([str(prefix / "bin"), *box.env["PATH"].split(os.pathsep)[1:]])
    for program in PROGRAMS:
        assert box.run(program, "--version").stdout.startswith("maka ")
    box.run("git", "clone", f"maka::{remote}", "clone")
    commit = box.commit(box.path / "clone")
    box.git(box.path / "clone", "push")
    assert box.refs(remote) == {"refs/heads/main": commit}
    box.fsck(remote)


def test_maka_etcd_is_found_beside_the_program(box):
    program = install(box, "moved") / "bin/git-maka"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        command = [program, "init", "store", "--catalog", f"etcd://127.0.0.1:{port}"]
        # These are libcurl's words, and only maka-etcd has that.
        assert f"127.0.0.1 port {port}" in box.run(*command, env={"PATH": "/usr/bin:/bin"}, ok=False).stderr


def commands_of(box):
    return re.findall(r"(?m)^  ([a-z][a-z-]*(?: [a-z-]+)?)  ", box.run("git-maka", "-h").stdout)


def test_git_help_shows_all_of_each_programs_help(box):
    tool("man")
    prefix = install(box, "moved")

    def page(*command):
        result = box.run(*command, env={"MANPATH": prefix / "share/man", "MANROFFOPT": "-ww -rHY=0"})
        assert result.stderr == ""
        return " ".join(result.stdout.split())

    def expect_within(text, *command):
        for line in box.run(*command, "-h").stdout.splitlines():
            assert line == "options:" or " ".join(line.removeprefix("usage:").split()) in text

    expect_within(page("git", "help", "remote-maka"), "git-remote-maka")
    expect_within(page("man", "maka-inspect"), "maka-inspect")
    text = page("git", "help", "maka")
    assert "node add" in commands_of(box)
    for command in commands_of(box):
        expect_within(text, "git-maka", *command.split())


def complete_in_bash(box, line):
    """Through git's own completion, which finds Maka's by its name."""
    framework = Path("/usr/share/bash-completion")
    if not (framework / "bash_completion").exists():
        pytest.skip("bash-completion is not installed")
    (box.path / "completions").mkdir(exist_ok=True)
    for name in ("git-maka", "maka-inspect"):
        shutil.copy(COMPLETION / "maka.bash", box.path / "completions" / name)
    script = f"""
        . {framework}/bash_completion
        COMP_LINE=$1 COMP_POINT=${{#1}}
        read -ra COMP_WORDS <<<"$1"
        [[ $1 == *' ' ]] && COMP_WORDS+=('')
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        __load_completion "${{COMP_WORDS[0]}}"
        [[ $(complete -p "${{COMP_WORDS[0]}}") =~ -F\\ ([^ ]+) ]] || exit
        "${{BASH_REMATCH[1]}}" "${{COMP_WORDS[0]}}"
        echo "${{COMPREPLY[@]}}"
    """
    return set(
        box.run("bash", "-c", script, "bash", line, env={"BASH_COMPLETION_USER_DIR": box.path}).stdout.split()
    )


def complete_in_zsh(box, line):
    """Presses Tab in a real line editor, and notes what is offered."""
    (box.path / "functions").mkdir(exist_ok=True)
    shutil.copy(COMPLETION / "maka.zsh", box.path / "functions" / "_git-maka")
    (box.home / ".zshrc").write_text("""
        fpath=($PWD/functions $fpath)
        autoload compinit && compinit -u
        compadd() {
            local -a offered
            [[ " $* " == *" -"[OAD]" "* ]] || builtin compadd -O offered "$@"
            print -rl -- $offered >>offered
            builtin compadd "$@"
        }
        finish() { zle complete-word; exit }
        zle -N finish && bindkey '^I' finish
        print ready
    """)
    (box.path / "offered").write_text("")
    script = """
        zmodload zsh/zpty && zpty shell zsh -di
        zpty -r shell seen '*ready*' && zpty -wn shell "$1"$'\\t'
        while zpty -r shell seen; do :; done
    """
    box.run(tool("zsh"), "-fc", script, "zsh", line, env={"TERM": "dumb"}, timeout=60)
    return set((box.path / "offered").read_text().split())


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_zsh])
def test_completion(box, complete):
    assert complete(box, "git maka ") == {command.split()[0] for command in commands_of(box)}
    assert complete(box, "git maka node ") == {"add", "drain", "replace"}
    assert complete(box, "git maka init store --re") == {"--replicas"}
    assert complete(box, "git-maka node add --z") == {"--zone"}
    assert complete(box, "maka-inspect --") == {"--op", "--ref", "--json", "--doctor", "--help", "--version"}
