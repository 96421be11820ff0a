"""What goes to stderr at each level of MAKA_LOG."""

import json

import pytest
from helper_process import run_helper


def events_of(result):
    return [json.loads(line) for line in result.stderr.splitlines()]


def test_success_is_silent_by_default(box):
    remote, work = box.remote_and_clone()
    box.commit(work)
    assert box.git(work, "push", "--quiet").stderr == ""
    assert box.run("git", "clone", "--quiet", f"maka::{remote}", "clone").stderr == ""


def test_a_refusal_is_one_line_and_a_hint(box):
    first, hint = run_helper(box, "absent", "list\n", ok=False).stderr.splitlines()
    assert first == "maka: path-missing: 'absent' does not exist"
    assert hint.startswith("hint: ")


@pytest.mark.parametrize("level", ["debug", " DEBUG\r"])
def test_debug_shows_start_layers_verdict_and_route(box, level):
    _, work = box.remote_and_clone()
    box.commit(work)
    lines = box.git(work, "push", "--quiet", env={"MAKA_LOG": level}).stderr.splitlines()
    assert all(line.startswith("maka: debug: ") for line in lines)
    admission = ["start", "layer", "layer", "layer", "verdict"]
    assert [line.split()[2] for line in lines] == [*admission, *admission, "route"]


def test_json_has_the_same_events(box):
    _, work = box.remote_and_clone()
    box.commit(work)
    start, *layers, verdict, route = events_of(box.git(work, "push", "--quiet", env={"MAKA_LOG": "json"}))[5:]
    assert (start["event"], start["operation"]) == ("start", "push")
    assert [layer["layer"] for layer in layers] == ["path", "repository", "operation"]
    assert verdict == {"event": "verdict", "result": "admitted"}
    assert route["route"] == "in-process"


def test_json_shows_the_layer_that_refused(box):
    _, *layers, verdict, failure = events_of(
        run_helper(box, box.home, "list\n", env={"MAKA_LOG": "json"}, ok=False)
    )
    assert [layer["result"] for layer in layers] == ["passed", "refused"]
    assert verdict["reason"] == failure["reason"] == "not-a-repository"
    assert failure["hint"]


@pytest.mark.parametrize("level", ["", "debug", "json"])
def test_a_name_cannot_forge_a_line_or_steer_the_terminal(box, level):
    result = run_helper(box, 'a\nforged\x1b[2J"\udcff', "list\n", env={"MAKA_LOG": level}, ok=False)
    assert "\x1b" not in result.stderr
    if level == "json":
        assert events_of(result)[-1]["reason"] == "path-missing"
    else:
        assert all(line.startswith(("maka: ", "hint: ")) for line in result.stderr.splitlines())


def test_an_unknown_level_warns_and_goes_on(box):
    _, work = box.remote_and_clone()
    assert "warning: MAKA_LOG is 'loud'" in box.git(work, "ls-remote", env={"MAKA_LOG": "loud"}).stderr
