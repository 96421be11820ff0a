"""The helper's own memory."""

import itertools
import os
import shlex
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from .. import repository
from ..lab import Lab
from ..measure import Row, Step, time_step
from ..pair import Side
from ..results import Figure, Result
from ..rows.bulk import BIG_BRANCH, expect_big_file
from ..rows.push import push_commits

HELPER = "git-remote-maka"
SAMPLE_SECONDS = 0.005


def small_push(lab: Lab) -> Iterator[Result]:
    """The helper ends too soon to be sampled, so git starts it through the stopwatch."""
    shim, report = lab.new_path(HELPER), lab.new_path("report")
    command = shlex.join(map(str, (lab.tools / "stopwatch", report, lab.bin / HELPER)))
    shim.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    shim.chmod(0o755)
    env = {"PATH": f"{shim.parent}{os.pathsep}{lab.git.env['PATH']}"}
    peaks = []
    for step in itertools.islice(push_commits(lab, Side.MAKA), lab.runs or 5):
        time_step(lab, replace(step, env=env))
        peaks.append(int(report.read_text().split()[1]) / 1024)
    yield Figure("push of one commit: peak RSS of the helper or its largest child", max(peaks), "MiB", 20)


def _helper_heap_mib() -> float:
    """Anonymous memory, summed over our helper and all below it: handing the file to a child saves none."""
    processes: dict[int, dict[str, str]] = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            lines = Path("/proc", pid, "status").read_text(errors="replace").splitlines()
        except OSError:
            continue  # it has ended
        processes[int(pid)] = {name: value.strip() for name, _, value in (x.partition(":") for x in lines)}

    def below_our_helper(pid: int) -> bool:
        seen = False
        while pid in processes and pid != os.getpid():
            seen = seen or processes[pid]["Name"] == HELPER
            pid = int(processes[pid]["PPid"])
        return seen and pid == os.getpid()

    ours = (status for pid, status in processes.items() if below_our_helper(pid))
    return sum(int(status.get("RssAnon", "0").split()[0]) for status in ours) / 1024


def _peak_heap(lab: Lab, command: list[str]) -> tuple[float, float]:
    """Returns the command's seconds and the helper's peak MiB."""
    peak = 0.0
    with ThreadPoolExecutor(1) as pool:
        timing = pool.submit(time_step, lab, Step([command]))
        while not timing.done():
            peak = max(peak, _helper_heap_mib())
            time.sleep(SAMPLE_SECONDS)
    return timing.result()[0] / 1000, peak


def huge_file(lab: Lab) -> Iterator[Result]:
    mib = lab.scaled(2048)
    for form, threshold in (("loose", "1024g"), ("packed", "1k")):
        sender = lab.new_duplicate()
        # Deflating random bytes would take minutes and gain nothing.
        config = ("core.compression=0", f"core.bigFileThreshold={threshold}")
        tip = repository.add_big_file(lab.git, sender, BIG_BRANCH, mib, *config)
        for verb in ("push", "fetch"):
            receiver = lab.new_duplicate()
            local, remote = (sender, receiver) if verb == "push" else (receiver, sender)
            command = lab.git.command(local, verb, Side.MAKA.url(remote), f"{BIG_BRANCH}:{BIG_BRANCH}")
            seconds, peak = _peak_heap(lab, command)
            expect_big_file(lab, receiver, tip)
            title = (
                f"{verb} of a {form} {mib:,} MB file ({seconds:.1f} s): heap of the helper and its children"
            )
            yield Figure(title, peak, "MiB", 128)
            shutil.rmtree(receiver)
        shutil.rmtree(sender)


ROWS = [
    Row("memory-push", "the helper's peak RSS in a small push", small_push),
    Row("memory-huge-file", "the helper's peak heap while a 2 GB file moves, loose and packed", huge_file),
]
