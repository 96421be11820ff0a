"""What a directory of repositories holds, in a form that two runs can be compared by."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

OBJECT_FILE = re.compile(r"objects/([0-9a-f]{2}/[0-9a-f]{38,62}|pack/pack-[0-9a-f]+\.(pack|idx|rev))$")
# Parts of names that differ from run to run. Only whether such files exist, and their modes, count.
VARYING = re.compile(r"(?<=objects/pack/)(pack-[0-9a-f]+|tmp_pack_\w+)|(?<=reftable/)0x[^/.]+")
# Their bytes hold inode numbers or random names, or are compared through git.
OPAQUE = re.compile(r"(^|/)(index|packed-refs|reftable/.*|objects/pack/.*|objects/info/(?!alternates).*)$")


def neutral(text):
    return text.replace("maka::", "file://")


@dataclass
class State:
    facts: dict = field(default_factory=dict)  # Must be equal.
    directory_modes: dict = field(default_factory=dict)  # Must be equal where both have the directory.
    objects: dict = field(default_factory=dict)  # Maka may hold fewer that nothing reaches, never more.

    def differences_from(self, expected):
        for name in sorted(self.facts.keys() | expected.facts.keys()):
            yield from difference(name, expected.facts.get(name), self.facts.get(name))
        for name in sorted(self.directory_modes.keys() & expected.directory_modes.keys()):
            yield from difference(
                f"mode of {name}", expected.directory_modes[name], self.directory_modes[name]
            )
        for name in self.objects.keys() & expected.objects.keys():
            if extra := self.objects[name] - expected.objects[name]:
                yield f"{name} got objects that file:// did not send: {sorted(extra)[:10]}"


def difference(subject, expected, actual):
    if expected == actual:
        return
    if isinstance(expected, set) and isinstance(actual, set):
        expected, actual = sorted(expected - actual)[:10], sorted(actual - expected)[:10]
    yield f"{subject}\n  file:// {expected!r:.700}\n  maka::  {actual!r:.700}"


def read_state(box, top, answers):
    """Files give HEAD, reflogs, shallow lists, FETCH_HEAD, config, work trees and whatever hooks wrote.

    `answers` keeps what git said about a repository, so that one with the same bytes is asked only once.
    """
    state = State()
    for directory, subdirectories, files in os.walk(top):
        place = os.path.relpath(directory, top)
        mode = oct(os.lstat(directory).st_mode)
        state.directory_modes.setdefault(re.sub(r"objects/\w\w$", "objects/*", place), set()).add(mode)
        if "HEAD" in files and "objects" in subdirectories:
            key = (place, digest(directory))
            if key not in answers:
                answers[key] = ask_git(box, Path(directory), place)
            facts, state.objects[place] = answers[key]
            state.facts |= facts
        for name in files:
            read_file(os.path.join(directory, name), f"{place}/{name}", state)
    return state


def read_file(path, name, state):
    mode = oct(os.lstat(path).st_mode)
    if OBJECT_FILE.search(name):
        name = OBJECT_FILE.sub("objects", name)
    else:
        name = VARYING.sub("*", name)
        if not OPAQUE.search(name):
            content = os.readlink(path) if os.path.islink(path) else os.fsdecode(Path(path).read_bytes())
            state.facts[name] = neutral(content)
    state.facts.setdefault(f"modes of {name}", set()).add(mode)


def digest(git_dir):
    total = hashlib.sha1()
    for directory, subdirectories, files in os.walk(git_dir):
        subdirectories.sort()
        for name in sorted(set(files) - {"index", "config", "FETCH_HEAD"}):
            path = os.path.join(directory, name)
            total.update(os.fsencode(path))
            if os.path.exists(path):
                with open(path, "rb") as file:
                    total.update(file.read().replace(b"maka::", b"file://"))
    return total.digest()


def ask_git(box, git_dir, name):
    def lines(*arguments):
        options = ("--git-dir=.", "-c", "protocol.allow=never", "--no-replace-objects")
        result = box.git(git_dir, *options, *arguments, ok=None)
        return {f"exit {result.returncode}", *neutral(result.stdout).splitlines()}

    # --verify-objects hashes each one again.
    walk = ("rev-list", "--all", "--verify-objects", "--no-object-names", "--missing=print")
    facts = {
        f"refs of {name}": lines("for-each-ref", "--format=%(refname) %(objectname) %(symref)"),
        f"reachable objects of {name}": lines(*walk),
    }
    if (git_dir / "reftable").is_dir():
        facts[f"HEAD of {name}"] = lines("symbolic-ref", "HEAD")
        facts[f"reflogs of {name}"] = lines("log", "-g", "--all", "--format=%gD %H %gn %gs")
    return facts, lines("cat-file", "--batch-all-objects", "--batch-check")
