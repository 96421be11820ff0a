"""Seeded histories, as git fast-import streams."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

EPOCH = 1_600_000_000
SYLLABLES = [consonant + vowel for consonant in "cdlmnprst" for vowel in ("a", "e", "in", "or")]


@dataclass(frozen=True)
class Shape:
    commits: int
    files: int
    seed: int = 1
    mean_lines: int = 120
    most_edits: int = 4  # files changed by one commit
    depth: int = 3  # of directories
    linear: bool = False  # no merges, side branches or tags
    fresh_deltas: bool = True  # fast-import's own are unlike a real pack's, but redoing them is slow


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def commit(
    ref: str, when: int, files: Mapping[bytes, bytes], parents: Sequence[str] = (), mark: int = 0
) -> bytes:
    """One commit. Without `parents` it continues `ref` as the stream left it."""
    parts = [f"commit {ref}\n".encode(errors="surrogateescape")]
    if mark:
        parts.append(b"mark :%d\n" % mark)
    parts.append(b"committer Bench <bench@example.com> %d +0000\n" % when)
    parts.append(_data(b"Update %s\n\nChange number %d.\n" % (next(iter(files), b"nothing"), when)))
    for index, parent in enumerate(parents):
        parts.append(f"{'merge' if index else 'from'} {parent}\n".encode(errors="surrogateescape"))
    parts.extend(b"M 100644 inline %s\n%s" % (path, _data(content)) for path, content in files.items())
    return b"".join(parts)


class _Project:
    """A tree of files that look like source code, so that they compress and delta like it."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.random = rng = random.Random(shape.seed)
        self.words = ["".join(rng.choices(SYLLABLES, k=rng.randint(1, 4))) for _ in range(3000)]
        self.weights = [(rank + 1) ** 0.3 for rank in range(len(self.words))]  # cumulative: few are common
        folders = [self._folder() for _ in range(shape.files // 15 + 1)]
        self.paths = [f"{rng.choice(folders)}{self._word()}_{n}.c".encode() for n in range(shape.files)]
        self.lines: dict[bytes, list[bytes]] = {}

    def _word(self) -> str:
        return self.random.choice(self.words)

    def _folder(self) -> str:
        levels = self.random.randint(min(1, self.shape.depth), self.shape.depth)
        return "".join(self.random.choice(self.words[: 16 << level]) + "/" for level in range(levels))

    def _new_lines(self, count: int) -> list[bytes]:
        forms = ("    {} = {}({}, {});\n", "    if ({}->{} < {}) {}();\n", "// {} {} {} {}\n")
        return [
            self.random.choice(forms)
            .format(*self.random.choices(self.words, cum_weights=self.weights, k=4))
            .encode()
            for _ in range(count)
        ]

    def grow(self, count: int) -> dict[bytes, bytes]:
        """Adds files until there are `count`."""
        added = self.paths[len(self.lines) : count]
        for path in added:
            self.lines[path] = self._new_lines(3 + int(self.random.expovariate(1 / self.shape.mean_lines)))
        return {path: b"".join(self.lines[path]) for path in added}

    def edit(self) -> dict[bytes, bytes]:
        changed = {}
        for _ in range(self.random.randint(1, self.shape.most_edits)):
            path = self.paths[int(len(self.lines) * self.random.random() ** 2)]  # old files change most
            lines = self.lines[path]
            at = self.random.randrange(len(lines))
            size = min(self.random.randint(1, 5), len(lines) - at)  # files keep their length
            lines[at : at + size] = self._new_lines(size)
            changed[path] = b"".join(lines)
        return changed


def generate(shape: Shape) -> Iterator[bytes]:
    """The whole history of a project, on `main`."""
    project = _Project(shape)
    main, topic = 0, 0  # the marks of the two tips
    topic_files: dict[bytes, bytes] = {}
    for mark in range(1, shape.commits + 1):
        when = EPOCH + 600 * mark
        files = project.grow(shape.files if shape.linear else 1 + shape.files * mark // shape.commits)
        files |= project.edit()
        phase = 0 if shape.linear else mark % 25
        if phase in (20, 21, 22):
            branch = f"refs/heads/topic-{mark // 25 % 20}"
            yield commit(branch, when, files, [f":{topic or main}"], mark)
            topic, topic_files = mark, topic_files | files
            continue
        parents = [f":{main}"] if main else []
        if phase == 24:
            parents.append(f":{topic}")
            files = {path: b"".join(project.lines[path]) for path in topic_files} | files
            topic, topic_files = 0, {}
        yield commit("refs/heads/main", when, files, parents, mark)
        main = mark
        if not shape.linear and mark % 100 == 0:
            tagger = b"tagger Bench <bench@example.com> %d +0000\n" % when
            yield b"tag v%d\nfrom :%d\n%s%s" % (mark // 100, mark, tagger, _data(b"Release\n"))
