"""No credential is asked for, printed or passed on, and nothing foreign is left or removed."""

import re

import pytest
from helper_process import run_helper
from outcomes import ROUTES, expect_refusal, on_route
from specimens import add_history, write_script

SECRETS = {"CI_TOKEN": "s3cret", "DEPLOY_KEY": "s3cret", "SSH_AUTH_SOCK": "s3cret", "GIT_ASKPASS": "s3cret"}


def recorder(box):
    return f"env -0 >'{box.path}/seen'"


def recorded(box):
    return dict(entry.split("=", 1) for entry in (box.path / "seen").read_text().split("\0") if entry)


@pytest.mark.parametrize("log", ["", "debug", "json"])
@pytest.mark.parametrize(
    "url",
    [
        "maka://user:s3cret@team/app",
        "maka://s3cret@team/app",
        "maka://user:s3cret/x@team/app",
        "maka://user:a@s3cret@team/app",
        "maka::user:s3cret@team/app",
    ],
)
def test_a_password_is_refused_and_never_printed(box, url, log):
    result = box.run("git", "ls-remote", url, env={"MAKA_LOG": log}, ok=False)
    assert "credential-in-url" in result.stderr
    assert "s3cret" not in result.stdout + result.stderr


def test_a_password_is_refused_before_a_push(box):
    remote, _ = box.remote_and_clone()
    box.run("git", "config", "--global", "maka.team.path", box.path)
    result = run_helper(box, f"maka://user:s3cret@team/{remote.name}", "list for-push\n", ok=False)
    expect_refusal(result, "credential-in-url", "***@team")


@pytest.mark.parametrize("route", ROUTES)
def test_no_credential_helper_or_askpass_runs(box, route):
    remote, work = box.remote_and_clone()
    asker = write_script(box.path / "asker", f"touch '{box.path}/asked'")
    for key in ("credential.helper", "core.askPass"):
        box.run("git", "config", "--global", key, asker)
    box.env |= on_route(route) | {"GIT_ASKPASS": asker, "SSH_ASKPASS": asker}
    box.commit(work)
    box.git(work, "push")
    box.run("git", "clone", f"maka::{remote}", "clone")
    box.run("git", "ls-remote", "maka://user@team/app", ok=False)
    box.git(work, "fetch", env={"MAKA_ALLOW": ""}, ok=False)
    assert not (box.path / "asked").exists()


@pytest.mark.parametrize("hook", ["pre-receive", "update", "reference-transaction", "post-receive"])
def test_a_hook_sees_only_the_allowed_environment(each_git, hook):
    box = each_git
    remote, work = box.remote_and_clone()
    write_script(remote / "hooks" / hook, recorder(box))
    odd = {"ODD NAME'$(x)": "s3cret", "-i": "s3cret", "LANG": "C.UTF-8", "TMPDIR": box.path}
    box.git(work, "-c", "http.extraHeader=s3cret", "push", "origin", "main:topic", env=SECRETS | odd)
    seen = recorded(box)
    assert not [name for name, value in seen.items() if "s3cret" in value]
    assert (seen["HOME"], seen["LANG"], seen["TMPDIR"]) == (str(box.home), "C.UTF-8", str(box.path))
    assert seen["GIT_COMMITTER_NAME"] == "Test"
    assert "protocol.file" not in seen.get("GIT_CONFIG_PARAMETERS", "")


@pytest.mark.parametrize("with_worktree", [False, True], ids=["connect", "fetch-pack"])
def test_upload_pack_sees_only_the_allowed_environment(each_git, with_worktree):
    box = each_git
    remote, work = box.remote_and_clone()
    add_history(box, remote, 1, "topic")
    if with_worktree:
        box.git(work, "worktree", "add", "--quiet", "../linked")
    hook = write_script(box.path / "hook", recorder(box) + '\nexec "$@"')
    box.run("git", "config", "--global", "uploadpack.packObjectsHook", hook)
    options = ["-c", "http.extraHeader=s3cret", "-c", "maka.passEnv=BUILD_ID"]
    box.git(work, *options, "fetch", env=SECRETS | {"BUILD_ID": "7"})
    assert not [name for name, value in recorded(box).items() if "s3cret" in value]
    assert recorded(box)["BUILD_ID"] == "7"


def test_pass_env_widens_by_name_and_glob(box):
    remote, work = box.remote_and_clone()
    write_script(remote / "hooks/pre-receive", recorder(box))
    box.git(work, "config", "--global", "maka.passEnv", "CI_*")
    box.git(work, "config", "maka.passEnv", " ONE, TWO\r")
    box.git(remote, "config", "maka.passEnv", "DEPLOY_KEY")  # Not the remote's to ask for.
    box.git(
        work, "push", "origin", "main:topic", env=SECRETS | dict.fromkeys(["ONE", "TWO", "one"], "s3cret")
    )
    assert {name for name, value in recorded(box).items() if value == "s3cret"} == {"CI_TOKEN", "ONE", "TWO"}


def test_pass_env_never_passes_the_agent_or_the_local_repository(each_git):
    box = each_git
    remote, work = box.remote_and_clone()
    write_script(remote / "hooks/post-receive", recorder(box))
    local = {"GIT_WORK_TREE": work, "GIT_INDEX_FILE": work / ".git/index", "GIT_NO_REPLACE_OBJECTS": 1}
    box.git(work, "-c", "maka.passEnv=*", "push", "origin", "main:topic", env=SECRETS | local)
    seen = recorded(box)
    assert "CI_TOKEN" in seen
    barred = {"SSH_AUTH_SOCK", *box.out(work, "rev-parse", "--local-env-vars").split()}
    assert barred & set(seen) == {"GIT_DIR", "GIT_CONFIG_PARAMETERS"}
    assert seen["GIT_DIR"] == "."
    assert "passenv" not in seen["GIT_CONFIG_PARAMETERS"].lower()


def test_a_hooks_refusal_mentions_pass_env(box):
    remote, work = box.remote_and_clone()
    write_script(remote / "hooks/pre-receive", 'test -n "$CI_TOKEN"')
    assert "maka.passEnv" in box.git(work, "push", "origin", "main:topic", env=SECRETS, ok=False).stderr
    box.git(work, "-c", "maka.passEnv=CI_TOKEN", "push", "origin", "main:topic", env=SECRETS)


@pytest.mark.parametrize("route", ROUTES)
def test_only_files_that_git_defines_are_left_and_no_foreign_one_goes(box, route):
    remote, work = box.remote_and_clone()
    foreign = ["objects/tmp_obj_x", "objects/pack/tmp_pack_x", "refs/heads/other.lock", "index.lock", "notes"]
    for name in foreign:
        (remote / name).write_text("mine")
    scratch = box.path / "scratch"
    scratch.mkdir()
    box.env |= on_route(route) | {"TMPDIR": scratch}
    before = {path for path in remote.rglob("*") if path.is_file()}
    configs = {path: path.read_bytes() for path in (remote / "config", work / ".git/config")}
    add_history(box, work, 50, "large")
    box.commit(work)
    box.git(work, "push", "origin", "main")
    box.git(work, "push", "origin", "large", "main:short/lived")
    box.git(work, "push", "origin", ":short/lived")
    box.git(work, "fetch")
    after = {path for path in remote.rglob("*") if path.is_file()}
    defined = (
        r"objects/[0-9a-f]{2}/[0-9a-f]{38}|objects/pack/pack-[0-9a-f]{40}\.(pack|idx|rev)|refs/heads/large"
    )
    assert [path for path in after - before if not re.fullmatch(defined, str(path.relative_to(remote)))] == []
    assert before <= after
    assert {(remote / name).read_text() for name in foreign} == {"mine"}
    assert configs == {path: path.read_bytes() for path in configs}
    assert list(scratch.iterdir()) == []
