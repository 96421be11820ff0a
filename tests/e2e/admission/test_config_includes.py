"""Included config files count exactly where git says so, and the usual kinds start no `git config`."""

import pytest
from specimens import write_script

USUAL = [
    *[
        "gitdir:~/Team/",
        "gitdir:~/team/",
        "gitdir/i:~/team/",
        "gitdir:./Team/",
        "gitdir:~/link/",
        "gitdir:~/Tea",
    ],
    *[
        "gitdir:work/",
        "gitdir:ork/",
        "gitdir:work",
        "gitdir:work/.git",
        "gitdir:~/*/.git",
        "gitdir:~/*/*/.git",
    ],
    *["gitdir:~/**/.git", "gitdir:~/Team/**/work/", "gitdir:~/T**/.git", "gitdir:w?rk/", "gitdir:Team?work/"],
    *["onbranch:topic/a", "onbranch:topic/", "onbranch:topic", "onbranch:*", "onbranch:*/*", "onbranch:**/a"],
    *[
        "hasconfig:remote.*.url:maka::/**",
        "hasconfig:remote.*.url:maka::/*",
        "hasconfig:remote.*.url:ssh://**",
    ],
]
UNUSUAL = ["gitdir:[vw]ork/", "gitdir:[xy]ork/", "novelty:work"]


def test_a_grant_in_an_included_file_counts_where_git_reads_it(box):
    remote, work = box.init("remote.git", "--bare"), box.init("home/Team/work", "-b", "topic/a")
    box.git(work, "remote", "add", "origin", f"maka::{remote}")
    (box.home / "link").symlink_to("Team")
    (box.home / "rules").mkdir()
    (box.home / "rules/outer").write_text("[include]\npath = absent\npath = inner\n")
    (box.home / "rules/inner").write_text("[maka]\nallow = write\n")
    spy = write_script(box.path / "spy/git", f'touch {box.path}/asked; PATH="${{PATH#*:}}" exec git "$@"')
    env = {"GIT_DIR": ".git", "PWD": box.home / "link/work"}
    spied = env | {"PATH": f"{spy.parent}:{box.env['PATH']}"}
    verdicts = set()
    for condition in [None, *USUAL, *UNUSUAL]:
        section = f'includeIf "{condition}"' if condition else "include"
        (box.home / ".gitconfig").write_text(f"[{section}]\npath = ~/rules/outer\n")
        is_read = box.out(work, "config", "maka.allow", env=env, ok=None) == "write"
        result = box.run("git-remote-maka", "origin", remote, stdin="list\n", cwd=work, env=spied, ok=None)
        assert ("not-granted" in result.stderr) == is_read, condition
        assert (box.path / "asked").exists() == (condition in UNUSUAL), condition
        verdicts.add(is_read)
    assert verdicts == {True, False}


def test_a_circle_of_includes_is_an_error(box):
    remote = box.init("remote.git", "--bare")
    box.git(remote, "config", "include.path", "config")
    assert "bad-config" in box.run("git-remote-maka", "origin", remote, stdin="list\n", ok=False).stderr


@pytest.mark.parametrize(
    "pattern", ["remote.git/", "**/*.git/", "[r]emote.git/", "other.git/", "remote.git/x/"]
)
def test_a_condition_on_the_inside_of_a_bare_repository(each_git, pattern):
    """Git calls a bare repository `<path>/.`, which lies below `<path>/`."""
    box = each_git
    remote, work = box.remote_and_clone()
    (box.path / "rules").write_text("[receive]\ndenyDeletes = true\n[maka]\nallow = read\n")
    box.git(remote, "config", f"includeIf.gitdir:{pattern}.path", box.path / "rules")
    deleted = []
    for scheme in ("file://", "maka::"):
        box.git(remote, "branch", "--force", "topic", "main")
        deleted.append(box.git(work, "push", f"{scheme}{remote}", ":topic", ok=None).returncode == 0)
    assert deleted == 2 * [pattern in ("other.git/", "remote.git/x/")]
    pushed = box.git(remote, "push", f"maka::{box.init('target', '--bare')}", "main", ok=None)
    assert ("not-granted" in pushed.stderr) == (box.out(remote, "config", "maka.allow", ok=None) == "read")
