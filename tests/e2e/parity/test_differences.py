"""Each row of the table of differences in docs/compatibility.md, from both sides."""

from parity import AHEAD, BEHIND, Stage

RIVAL = "remote update-ref refs/heads/main $(remote commit-tree -p main -m rival main:)"


def both(box, world, steps, setup=""):
    """The last step's result through file:// and through maka::."""
    stage = Stage(box, world, setup)
    return [stage.play(steps, scheme)[-1] for scheme in ("file://", "maka::")]


def test_negotiate_only_needs_a_connection(each_git):
    command = "git fetch --negotiate-only --negotiation-tip=main origin"
    stage = Stage(each_git, BEHIND)
    (stock,) = stage.play(command, "file://")
    (maka,) = stage.play(command, "maka::")
    (connected,) = stage.play(command, "maka::", {"MAKA_ROUTE": "handed-over"})
    assert stock.returncode == 0 and stock.stdout
    assert maka.returncode != 0 and "--negotiate-only" in maka.stderr
    assert (connected.returncode, connected.stdout) == (0, stock.stdout)


def test_push_negotiate_is_ignored(each_git):
    stock, maka = both(each_git, AHEAD, "GIT_TRACE=1 git -c push.negotiate=true push")
    assert (stock.returncode, maka.returncode) == (0, 0)
    assert "--negotiate-only" in stock.stderr and "--negotiate-only" not in maka.stderr


def test_negotiation_tip_is_ignored_with_a_warning(each_git):
    stock, maka = both(each_git, BEHIND, "git fetch --negotiation-tip=main")
    assert (stock.returncode, maka.returncode) == (0, 0)
    assert "ignoring" not in stock.stderr.lower() and "ignoring" in maka.stderr.lower()


def test_a_connection_carries_negotiation_tips_and_server_options(each_git):
    command = "GIT_TRACE_PACKET=1 git fetch --negotiation-tip=main --server-option=wish"
    (result,) = Stage(each_git, BEHIND).play(command, "maka::", {"MAKA_ROUTE": "handed-over"})
    assert result.returncode == 0
    assert "server-option=wish" in result.stderr and "ignoring" not in result.stderr.lower()


def test_server_options_are_dropped(each_git):
    stock, maka = both(each_git, BEHIND, "GIT_TRACE_PACKET=1 git fetch --server-option=wish")
    assert (stock.returncode, maka.returncode) == (0, 0)
    assert "server-option=wish" in stock.stderr and "wish" not in maka.stderr


def test_a_push_that_git_would_die_of_exits_with_1(each_git):
    stock, maka = both(each_git, AHEAD, "git push -o wish")
    assert (stock.returncode, maka.returncode) == (128, 1)
    assert "does not support push options" in stock.stderr and "does not support push options" in maka.stderr


def test_bystanders_of_an_atomic_push_are_called_remote_rejected(each_git):
    stock, maka = both(each_git, AHEAD, "push --atomic origin main v2", RIVAL)
    assert "\t[rejected] (atomic push failed)" in stock.stdout
    assert "\t[remote rejected] (atomic push failed)" in maka.stdout


def test_done_after_a_pack_was_refused(each_git):
    stock, maka = both(each_git, AHEAD, "push", "remote config receive.maxInputSize 100")
    assert (stock.returncode, maka.returncode) == (1, 1)
    assert (stock.stdout.endswith("Done\n"), maka.stdout.endswith("Done\n")) == (False, True)


def test_hooks_see_only_allowed_variables(each_git):
    push = "SECRET=s WANTED=w git -c maka.passEnv=WANTED push"
    stock, maka = both(each_git, AHEAD, push, "hook update 'echo seen:$SECRET:$WANTED'")
    assert "seen:s:w" in stock.stderr and "seen::w" in maka.stderr


def test_an_up_to_date_push_checks_no_option(each_git):
    stock, maka = both(each_git, AHEAD, "git push -o wish origin old")
    assert (stock.returncode, maka.returncode) == (128, 0)
