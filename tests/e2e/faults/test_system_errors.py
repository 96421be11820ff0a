"""Single system calls fail, as on a dying disk. The helper must never answer as if they had worked."""

import itertools
import os
import re
import shutil
import signal
import time

import pytest
from outcomes import expect_named, file_contents, lock_files
from specimens import write_script
from tracing import run_traced

READS = ["/^open", "/stat|access", "/^(read|getdents|mmap)"]


def run_failing(box, calls, path, script, ok=None):
    """Runs the helper with EIO from those calls on that path. None if it made no such call."""
    options = ["-P", path, "-e", f"inject={calls}:error=EIO"]
    helper = ["git-remote-maka", "origin", box.path / "remote.git"]
    result, log = run_traced(
        box, options, *helper, stdin=script, env={"GIT_DIR": box.path / "work/.git"}, ok=ok
    )
    return result if "INJECTED" in log else None


@pytest.mark.parametrize(
    "name", ["HEAD", "packed-refs", "refs", "refs/heads", "refs/heads/main", "refs/heads/a"]
)
def test_a_read_error_never_shortens_the_list(box, name):
    remote, work = box.remote_and_clone()
    box.git(remote, "tag", "packed")
    box.git(remote, "pack-refs", "--all")
    box.commit(work)
    box.git(work, "push", "origin", "main", "main:a/b")
    whole = box.run("git-remote-maka", "origin", remote, stdin="list\n").stdout
    results = list(filter(None, (run_failing(box, calls, remote / name, "list\n") for calls in READS)))
    assert results
    for result in results:
        assert result.stdout == (whole if result.returncode == 0 else "")
        assert result.returncode == 0 or "Input/output error" in result.stderr


@pytest.mark.parametrize("calls", READS)
@pytest.mark.parametrize(
    "rule", ["remote.git/config", "work/.git/config", "home/.gitconfig", "home/included"]
)
def test_a_read_error_never_lifts_a_grant(box, rule, calls):
    remote, _ = box.remote_and_clone()
    key = "maka.accept" if rule.startswith("remote") else "maka.allow"
    box.run("git", "config", "--file", rule, key, "read")
    if rule == "home/included":
        box.run("git", "config", "--global", "include.path", "included")
    assert run_failing(box, calls, box.path / rule, "push main:refs/heads/topic\n\n")
    assert list(box.refs(remote)) == ["refs/heads/main"]


def test_a_read_error_never_lifts_a_root(box):
    remote, _ = box.remote_and_clone()
    alternates = remote / "objects/info/alternates"
    alternates.write_text(f"{box.path}/work/.git/objects\n")
    box.env["MAKA_ROOTS"] = remote
    assert any([run_failing(box, calls, alternates, "list\n", ok=False) for calls in READS])


def test_a_hook_that_cannot_be_looked_at_is_left_to_git(box):
    remote, _ = box.remote_and_clone()
    hook = write_script(remote / "hooks/pre-receive", "exit 1")
    assert run_failing(box, "/stat", hook, "push main:refs/heads/topic\n\n")
    assert list(box.refs(remote)) == ["refs/heads/main"]


@pytest.mark.parametrize("calls", ["/^open", "/stat|access", "/^getdents"])
@pytest.mark.parametrize("error", ["EIO", "ESTALE"])
def test_an_error_that_a_second_look_clears_up_is_no_failure(box, calls, error):
    """FUSE and NFS answer so for a directory that `git gc` removes at that moment."""
    remote, work = box.remote_and_clone()
    box.git(work, "push", "origin", "main:a/b")
    helper = ["git-remote-maka", "origin", remote]
    options = [f"-P{remote}/refs/heads/a", f"-P{remote}/refs", "-e", f"inject={calls}:error={error}:when=1"]
    result, log = run_traced(box, options, *helper, stdin="list\n")
    assert "INJECTED" in log and result.stdout == box.run(*helper, stdin="list\n").stdout


@pytest.mark.parametrize("call", ["rename", "link", "unlink", "mkdir", "chmod"])
def test_a_directory_that_is_removed_during_a_write_fails_no_push(box, call):
    remote, work = box.remote_and_clone()
    box.git(remote, "config", "core.sharedRepository", "group")
    box.git(remote, "branch", "gone")
    tip, script = box.commit(work), "push main:refs/heads/a/b\npush :refs/heads/gone\n\n"
    options = ["-e", f"inject=/^f?{call}(at2?)?$:error=ESTALE:when=1+2"]
    helper = ["git-remote-maka", "origin", remote]
    result, log = run_traced(box, options, *helper, stdin=script, env={"GIT_DIR": work / ".git"})
    assert "INJECTED" in log and result.stdout == "ok refs/heads/a/b\nok refs/heads/gone\n\n"
    assert box.refs(remote).keys() == {"refs/heads/main", "refs/heads/a/b"}
    assert box.refs(remote)["refs/heads/a/b"] == tip and lock_files(remote) == []
    box.fsck(remote)


def test_an_object_is_put_in_place_again_after_an_error_from_a_removed_directory(box):
    remote, work = box.remote_and_clone()
    tip, other = box.commit(work), box.init("other")
    box.git(work, "push")
    options = ["-e", "inject=/^rename(at2?)?$:error=EIO:when=1"]
    helper, script = ["git-remote-maka", "origin", remote], f"fetch {tip} refs/heads/main\n\n"
    _, log = run_traced(box, options, *helper, stdin=script, env={"GIT_DIR": other / ".git"})
    assert "INJECTED" in log
    box.git(other, "branch", "fetched", tip)
    box.fsck(other)


@pytest.mark.parametrize("name", ["objects", "refs/heads"])
def test_a_failed_sync_is_never_acknowledged(box, name):
    remote, work = box.remote_and_clone()
    before, _ = box.refs(remote), box.commit(work)
    result = run_failing(box, "/sync", remote / name, "push main:refs/heads/main\n\n")
    expect_named(result, "io-error", "sync")
    assert "ok" not in result.stdout.split()
    assert name != "objects" or box.refs(remote) == before


@pytest.mark.parametrize("route", ["in-process", "handed-over"])
@pytest.mark.parametrize("error", ["EIO", "ENOENT"])
def test_a_failed_sync_never_passes_for_a_removed_directory(box, route, error):
    remote, work = box.remote_and_clone()
    directory = remote / "refs/heads/a"
    # The sync stops the push, and fails only once the directory has really gone.
    options = ["-P", directory, "-e", f"inject=fsync:error={error}:signal=STOP:when=1", "-e", "trace=fsync"]
    run_traced(box, [], "true")
    log = box.path / "trace"
    helper = ["git-remote-maka", "origin", remote]
    env = {"GIT_DIR": work / ".git", "MAKA_ROUTE": route, "ASAN_OPTIONS": "detect_leaks=0"}
    with box.start("strace", "-f", "-o", log, *options, *helper, env=env) as push:
        push.stdin.write("push main:refs/heads/a/b\n\n")
        push.stdin.flush()
        while not (stopped := re.search(r"^(\d+) +--- stopped by SIGSTOP", log.read_text(), re.MULTILINE)):
            assert push.poll() is None
            time.sleep(0.01)
        box.git(remote, "pack-refs", "--all")
        assert not directory.exists()
        os.kill(int(stopped[1]), signal.SIGCONT)
        answer, said = push.communicate()
    assert "ok" not in answer.split()
    assert f"cannot sync '{directory}': Input/output error" in said


# The sanitizers probe memory with a `write` of their own, and cannot outlive its failure.
@pytest.mark.parametrize("call", [pytest.param("write", marks=pytest.mark.stress), "mkdir", "link", "rename"])
def test_whichever_call_fails_the_answer_is_true_and_no_lock_stays(box, call):
    pristine, work = box.remote_and_clone()
    box.git(pristine, "branch", "gone")
    box.git(pristine, "pack-refs", "--all")
    tip, remote = box.commit(work), box.path / "copy.git"
    script = "push main:refs/heads/a/b\npush :refs/heads/gone\n\n"
    for number in itertools.count(1):
        shutil.copytree(pristine, remote, ignore=shutil.ignore_patterns("hooks"))
        options = ["-e", f"inject=/^{call}(at2?)?$:error=EIO:when={number}"]
        helper = ["git-remote-maka", "origin", remote]
        result, log = run_traced(box, options, *helper, stdin=script, env={"GIT_DIR": work / ".git"}, ok=None)
        if "INJECTED" not in log:
            break
        refs = box.refs(remote)
        for line in filter(None, result.stdout.splitlines()):
            verdict, ref, *_ = line.split()
            assert (verdict == "ok") == (refs.get(ref) == {"refs/heads/a/b": tip}.get(ref)), (number, line)
        assert lock_files(remote) == []
        box.fsck(remote)
        shutil.rmtree(remote)
    assert number > 1


@pytest.mark.parametrize("name", ["HEAD", "packed-refs", "refs/heads/pipe"])
def test_a_pipe_in_place_of_a_file_does_not_hang(box, name):
    remote, _ = box.remote_and_clone()
    (remote / name).unlink(missing_ok=True)
    os.mkfifo(remote / name)
    box.run("git-remote-maka", "origin", remote, stdin="list\n", ok=False, timeout=10)


@pytest.mark.parametrize("call", ["rename", "unlink"])
def test_an_atomic_push_that_fails_partway_is_rolled_back(box, call):
    pristine, work = box.remote_and_clone()
    box.git(pristine, "config", "core.logAllRefUpdates", "true")
    for name in ("packed", "late"):
        box.git(pristine, "branch", name)
    box.git(pristine, "pack-refs", "--all")
    box.git(pristine, "branch", "loose")
    before, tip, remote = box.refs(pristine), box.commit(work), box.path / "copy.git"
    refspecs = [":packed", "main:main", "main:a/new", ":loose", "main:last", ":late"]
    script = "".join(f"push {refspec.replace(':', ':refs/heads/')}\n" for refspec in refspecs)
    after, failures = {f"refs/heads/{name}": tip for name in ("main", "a/new", "last")}, 0
    for number in itertools.count(1):
        shutil.copytree(pristine, remote, ignore=shutil.ignore_patterns("hooks"))
        logs = file_contents(remote / "logs")
        refs = ["packed-refs.new", "refs/heads/loose", *(f"{name}.lock" for name in after)]
        options = [f"-P{remote / name}" for name in refs]
        options += ["-e", f"inject=/^{call}(at2?)?$:error=EIO:when={number}"]
        result, log = run_traced(
            box,
            options,
            *["git-remote-maka", "origin", remote],
            stdin=f"option atomic true\n{script}\n",
            env={"GIT_DIR": work / ".git"},
        )
        verdicts = {line.split()[0] for line in result.stdout.splitlines()[1:] if line}
        assert lock_files(remote) == []
        if "INJECTED" not in log:
            assert (verdicts, box.refs(remote)) == ({"ok"}, after)
            break
        assert (verdicts, box.refs(remote), file_contents(remote / "logs")) == ({"error"}, before, logs)
        failures += 1
        shutil.rmtree(remote)
    assert failures == {"rename": 4, "unlink": 1}[call]
