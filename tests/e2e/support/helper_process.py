"""Talks to `git-remote-maka` over its pipes, as git would, so that a test can act between two commands."""

import contextlib
import tempfile
import threading

from sandbox import expect_no_crash

DEADLINE_SECONDS = 120


def run_helper(box, url, script, git_dir=None, env=None, **more):
    """Feeds the whole script to one helper process."""
    environment = {"GIT_DIR": git_dir} | (env or {})
    return box.run("git-remote-maka", "origin", url, stdin=script, env=environment, **more)


class HelperProcess:
    """A context manager. Once finished, it has `returncode`, `stdout` (the unread rest) and `stderr`."""

    def __init__(self, box, url, git_dir=None, env=None):
        self._log = tempfile.TemporaryFile("w+", errors="surrogateescape")  # noqa: SIM115
        environment = {"GIT_DIR": git_dir} | (env or {})
        self.process = box.start("git-remote-maka", "origin", url, env=environment, stderr=self._log)
        self._watchdog = threading.Timer(DEADLINE_SECONDS, self.process.kill)
        self._watchdog.start()
        self.returncode = self.stdout = self.stderr = None

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.finish()

    def send(self, *lines):
        self.process.stdin.write("".join(f"{line}\n" for line in lines))
        self.process.stdin.flush()

    def ask_line(self, command):
        """For `option` and `connect`, whose answer is one line. None if the helper has ended."""
        self.send(command)
        return self._read_line()

    def ask(self, *lines):
        """The answer's lines up to the blank one. None if the helper ends first."""
        self.send(*lines)
        answer = []
        while line := self._read_line():
            answer.append(line)
        return None if line is None else answer

    def fetch(self, *wants):
        return self.ask(*(f"fetch {want}" for want in wants), "")

    def push(self, *refspecs):
        return self.ask(*(f"push {refspec}" for refspec in refspecs), "")

    def finish(self):
        if self.returncode is None:
            with contextlib.suppress(BrokenPipeError):
                self.process.stdin.close()
            with self.process.stdout, self._log:
                self.stdout = self.process.stdout.read()
                self.returncode = self.process.wait()
                self._watchdog.cancel()
                self._log.seek(0)
                self.stderr = self._log.read()
            assert self.returncode >= 0, f"signal {-self.returncode} ended the helper\n{self.stderr}"
            expect_no_crash(self.stderr)
        return self

    def _read_line(self):
        line = self.process.stdout.readline()
        return line.removesuffix("\n") if line else None
