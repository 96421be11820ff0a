"""What the three programs share: help, version and usage errors."""

import re

import pytest

PROGRAMS = ["git-remote-maka", "maka-inspect", "git-maka"]


@pytest.mark.parametrize("program", PROGRAMS)
def test_help_and_version(box, program):
    for option in ["-h", "--help"]:
        result = box.run(program, option)
        assert result.stdout.startswith("usage: ")
        assert result.stderr == ""
    assert re.fullmatch(r"maka \d+\.\d+\.\d+\n", box.run(program, "--version").stdout)


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("arguments", [[], ["--no-such-option"]])
def test_bad_usage_exits_with_2(box, program, arguments):
    result = box.run(program, *arguments, ok=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("maka: usage: ")


def test_every_listed_subcommand_has_help(box):
    names = re.findall(r"^  ([a-z][a-z-]*(?: [a-z]+)?)  ", box.run("git", "maka", "-h").stdout, re.MULTILINE)
    assert {"setup", "adopt", "unlock", "lfs-agent"} <= set(names)
    for name in names:
        assert box.run("git", "maka", *name.split(), "-h").stdout.startswith(f"usage: git maka {name}")
        assert box.run("git", "maka", *name.split(), "--no-such-option", ok=False).returncode == 2


@pytest.mark.parametrize(("typed", "meant"), [("unlokc", "unlock"), ("set-up", "setup"), ("adop", "adopt")])
def test_a_misspelt_subcommand_gets_a_suggestion(box, typed, meant):
    result = box.run("git", "maka", typed, ok=False)
    assert result.returncode == 2
    assert f"did you mean '{meant}'?" in result.stderr


def test_nothing_is_suggested_for_an_unrelated_word(box):
    assert "there is no command 'xylophone'\n" in box.run("git", "maka", "xylophone", ok=False).stderr
