"""A push that is killed at any moment leaves a sound repository, and almost never a lock."""

import signal

import pytest
from killed_pushes import kill_pushes


@pytest.mark.stress
def test_a_thousand_pushes_and_deletes_killed_at_random(box):
    assert len(kill_pushes(box, 1000, signal.SIGKILL)) <= 1


@pytest.mark.stress
def test_a_terminated_push_leaves_no_lock(box):
    assert kill_pushes(box, 150, signal.SIGTERM) == []
