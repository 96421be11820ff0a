"""The remote-helper protocol, as git sees it on the helper's pipes."""

import pytest
from helper_process import HelperProcess, run_helper
from outcomes import ROUTES, on_route, reachable_objects, stored_objects
from specimens import add_history, write_script


def test_capabilities(box):
    offered = run_helper(box, "anywhere", "capabilities\n").stdout.split()
    assert {"option", "connect", "fetch", "push"} <= set(offered)


@pytest.mark.parametrize(
    ("option", "answer"),
    [
        ("verbosity 2", "ok"),
        ("object-format", "ok"),
        ("object-format true", "ok"),
        ("depth 0", "ok"),
        ("from-promisor 1", "ok"),
        ('push-option "a\\tb"', "ok"),
        ("novelty true", "unsupported"),
        ("depth deep", "error"),
        ("atomic perhaps", "error"),
        ("cas refs/heads/main", "error"),
        ('push-option "open', "error"),
    ],
)
def test_options(box, option, answer):
    (line,) = run_helper(box, "anywhere", f"option {option}\n").stdout.splitlines()
    assert line.split()[0] == answer


@pytest.mark.parametrize("packed", [False, True])
def test_list_has_head_and_peeled_tags(box, packed):
    remote, work = box.remote_and_clone()
    box.git(remote, "tag", "--message", "One", "v1")
    tip, tag = box.out(work, "rev-parse", "HEAD"), box.out(remote, "rev-parse", "v1")
    if packed:
        box.git(remote, "gc", "--quiet")
    refs = [f"{tip} refs/heads/main", f"{tag} refs/tags/v1"]
    with HelperProcess(box, remote) as helper:
        assert helper.ask("list") == ["@refs/heads/main HEAD", *refs, f"{tip} refs/tags/v1^{{}}"]
        assert helper.ask("list for-push") == refs
    assert helper.returncode == 0


def test_an_unborn_head_is_not_listed(box):
    assert run_helper(box, box.init("empty.git", "--bare"), "list\n").stdout == "\n"


def test_a_push_never_goes_by_connect(box):
    remote, work = box.remote_and_clone()
    with HelperProcess(box, remote, work / ".git", on_route("handed-over")) as helper:
        assert helper.ask_line("connect git-receive-pack") == "fallback"


def test_a_handed_over_fetch_speaks_version_2(box):
    remote, work = box.remote_and_clone()
    with HelperProcess(box, remote, work / ".git", on_route("handed-over")) as helper:
        assert helper.ask_line("connect git-upload-pack") == ""
    assert helper.stdout.startswith("000eversion 2\n")


@pytest.mark.parametrize("route", ROUTES)
def test_stdout_carries_only_the_protocol(box, route):
    remote, work = box.remote_and_clone()
    old, tip = box.out(work, "rev-parse", "HEAD"), box.commit(work)
    if route == "handed-over":
        write_script(remote / "hooks/pre-receive", "echo ok refs/heads/from-the-hook")
    loud = "option progress true\noption verbosity 3\n"
    script = loud + "list for-push\npush main:refs/heads/main\n\n"
    pushed = run_helper(box, remote, script, work / ".git", on_route(route))
    assert pushed.stdout == f"ok\nok\n{old} refs/heads/main\n\nok refs/heads/main\n\n"
    assert "Writing objects" in pushed.stderr

    local = box.init("local.git", "--bare")
    fetched = run_helper(box, remote, loud + f"fetch {tip} refs/heads/main\n\n", local, on_route(route))
    assert [line for line in fetched.stdout.splitlines() if not line.startswith("lock ")] == ["ok", "ok", ""]
    assert stored_objects(box, local) == reachable_objects(box, remote, tip)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("flag", ["--progress", "--quiet", "--verbose"])
def test_progress_shows_only_when_git_asks(each_git, route, flag):
    box = each_git
    remote, work = box.init("remote.git", "--bare"), box.init("work.git", "--bare")
    add_history(box, work, 40)
    box.env["MAKA_ROUTE"] = route
    pushed = box.git(work, "push", flag, f"maka::{remote}", "main")
    cloned = box.run("git", "clone", flag, f"maka::{remote}", "clone")
    assert ("Writing objects: 100%" in pushed.stderr) == (flag == "--progress")
    assert ("Receiving objects: 100%" in cloned.stderr) == (flag == "--progress")


def test_each_ref_of_a_batch_gets_its_own_answer_in_gits_words(box):
    remote, work = box.remote_and_clone()
    box.commit(work)
    box.git(work, "push", "origin", "main", "main:leased", "main:refs/tags/v1")
    add_history(box, remote, 1, "ahead", "main")
    with HelperProcess(box, remote, work / ".git") as helper:
        helper.ask("list for-push")
        assert helper.ask_line(f"option cas refs/heads/leased:{'1' * 40}") == "ok"
        names = ["heads/main", "heads/ahead", "heads/leased", "tags/v1", "heads/new"]
        assert helper.push(*(f"HEAD~1:refs/{name}" for name in names), "HEAD:file:refs/blobs/one") == [
            "error refs/heads/main non-fast forward",
            "error refs/heads/ahead fetch first",
            "error refs/heads/leased stale info",
            "error refs/tags/v1 already exists",
            "ok refs/heads/new",
            "ok refs/blobs/one",
        ]


@pytest.mark.parametrize("flag", ["-h", "--version"])
def test_help_and_version(box, flag):
    assert "maka" in box.run("git-remote-maka", flag).stdout


def test_bad_usage(box):
    assert box.run("git-remote-maka", ok=False).returncode == 2
