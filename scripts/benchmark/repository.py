"""Making, copying and examining repositories. None of this is timed."""

import hashlib
import os
import random
import shutil
import subprocess
from pathlib import Path

from .history import Shape, generate
from .process import BenchError, Git

MIB = 1 << 20
BRANCHES_AND_TAGS = ("refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")


def create(git: Git, path: Path, object_format: str = "sha1") -> Path:
    git(path.parent, "init", "--bare", "--template=", "-b", "main", f"--object-format={object_format}", path)
    return path


def create_generated(git: Git, path: Path, shape: Shape) -> None:
    git.fast_import(create(git, path), generate(shape))
    if shape.fresh_deltas:
        git(path, "repack", "-adf")
    git(path, "gc", "--prune=now")


def create_from(git: Git, path: Path, original: Path) -> None:
    """A freshly packed copy of the branches and tags that shares no file with the original."""
    git(path.parent, "clone", "--bare", "--no-local", "--template=", original, path)
    git(path, "remote", "remove", "origin")
    branches = git(path, "for-each-ref", "--format=%(refname)", "refs/heads").splitlines()
    if not branches:
        raise BenchError(f"no branch in '{original}'")
    if git(path, "rev-parse", "--symbolic-full-name", "--revs-only", "HEAD") not in branches:
        git(path, "symbolic-ref", "HEAD", branches[0])
    git(path, "gc", "--prune=now")


def duplicate(source: Path, path: Path) -> Path:
    """An equal bare repository. Objects never change, so they are linked."""
    shutil.copytree(source, path, ignore=lambda folder, _: ["objects"] if Path(folder) == source else [])
    shutil.copytree(source / "objects", path / "objects", copy_function=os.link)
    return path


def add_refs(git: Git, path: Path, pattern: str, count: int) -> None:
    """Adds packed refs, named by `pattern` and spread over the history."""
    commits = git(path, "rev-list", "--all").split()
    git(path, "pack-refs", "--all")
    # Written directly, since git would make a file for each first. Without its header git sorts and peels it.
    packed = path / "packed-refs"
    kept = [line for line in packed.read_bytes().splitlines(keepends=True) if line[:1] not in b"#^"]
    added = [f"{commits[n % len(commits)]} {pattern.format(n)}\n".encode() for n in range(count)]
    packed.write_bytes(b"".join(kept + added))
    git(path, "pack-refs", "--all")


def add_big_file(git: Git, path: Path, branch: str, mib: int, *config: str) -> str:
    """Makes a branch whose one commit holds an incompressible file; `config` decides how that is stored."""
    file, rng = path / "big-file", random.Random(mib)
    with file.open("wb") as out:
        out.writelines(rng.randbytes(MIB) for _ in range(mib))
    blob = git(path, *(word for setting in config for word in ("-c", setting)), "hash-object", "-w", file)
    file.unlink()
    tree = git(
        path, "mktree", stdin=f"{git(path, 'ls-tree', 'HEAD')}\n100644 blob {blob}\tbench.bin\n".lstrip()
    )
    tip = git(path, "commit-tree", "-p", "HEAD", "-m", "Add a big file", tree)
    git(path, "update-ref", branch, tip)
    return tip


def refs(git: Git, path: Path, *patterns: str) -> dict[str, str]:
    lines = git(path, "for-each-ref", "--format=%(refname) %(objectname)", *patterns).splitlines()
    return {name: value for name, _, value in (line.partition(" ") for line in lines)}


def expect_ref(git: Git, path: Path, ref: str, value: str | None) -> None:
    found = refs(git, path, ref).get(ref)
    if found != value:
        raise BenchError(f"'{ref}' in '{path}' is {found or 'absent'}, not {value or 'absent'}")


def expect_intact_blob(git: Git, path: Path, revision: str) -> None:
    blob = git(path, "rev-parse", revision)
    digest = hashlib.new(git(path, "rev-parse", "--show-object-format"))
    digest.update(f"blob {git(path, 'cat-file', '-s', blob)}\0".encode())
    command = git.command(path, "cat-file", "blob", blob)
    with subprocess.Popen(command, env=git.env, stdout=subprocess.PIPE) as reader:
        assert reader.stdout is not None
        while chunk := reader.stdout.read(MIB):
            digest.update(chunk)
    if digest.hexdigest() != blob:
        raise BenchError(f"'{revision}' is damaged in '{path}'")


def fsck_errors(git: Git, path: Path) -> set[bytes]:
    """What a full fsck objects to. Real histories have old malformed objects, so callers compare."""
    command = git.command(path, "fsck", "--no-dangling", "--no-progress")
    done = subprocess.run(command, env=git.env, capture_output=True, check=False)
    if done.returncode == 0:
        return set()
    lines = (done.stdout + done.stderr).splitlines()
    return {b"exit %d" % done.returncode, *(x for x in lines if not x.startswith((b"warning", b"notice")))}


def object_counts(git: Git, path: Path) -> dict[str, int]:
    fields = (line.split(": ") for line in git(path, "count-objects", "-v").splitlines())
    return {name: int(value) for name, value in fields if value.isdigit()}


def unshared_mib(path: Path) -> float:
    """The disk space that removing the repository would free."""
    entries = [entry.lstat() for entry in path.rglob("*") if entry.is_file()]
    return sum(entry.st_blocks * 512 for entry in entries if entry.st_nlink == 1) / MIB
