"""A push that `git send-pack` carries out for Maka works wherever it does through file://."""

import shutil

import pytest
from specimens import write_script


@pytest.fixture
def sides(each_git):
    remote, work = each_git.remote_and_clone()
    write_script(remote / "hooks/pre-receive", "cat >/dev/null")
    return each_git, remote, work


def push_both_ways(box, remote, work, *arguments, **more):
    """Returns what the push through Maka said."""
    twin = shutil.copytree(remote, box.path / "twin.git")
    box.git(work, "push", f"file://{twin}", *arguments, **more)
    result = box.git(work, "push", f"maka::{remote}", *arguments, **more)
    assert box.refs(remote) == box.refs(twin)
    shutil.rmtree(twin)
    return result.stderr


def test_a_quiet_push_of_many_refs_says_nothing(sides):
    box, remote, work = sides
    box.git(work, "update-ref", "--stdin", stdin="".join(f"create refs/tags/{n} main\n" for n in range(40)))
    assert push_both_ways(box, remote, work, "--quiet", "--tags") == ""


def test_a_stray_ref_whose_name_ends_with_the_pushed_one(sides):
    box, remote, work = sides
    box.git(remote, "update-ref", "refs/heads/refs/heads/topic", "main")
    for refspec in ("refs/heads/t*:refs/heads/t*", "topic:topic", ":topic"):
        box.git(work, "branch", "--force", "topic", box.commit(work))
        push_both_ways(box, remote, work, refspec)
    box.git(work, "branch", "refs/heads/topic")
    push_both_ways(box, remote, work, "--all")


def test_thousands_of_variables_stay_hidden(sides):
    box, remote, work = sides
    crowd = {f"A_SERVICE_WITH_A_VERY_LONG_NAME_{n}_PORT_TCP": "1" for n in range(3500)} | {"it's $odd": "1"}
    write_script(remote / "hooks/pre-receive", "env >../seen")
    box.commit(work)
    push_both_ways(box, remote, work, "main", env=crowd)
    seen = (box.path / "seen").read_text()
    assert "HOME=" in seen
    assert not any(word in seen for word in ("A_SERVICE", "MAKA_HIDDEN", "odd"))
