"""Builds the histories, hooks and damage that tests need."""

import random
import zlib


def add_history(box, repository, count, branch="main", parent=None):
    """Adds commits that each change one line of a file, so that they pack as deltas. Returns their ids."""
    chance = random.Random(f"{branch} {parent}")
    lines = [chance.randbytes(20).hex() for _ in range(60)]
    script = []
    for number in range(1, count + 1):
        lines[chance.randrange(len(lines))] = chance.randbytes(20).hex()
        script += [f"commit refs/heads/{branch}", f"committer Test <test@example.com> {10**9 + number} +0000"]
        script += ["data <<END", f"{branch} {number}", "END"]
        script += [f"from {parent}"] if parent and number == 1 else []
        script += ["M 100644 inline notes/text", "data <<END", *lines, "END"]
    box.git(repository, "fast-import", "--quiet", stdin="\n".join(script) + "\n")
    return box.out(repository, "rev-list", "--reverse", f"--max-count={count}", branch).split()


def noise(size, seed=0):
    """Bytes that do not compress."""
    return random.Random(seed).randbytes(size)


def write_script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def git_dir_of(repository):
    return repository / ".git" if (repository / ".git").is_dir() else repository


def loose_file(repository, object_id):
    return git_dir_of(repository) / "objects" / object_id[:2] / object_id[2:]


def packs_of(repository):
    return sorted((git_dir_of(repository) / "objects" / "pack").glob("*.pack"))


def overwrite(path, content):
    """Replaces a file that may be read-only, or a hard link."""
    path.unlink()
    path.write_bytes(content)


def flip_bit(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    overwrite(path, content)


def swap_content(path):
    """Leaves a well-formed loose object that only its hash shows to be wrong."""
    content = bytearray(zlib.decompress(path.read_bytes()))
    content[-2] ^= 1
    overwrite(path, zlib.compress(content))
