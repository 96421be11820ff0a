"""What a reader needs to know about the machine and the repository to judge the numbers."""

import os
import platform
from pathlib import Path

from . import repository
from .lab import Lab
from .process import run


def _processor() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def _repository(lab: Lab) -> str:
    counts = repository.object_counts(lab.git, lab.source)
    commits = int(lab.git(lab.source, "rev-list", "--all", "--count"))
    files = lab.git.raw(lab.source, "ls-tree", "-rz", "HEAD").count(b"\0")
    refs = len(repository.refs(lab.git, lab.source))
    size = f"{counts['in-pack']:,} objects, {counts['size-pack'] / 1024:.0f} MiB"
    return f"{size}, {commits:,} commits, {files:,} files, {refs:,} refs"


def describe(lab: Lab, repository_name: str) -> dict[str, str]:
    memory_gib = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / (1 << 30)
    return {
        "hardware": f"{_processor()}, {len(os.sched_getaffinity(0))} cores, {memory_gib:.0f} GiB",
        "kernel": f"{platform.system()} {platform.release()}",
        "filesystem": run(["df", "--output=fstype", lab.scratch]).decode().split()[-1],
        "repository": f"{repository_name}: {_repository(lab)}",
    }
