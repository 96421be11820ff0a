"""Git speaks another language, warns, is killed or runs short. None of that is a finding about the data."""

import shutil

import pytest
from outcomes import expect_named
from specimens import add_history, flip_bit, loose_file, packs_of, swap_content, write_script
from stores import Store, use_fake_ssh
from tracing import run_traced

GERMAN = {"LC_ALL": "C.UTF-8", "LANGUAGE": "de"}
ALL_CURRENT = dict.fromkeys("abc", "current")


def speak_german(box):
    box.env |= GERMAN
    assert "Kein Git-Repository" in box.git(box.home, "status", ok=False).stderr, "git is not translated"


def make_noisy(box):
    """Every git prints a trace and a warning."""
    box.env["GIT_TRACE"] = "1"
    box.run("git", "config", "--global", "core.fsyncObjectFiles", "true")


def hinder(box, subcommand, script):
    """An environment in which `script` runs first in the process of each `git <subcommand>`."""
    git = shutil.which("git", path=box.env["PATH"])
    wrapper = box.path / "wrapper/git"
    write_script(wrapper, f'if test "$1" = {subcommand}; then {script}; fi\nexec {git} "$@"')
    return {"PATH": f"{wrapper.parent}:{box.env['PATH']}", "GIT_EXEC_PATH": wrapper.parent}


def maka(store, subcommand, *arguments, **more):
    """Not through git, which would put its own directory first in PATH."""
    return store.box.run("git-maka", subcommand, store.path, *arguments, **more)


def expect_no_finding(result, *subjects, fault="git-failed"):
    said = result.stdout + result.stderr
    assert all(word in said for word in (fault, "could not run", *subjects)), said
    assert not any(word in said for word in ("damaged", "missing-object", "detached", "node replace"))


@pytest.mark.parametrize("harm", ["loose", "unreachable", "packed", "lost"])
def test_verify_finds_damage_through_translation_and_noise(each_git, harm):
    box, store = each_git, Store(each_git)
    work = store.with_clone()
    replica, blob = store.replica("a"), box.out(work, "rev-parse", "HEAD:file")
    if harm == "packed":
        add_history(box, work, 40, "packed")
        box.git(work, "push", "origin", "packed")
        flip_bit(packs_of(replica)[0], 3000)
    elif harm == "lost":
        loose_file(replica, blob).unlink()
    else:
        spare = box.out(replica, "hash-object", "-w", "--stdin", stdin="spare\n")
        swap_content(loose_file(replica, blob if harm == "loose" else spare))
    speak_german(box)
    make_noisy(box)
    box.git(replica, "fsck", ok=False)
    assert store.maka("verify", "--objects", ok=False).returncode == 1
    assert store.states() == ALL_CURRENT | {"a": "damaged"}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("kill -KILL $$", "signal 9"),
        ("sh -c 'kill -KILL $$'; exit", "signal 9"),
        ("ulimit -v 40000", "memory"),
        ("ulimit -n 3", ""),
    ],
)
def test_a_check_that_cannot_run_marks_nothing(each_git, script, cause):
    box, store = each_git, Store(each_git)
    work = store.with_clone()
    if cause == "memory":
        box.commit(work, "large", bytes(48 << 20))
        box.git(work, "push")
    result = maka(store, "verify", "--objects", env=hinder(box, "fsck", script), ok=False)
    expect_no_finding(result, "git fsck", cause)
    assert store.states() == ALL_CURRENT


def test_an_object_that_git_cannot_open_is_not_missing(box):
    store = Store(box)
    store.with_clone()
    store.maka("gc")
    index = packs_of(store.replica("a"))[0].with_suffix(".idx")
    if box.run("strace", "-o", "/dev/null", "true", ok=None).returncode:
        pytest.skip("strace cannot run here")
    starve = f'exec strace -o /dev/null -P {index} -e inject=/^open:error=EBUSY {shutil.which("git")} "$@"'
    env = hinder(box, 'fsck || test "$1" = rev-list', starve)
    expect_no_finding(maka(store, "verify", "--objects", env=env, ok=False), "git rev-list")
    assert store.states() == ALL_CURRENT


@pytest.mark.parametrize(
    ("script", "fault"),
    [
        ("export GIT_ALLOC_LIMIT=10", "git-failed"),
        ("trap '' XFSZ; ulimit -f 0", "git-failed"),
        (
            "echo 'fatal: unable to create thread: Resource temporarily unavailable' >&2; exit 128",
            "git-failed",
        ),
        ("echo \"fatal: unable to create 'x': No space left on device\" >&2; exit 128", "disk-full"),
    ],
)
def test_packing_and_restoring_that_run_short_blame_no_object(box, script, fault):
    store = Store(box)
    store.with_clone()
    store.maka("backup", box.path / "backup")
    packing = maka(store, "gc", env=hinder(box, "pack-objects", script), ok=False)
    expect_no_finding(packing, "git pack-objects", fault=fault)
    new = Store(box, name="new")
    restoring = maka(new, "restore", box.path / "backup", env=hinder(box, "index-pack", script), ok=False)
    expect_no_finding(restoring, "git index-pack", fault=fault)


def test_a_walk_that_is_killed_does_not_make_a_replica_incomplete(box):
    store = Store(box)
    work = box.init("work", "--object-format=sha256")
    box.commit(work)
    store.create("app", "--from", work)
    box.commit(work)
    env = hinder(box, 'rev-list && test "$2" = --objects', "kill -KILL $$")
    script = "list for-push\npush main:refs/heads/main\n\n"
    helper = ["git-remote-maka", "origin", store.path / "app"]
    result = box.run(*helper, stdin=script, env=env | {"GIT_DIR": work / ".git"}, ok=None)
    assert "signal 9" in result.stderr and "lacks" not in result.stderr
    assert "ok" not in result.stdout.split()


def test_import_gc_backup_and_restore_go_on_past_warnings(each_git):
    box, store = each_git, Store(each_git)
    source, _ = box.remote_and_clone()
    refs = box.refs(source)
    (source / "refs/heads/desktop.ini").write_text("[.ShellClassInfo]\n")
    (source / "refs/heads/main (copy)").write_text(refs["refs/heads/main"])
    (source / "objects/info/alternates").write_text(f"{box.path}/gone/objects\n")
    speak_german(box)
    make_noisy(box)
    assert "main (copy)" in store.maka("create", "app", "--from", source).stderr
    store.maka("gc")
    store.maka("verify", "--objects")
    store.maka("backup", box.path / "backup")
    new = Store(box, name="new")
    new.maka("restore", box.path / "backup")
    assert store.refs() == new.refs() == refs


@pytest.mark.parametrize("content", ["", "nonsense\n", "1" * 40])
def test_import_never_drops_a_ref_that_it_cannot_read(each_git, content):
    box, store = each_git, Store(each_git)
    source, _ = box.remote_and_clone()
    (source / "refs/heads/topic").write_text(content)
    speak_german(box)
    result = store.maka("create", "app", "--from", source, ok=False)
    assert "damaged-ref" in result.stderr or "missing-object" in result.stderr
    box.run("git", "ls-remote", store.url(), ok=False)


def test_import_takes_no_older_packed_value_for_a_ref_that_leads_nowhere(box):
    store = Store(box)
    source, _ = box.remote_and_clone()
    box.git(source, "branch", "topic")
    box.git(source, "pack-refs", "--all")
    (source / "refs/heads/topic").symlink_to(box.path / "unmounted")
    assert "refs/heads/topic" in store.maka("create", "app", "--from", source, ok=False).stderr


def test_a_pool_that_cannot_be_written_does_not_mean_that_objects_are_lost(box):
    store = Store(box)
    work = store.with_clone()
    for node in "abc":
        store.push_commit(work)
        swap_content(loose_file(store.replica(node), box.out(work, "rev-parse", "HEAD:file")))
    store.maka("verify", "--objects", ok=False)
    options = ["-e", "inject=/^rename:error=ENOSPC"]
    result, _ = run_traced(box, options, "git-maka", "repair", store.path, ok=False)
    said = result.stdout + result.stderr
    assert "disk-full" in said and "whole on no replica" not in said
    store.maka("repair")
    store.expect_sound()


def test_a_killed_question_is_not_answered_with_no(box):
    store = Store(box)
    source, work = box.remote_and_clone()
    env = hinder(box, "symbolic-ref", "kill -KILL $$")
    expect_no_finding(maka(store, "create", "app", "--from", source, env=env, ok=False), "signal 9")
    env = hinder(box, "rev-parse", "kill -KILL $$")
    expect_no_finding(box.run("maka-inspect", "origin", cwd=work, env=env, ok=False), "signal 9")


def test_a_killed_send_pack_is_named(box):
    remote, work = box.remote_and_clone()
    env = hinder(box, "send-pack", "kill -KILL $$") | {"GIT_DIR": work / ".git", "MAKA_ROUTE": "handed-over"}
    result = box.run("git-remote-maka", "origin", remote, stdin="push main:refs/heads/a\n\n", env=env)
    expect_named(result, "git-failed", "send-pack", "signal 9")
    assert result.stdout.startswith("error refs/heads/a")


def test_what_is_only_passed_on_stays_translated(each_git):
    box = each_git
    remote, work = box.remote_and_clone()
    write_script(remote / "hooks/pre-receive", "git rev-parse --verify nothing")
    speak_german(box)
    box.commit(work)
    said = box.git(work, "push", ok=False).stderr
    assert "remote: Schwerwiegend" in said and "maka.passEnv" in said


@pytest.mark.parametrize(
    ("far_end", "is_missing"),
    [
        ("exec git maka-is-not-here serve", True),
        ("PATH=/nonexistent; git maka serve", True),
        ("echo 'locale: command not found' >&2; kill -KILL $$", False),
    ],
)
def test_a_host_without_maka_is_told_from_one_that_fails(box, far_end, is_missing):
    host = use_fake_ssh(box)
    write_script(box.path / "fake-ssh", far_end)
    speak_german(box)
    nodes = [f"--node={name}={host}{box.path / name}" for name in "abc"]
    said = box.run("git", "maka", "init", "store", *nodes, ok=False).stderr
    assert ("git-maka is missing there" in said) == is_missing, said
