"""Seeded histories and refspecs, written as the shell lines that `parity.py` runs.

MAKA_SEEDS=<first>-<last> chooses the seeds, for a longer run by hand.
"""

import os
import random

BRANCHES = ["main", "dev", "fix/a", "fix/b", "rel/1"]
PATHS = ["a", "b", "d/a", "d/b", "d/e/a", "d/e/b", "f/g/h/a", "with space"]
LAYOUTS = ["count-objects", "repack -dq", "repack -adkq", "repack -adkbq", "gc -q", "pack-refs --all"]


def seeds(default):
    first, _, last = os.environ.get("MAKA_SEEDS", default).partition("-")
    return range(int(first), int(last or first) + 1)


def data(text):
    return f"data {len(text)}\n{text}\n"


class History:
    """Grows in instalments, each a stream for `git fast-import` that may refer to the earlier ones."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.trees = {}  # A commit's mark, to {path: (mode, blob's mark or gitlink's id)}.
        self.blobs, self.tags, self.tips = [], {}, {}
        self.marks = 0
        self.clock = 1600000000

    def mark(self):
        self.marks += 1
        return f":{self.marks}"

    def instalment(self, commits):
        stream = []
        for _ in range(commits):
            self.commit(stream)
            if self.random.random() < 0.3:
                self.tag(stream)
        return "".join(stream)

    def commit(self, stream):
        pick = self.random
        branch = pick.choice(BRANCHES) if self.tips else "main"
        known = list(self.trees)
        first = self.tips.get(branch)
        if known and (first is None or pick.random() < 0.1):
            first = pick.choice([None, *known])  # A new root, or a rewritten branch.
        others = [mark for mark in known if mark != first] if first else []
        merged = pick.sample(others, min(len(others), pick.choice([0, 0, 0, 0, 1, 1, 3])))
        tree = dict(self.trees.get(first, {}))
        for parent in merged:
            tree |= self.trees[parent]
        tree = self.edit(tree, stream)
        self.clock += pick.choice([0, 0, 60, 60, 86400, -500000])
        mark = self.mark()
        stream.append(f"reset refs/heads/{branch}\ncommit refs/heads/{branch}\nmark {mark}\n")
        stream.append(f"committer Test <test@example.com> {self.clock} +0000\n{data(mark)}")
        stream += [f"from {first}\n"] if first else []
        stream += [*(f"merge {parent}\n" for parent in merged), "deleteall\n"]
        stream += [f"M {mode} {content} {path}\n" for path, (mode, content) in tree.items()]
        self.trees[mark], self.tips[branch] = tree, mark

    def edit(self, tree, stream):
        pick = self.random
        kind = pick.choice(["write"] * 5 + ["rename", "remove", "revert", "gitlink", "nothing"])
        path = pick.choice(PATHS)
        if kind == "revert" and self.trees:
            return dict(pick.choice(list(self.trees.values())))
        if kind == "rename" and tree:
            tree[path] = tree.pop(pick.choice(list(tree)))
        elif kind == "remove":
            tree.pop(path, None)
        elif kind == "gitlink":
            tree[path] = ("160000", f"{pick.getrandbits(160):040x}")
        elif kind == "write":
            self.blobs.append(self.mark())
            # Much in common, so that packs hold deltas.
            lines = (f"line {number}\n" for number in range(pick.choice([0, 100, 101, 150])))
            stream.append(f"blob\nmark {self.blobs[-1]}\n{data(''.join(lines) + str(pick.randrange(9)))}")
            tree[path] = (pick.choice(["100644", "100644", "100755", "120000"]), self.blobs[-1])
        return tree

    def tag(self, stream):
        pick = self.random
        name, commit = f"t{len(self.tags)}", pick.choice(list(self.trees))
        if pick.random() < 0.3:
            self.tags[name] = commit
            stream.append(f"reset refs/tags/{name}\nfrom {commit}\n")
            return
        target = pick.choice(
            pick.choice([[commit], [commit], self.blobs, list(self.tags.values())]) or [commit]
        )
        self.tags[name] = self.mark()
        stream.append(f"tag {name}\nmark {self.tags[name]}\nfrom {target}\n")
        stream.append(f"tagger Test <test@example.com> {self.clock} +0000\n{data(name)}")

    def grow(self, repository, stream_file, commits):
        """Shell that adds an instalment to the repository, loose or packed, and perhaps repacks it."""
        stream_file.write_text(self.instalment(commits))
        git, marks = f"git -C {repository}", stream_file.parent / "marks"
        options = f"--quiet --force --import-marks-if-exists={marks} --export-marks={marks}"
        limit = self.random.choice([0, 1000])
        return f"""
        {git} -c fastimport.unpackLimit={limit} fast-import {options} <{stream_file}
        {git} tag -f {self.random.choice(["", "-am tree"])} tree{self.marks} main: >/dev/null
        {git} -c gc.pruneExpire=never -c repack.writeBitmaps=false {self.random.choice(LAYOUTS)}
        """

    def refspecs(self):
        pick = self.random
        branch, other = pick.choice(list(self.tips)), pick.choice(BRANCHES)
        choices = [
            "refs/heads/*:refs/heads/*",
            "refs/heads/fix/*:refs/copies/*",
            "refs/tags/*:refs/tags/*",
            f"refs/heads/{branch}:refs/heads/new-{pick.randrange(3)}",
            f"refs/heads/{branch}:refs/heads/{other}",
            *(
                f"refs/tags/{tag}:refs/tags/{tag}"
                for tag in pick.sample(list(self.tags), min(1, len(self.tags)))
            ),
        ]
        return " ".join(
            f"'{pick.choice(['', '+'])}{spec}'" for spec in pick.sample(choices, pick.choice([1, 1, 2]))
        )

    def options(self, *choices):
        return " ".join(choice for choice in choices if self.random.random() < 0.25)
