"""The ways to reach a remote, and a remote with a clone that uses one of them."""

from enum import Enum
from pathlib import Path

from . import repository
from .lab import Lab


class Side(Enum):
    STOCK = "file://"
    MAKA = "maka::"
    FLOOR = "floor::"  # see floor-helper.cpp
    HAND_OVER_FLOOR = "floor::upload-pack:"
    PATH = "path"

    def url(self, remote: Path) -> str:
        return str(remote) if self is Side.PATH else f"{self.value}{remote}"


class Pair:
    """Every side has its own, so no side finds work that another has done."""

    def __init__(self, lab: Lab, side: Side, remote: Path | None = None) -> None:
        self.lab, self.git, self.side = lab, lab.git, side
        self.remote = remote or lab.new_duplicate()
        self._base = self.git(lab.source, "rev-parse", "HEAD")
        self.listing = self.remote.with_name("listing")
        self.url = side.url(self.listing if side is Side.FLOOR else self.remote)
        self.clone = self.remote.with_name("clone")
        self.git(self.remote, "clone", "--no-checkout", "--template=", lab.source, self.clone)
        self.git(self.clone, "remote", "set-url", "origin", self.url)
        # A path clone inherits these; a real clone has neither.
        objects = self.clone / ".git" / "objects"
        for index in (*objects.glob("pack/*.bitmap"), *objects.glob("info/commit-graph")):
            index.unlink()
        self.relist()

    def command(self, *arguments: str) -> list[str]:
        return self.git.command(self.clone, *arguments)

    def relist(self, *, for_push: bool = False) -> None:
        """Gives the floor the remote's present refs.

        A fetch gets only branches and tags, the least that any helper could answer with.
        """
        if self.side is not Side.FLOOR:
            return
        which = ["--refs"] if for_push else ["--heads", "--tags"]
        lines = self.git.raw(self.remote, "ls-remote", *which, ".").replace(b"\t", b" ")
        head = "" if for_push else f"@{self.lab.branch} HEAD\n"
        self.listing.write_bytes(head.encode(errors="surrogateescape") + lines)

    def expect_pushed(self, ref: str, value: str | None) -> None:
        if self.side is Side.FLOOR:
            # It moved nothing, so stock git brings its remote level for the next run.
            self.git(self.clone, "push", str(self.remote), f"{value or ''}:{ref}")
            self.relist(for_push=True)
        repository.expect_ref(self.git, self.remote, ref, value)
        if value:
            self.git(self.remote, "rev-list", "--objects", "--quiet", value, "--not", self._base)

    def expect_fetched(self, ref: str, value: str) -> None:
        tracking = ref.replace("refs/heads/", "refs/remotes/origin/", 1)
        repository.expect_ref(self.git, self.clone, tracking, value)
        self.git(self.clone, "rev-list", "--objects", "--quiet", value, "--not", self._base)
