"""Reads what a command said, and what it left in a repository."""

import re
from pathlib import Path

FAST_ROUTES = ["in-process", "bulk"]
ROUTES = [*FAST_ROUTES, "handed-over"]


def on_route(route):
    """The environment that forces a route, and logs which one was taken."""
    return {"MAKA_ROUTE": route, "MAKA_LOG": "debug"}


def routes_taken(result):
    return re.findall(r"^maka: debug: route route=(\S+)", result.stderr, re.MULTILINE)


def expect_named(result, name, *subjects):
    """Stderr has the line `maka: <name>: ...`, which mentions each subject."""
    lines = [line for line in result.stderr.splitlines() if line.startswith(f"maka: {name}: ")]
    assert lines, f"expected {name}:\n{result.stderr}"
    assert all(str(subject) in lines[0] for subject in subjects), f"expected {subjects}:\n{result.stderr}"


def expect_refusal(result, reason, *subjects):
    """The same, and a hint follows."""
    expect_named(result, reason, *subjects)
    assert re.search(rf"^maka: {reason}: .*\nhint: \S", result.stderr, re.MULTILINE), result.stderr


def hinted_commands(result):
    """The commands that the hints offer. Each runs to the end of its line."""
    return re.findall(r"^ *hint: (?:.*?: )?(git maka .*)$", result.stderr + result.stdout, re.MULTILINE)


def stored_objects(box, repository):
    listing = box.out(repository, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
    return set(listing.split())


def reachable_objects(box, repository, *revisions):
    return set(box.out(repository, "rev-list", "--objects", "--no-object-names", *revisions).split())


def file_contents(directory):
    """Unlike a fingerprint, this is blind to a temporary file that came and went."""
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


def lock_files(repository):
    return sorted(Path(repository).rglob("*.lock"))
