"""Runs a command under strace, to see the order of its system calls or to make some of them fail."""

import re
import shutil
from pathlib import Path

import pytest


def run_traced(box, options, *command, env=None, **more):
    """Returns the command's result and strace's output."""
    log = box.path / "trace"
    if not log.exists() and (
        not shutil.which("strace") or box.run("strace", "-o", log, "true", ok=None).returncode
    ):
        pytest.skip("strace cannot run here")
    no_leak_check = {"ASAN_OPTIONS": "detect_leaks=0"}  # It cannot work under strace.
    result = box.run("strace", "-f", "-o", log, *options, *command, env=(env or {}) | no_leak_check, **more)
    return result, log.read_text()


class PushTrace:
    """The successful calls of one push, each with the log lines on which it began and ended."""

    def __init__(self, box, work, route, *refspecs):
        options = ["-y", "-s4096", "-e", "trace=/sync$|^(rename|link|unlink)|^write$"]
        _, log = run_traced(
            box, options, "git", "push", "origin", *refspecs, cwd=work, env={"MAKA_ROUTE": route}
        )
        self.calls, unfinished = [], {}
        for end, line in enumerate(log.splitlines()):
            process, text = line.split(maxsplit=1)
            if text.endswith("<unfinished ...>"):
                unfinished[process] = (end, text)
                continue
            start, head = unfinished.pop(process) if text.startswith("<...") else (end, "")
            if re.search(r"= \d+$", text):
                self.calls.append((start, end, head + text))
        self.ok = max(start for start, _, text in self.calls if re.match(r'write\(1<.*"ok refs/', text))

    def naming(self, call):
        """Yields (line, paths) for each such call."""
        for start, _, text in self.calls:
            if text.startswith(call):
                yield start, [Path(path) for path in re.findall(r'"([^"]*)"', text)]

    def synced(self, path, after=-1, before=None):
        return any(
            re.match(rf"f(data)?sync\(\d+<{re.escape(str(path))}>", text)
            and after < start
            and end < (before or self.ok)
            for start, end, text in self.calls
        )
