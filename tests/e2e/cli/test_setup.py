"""`git maka setup` changes the user's config once, says how, and can take it back."""


def run_setup(box, *arguments, **more):
    return box.run("git", "maka", "setup", *arguments, **more)


def settings(box):
    return box.run("git", "config", "--global", "--list").stdout.splitlines()


def test_it_prints_each_change_is_idempotent_and_is_undone(each_git):
    box, file = each_git, each_git.home / ".gitconfig"
    original, before = file.read_text(), settings(box)
    result = run_setup(box)
    assert result.stderr == ""
    added = [line for line in settings(box) if line not in before and not line.startswith("maka.setup")]
    assert "protocol.maka.allow=always" in added
    printed = [line.split(maxsplit=1)[1].replace(" = ", "=").lower() for line in result.stdout.splitlines()]
    assert printed == added

    done = file.read_text()
    assert "nothing to change" in run_setup(box).stdout
    assert file.read_text() == done
    run_setup(box, "--undo")
    assert file.read_text() == original
    assert "nothing to undo" in run_setup(box, "--undo").stdout


def test_undo_restores_what_the_user_had(box):
    for key, value in [
        ("protocol.maka.allow", "never"),
        ("protocol.maka.allow", "user"),
        ("lfs.customtransfer.maka.concurrent", "false"),
        ("url.maka::maka://.insteadOf", "m:"),
    ]:
        box.run("git", "config", "--global", "--add", key, value)
    before = settings(box)
    assert "protocol.maka.allow = always (was 'user')" in run_setup(box).stdout
    assert "url.maka::maka://.insteadof=m:" in settings(box)
    run_setup(box, "--undo")
    assert settings(box) == before


def test_undo_keeps_a_later_change(box):
    before = settings(box)
    run_setup(box)
    box.run("git", "config", "--global", "protocol.maka.allow", "user")
    assert "changed since" in run_setup(box, "--undo").stdout
    assert settings(box) == [*before, "protocol.maka.allow=user"]


def test_it_makes_a_missing_config_file_and_warns_of_an_override(box):
    (box.home / ".gitconfig").unlink()
    result = box.run("git", "-c", "protocol.maka.allow=user", "maka", "setup")
    assert "overrides protocol.maka.allow" in result.stderr
    assert "protocol.maka.allow=always" in settings(box)


def test_a_locked_config_is_an_error(box):
    before = settings(box)
    (box.home / ".gitconfig.lock").touch()
    assert "could not lock config file" in run_setup(box, ok=False).stderr
    assert settings(box) == before
