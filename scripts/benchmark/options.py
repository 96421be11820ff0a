"""The command line, and finding the programs that it names."""

import argparse
import os
import shutil
from pathlib import Path

from .process import BenchError


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is less than 1")
    return int(text)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Times git operations through file:// and maka:: in turn, and prints Markdown tables.",
        epilog="Scratch space is made under $TMPDIR, so that decides which filesystem is measured. "
        "Exits 1 if a row failed to run; a missed target is only reported. Needs Linux and a C++20 compiler.",
    )
    add = parser.add_argument
    add("--repo", type=Path, metavar="PATH", help="measure a copy of this repository, not a generated one")
    add("--git", action="append", metavar="PATH", help="repeatable (default: git and $MAKA_NEWEST_GIT)")
    add("--bin", type=Path, metavar="DIR", help="holds git-remote-maka (default: build/bin, else PATH)")
    add(
        "--rows", default="default", metavar="A,B", help="names from --list, or default, stores, studies, all"
    )
    add("--runs", type=_positive, metavar="N", help="timed runs of each side (default: depends on the row)")
    add("--json", type=Path, metavar="FILE", help="also write every sample to this file")
    add("--list", action="store_true", help="name the rows and exit")
    add("--scale", type=float, default=1, metavar="X", help="multiplies the rows' own sizes, for a quick try")
    add = parser.add_argument_group("the generated repository").add_argument
    add("--commits", type=_positive, default=10_000, metavar="N", help="default: %(default)s")
    add("--files", type=_positive, default=2000, metavar="N", help="default: %(default)s")
    add("--seed", type=int, default=1, metavar="N", help="default: %(default)s")
    return parser.parse_args()


def _find(program: str, path: str | None = None) -> Path:
    found = shutil.which(program, path=path)
    if found is None:
        raise BenchError(f"cannot find '{program}'" + (f" in '{path}'" if path else ""))
    return Path(found).absolute()


def find_gits(given: list[str] | None) -> list[Path]:
    names = given or ["git", *filter(None, [os.environ.get("MAKA_NEWEST_GIT")])]
    return list(dict.fromkeys(map(_find, names)))


def find_bin(given: Path | None) -> Path:
    built = Path(__file__).resolve().parents[2] / "build" / "bin"
    if given is None and (built / "git-remote-maka").exists():
        given = built
    return _find("git-remote-maka", str(given) if given else None).parent
