"""New commits on top of any repository, made of edits to its own text files."""

import random
from collections.abc import Iterator
from pathlib import Path

from .history import commit
from .process import Git


class Editor:
    """The same serial numbers give the same commits, so every side of a row moves the same objects."""

    def __init__(self, git: Git, source: Path) -> None:
        self.git = git
        self.newest = int(git(source, "log", "-1", "--all", "--format=%ct"))
        candidates = []
        for entry in git.raw(source, "ls-tree", "-rlz", "HEAD").split(b"\0")[:-1]:
            details, _, path = entry.partition(b"\t")
            mode, _, blob, size = details.split()
            needs_quotes = path.startswith(b'"') or b"\n" in path
            if mode == b"100644" and 200 <= int(size) <= 50_000 and not needs_quotes:
                candidates.append((path, blob.decode()))
        chosen = random.Random(1).sample(candidates, min(len(candidates), 50))
        contents = [(path, git.raw(source, "cat-file", "blob", blob)) for path, blob in chosen]
        self.files = [file for file in contents if b"\0" not in file[1]] or [(b"bench.txt", b"")]

    def stream(self, ref: str, parent: str, serials: range) -> Iterator[bytes]:
        """A line of commits on `ref`, each changing one file."""
        for serial in serials:
            path, content = self.files[serial % len(self.files)]
            when = self.newest + 1 + serial
            files = {path: content + b"edited at %d\n" % when}
            yield commit(ref, when, files, [parent] if serial == serials.start else [])

    def extend(self, repository: Path, ref: str, serials: range, *, loose: bool = True) -> str:
        """Adds commits to an existing branch and returns its new tip."""
        self.git.fast_import(repository, self.stream(ref, f"{ref}^0", serials), loose=loose)
        return self.git(repository, "rev-parse", ref)
