"""What a row works with: one git, one source repository, and scratch space."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from . import repository
from .editor import Editor
from .history import Shape
from .process import BenchError, Git


@dataclass(frozen=True)
class Lab:
    git: Git
    source: Path  # bare and never changed: rows work on duplicates
    scratch: Path
    bin: Path  # holds git-remote-maka
    runs: int | None  # overrides each row's own number
    scale: float

    @property
    def tools(self) -> Path:
        return self.scratch / "tools"

    @property
    def work(self) -> Path:
        """Emptied after each row."""
        return self.scratch / "work"

    @cached_property
    def branch(self) -> str:
        return self.git(self.source, "symbolic-ref", "HEAD")

    @cached_property
    def object_format(self) -> str:
        return self.git(self.source, "rev-parse", "--show-object-format")

    @cached_property
    def editor(self) -> Editor:
        return Editor(self.git, self.source)

    @cached_property
    def _known_fsck_errors(self) -> set[bytes]:
        return repository.fsck_errors(self.git, self.source)

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))

    def new_path(self, name: str) -> Path:
        """A path that does not exist yet."""
        self.work.mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(dir=self.work)) / name

    def new_empty(self) -> Path:
        return repository.create(self.git, self.new_path("empty.git"), self.object_format)

    def new_duplicate(self) -> Path:
        return repository.duplicate(self.source, self.new_path("remote.git"))

    def on(self, source: Path) -> "Lab":
        return replace(self, source=source)

    def cached(self, name: str, build: Callable[[Path], object]) -> "Lab":
        """A lab on another source, which is built once for all rows and gits."""
        path = self.scratch / f"{name}.git"
        if not path.exists():
            unfinished = self.new_path("unfinished.git")
            build(unfinished)
            unfinished.rename(path)
        return self.on(path)

    def generated(self, shape: Shape) -> "Lab":
        name = "-".join(str(value) for value in vars(shape).values())
        return self.cached(name, lambda path: repository.create_generated(self.git, path, shape))

    def with_many_refs(self) -> "Lab":
        """The refs are outside refs/heads and refs/tags, like a forge's, so a clone does not follow them."""

        def build(path: Path) -> None:
            repository.duplicate(self.source, path)
            repository.add_refs(self.git, path, "refs/pull/{}/head", self.many_refs)

        return self.cached(f"{self.source.stem}-many-refs", build)

    @property
    def many_refs(self) -> int:
        return self.scaled(100_000)

    def fsck(self, path: Path) -> None:
        errors = repository.fsck_errors(self.git, path)
        if errors and (new := errors - self._known_fsck_errors):
            raise BenchError(
                f"fsck fails in '{path}': {b'; '.join(sorted(new)[:5]).decode(errors='replace')}"
            )

    def clear(self) -> None:
        shutil.rmtree(self.work, ignore_errors=True)
