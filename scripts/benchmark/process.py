"""Running programs: git in a hermetic environment, and the bench's own two C++ tools."""

import os
import shlex
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

Argument = str | Path

# Set-up must not start maintenance that would run on into a timed span.
NO_MAINTENANCE = ("-c", "gc.auto=0", "-c", "maintenance.auto=false")


class BenchError(Exception):
    """A command failed, or an operation did not leave the state that it should."""


def run(command: Sequence[Argument], env: Mapping[str, str] | None = None, stdin: bytes = b"") -> bytes:
    """Returns the command's output, or raises with the end of what it printed."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, env=env, input=stdin, capture_output=True, check=False)
    except OSError as error:
        raise BenchError(f"cannot run '{words[0]}': {error.strerror}") from error
    if done.returncode != 0:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()[-2000:]
        raise BenchError(f"exit {done.returncode} from '{shlex.join(words)[:400]}'\n{said}")
    return done.stdout


def build_tools(directory: Path) -> None:
    directory.mkdir()
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    for source, program in (("floor-helper.cpp", "git-remote-floor"), ("stopwatch.cpp", "stopwatch")):
        path = Path(__file__).with_name(source)
        run([*compiler, "-std=c++20", "-O2", "-static", "-o", directory / program, path])


class Git:
    """One git program, cut off from the user's and the system's configuration."""

    def __init__(self, program: Path, home: Path, helpers: Sequence[Path]) -> None:
        self.program = program
        # The program's own folder comes early, so that a helper which runs `git` gets the same version.
        search = [*map(str, helpers), str(program.parent), os.environ.get("PATH", os.defpath)]
        self.env = {
            "PATH": os.pathsep.join(search),
            "HOME": str(home),
            "TMPDIR": str(home),
            "LC_ALL": "C",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CEILING_DIRECTORIES": str(home.parent),
        }
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {f"GIT_{role}_NAME": "Bench", f"GIT_{role}_EMAIL": "bench@example.com"}
        self.version = self(home, "version").removeprefix("git version ")

    def command(self, directory: Path, *arguments: Argument) -> list[str]:
        """The command line as a user would type it, for timing."""
        return [str(word) for word in (self.program, "-C", directory, *arguments)]

    def raw(self, directory: Path, *arguments: Argument, stdin: bytes = b"") -> bytes:
        return run(self.command(directory, *NO_MAINTENANCE, *arguments), self.env, stdin)

    def __call__(self, directory: Path, *arguments: Argument, stdin: str = "") -> str:
        """Runs an untimed command and returns its output."""
        return os.fsdecode(self.raw(directory, *arguments, stdin=os.fsencode(stdin))).strip()

    def fast_import(self, repository: Path, stream: Iterable[bytes], *, loose: bool = False) -> None:
        """Writes the stream as one pack, or as the loose objects that `git commit` would leave."""
        limit = f"fastimport.unpackLimit={10**9 if loose else 0}"
        command = self.command(repository, "-c", limit, "fast-import", "--quiet", "--force")
        with subprocess.Popen(command, env=self.env, stdin=subprocess.PIPE) as importer:
            assert importer.stdin is not None
            importer.stdin.writelines(stream)
        if importer.returncode != 0:
            raise BenchError(f"exit {importer.returncode} from fast-import in '{repository}'")
