"""Runs the chosen rows with each git."""

import argparse
import json
import signal
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from . import catalog, options, report, repository, setting
from .history import Shape
from .lab import Lab
from .measure import Row
from .process import BenchError, Git, build_tools
from .results import Failure

LEGEND = """\
Times are medians of runs taken in turn. The floor is a helper that does nothing. Peak MiB is the RSS of
the largest process, mapped packs included, for `file://` / `maka::`."""


def _prepare(arguments: argparse.Namespace, scratch: Path) -> list[Lab]:
    """One lab for each git, all on the same source."""
    programs, bin_folder = options.find_gits(arguments.git), options.find_bin(arguments.bin)
    home, tools, source = scratch / "home", scratch / "tools", scratch / "source.git"
    home.mkdir()
    build_tools(tools)
    # Linked, since --bin may be a folder such as /usr/bin whose own git must not come first on PATH.
    for name in ("git-remote-maka", "git-maka"):
        (tools / name).symlink_to(bin_folder / name)
    gits = [Git(program, home, [tools]) for program in programs]
    print("preparing the repository", file=sys.stderr)
    if arguments.repo:
        repository.create_from(gits[0], source, arguments.repo.resolve())
    else:
        repository.create_generated(
            gits[0], source, Shape(arguments.commits, arguments.files, arguments.seed)
        )
    lab = Lab(gits[0], source, scratch, bin_folder, arguments.runs, arguments.scale)
    return [replace(lab, git=git) for git in gits]


def _run_rows(lab: Lab, rows: list[Row]) -> list[report.Named]:
    results: list[report.Named] = []
    for row in rows:
        print(f"git {lab.git.version}: {row.name}", end="", file=sys.stderr, flush=True)
        started, outcome = time.monotonic(), "done"
        try:
            for result in row.run(lab):
                results.append((row.name, result))
        except BenchError as error:
            results.append((row.name, Failure(str(error))))
            outcome = "failed"
        lab.clear()
        print(f" {outcome} in {time.monotonic() - started:.0f} s", file=sys.stderr)
    return results


def _bench(arguments: argparse.Namespace, rows: list[Row], scratch: Path) -> int:
    labs = _prepare(arguments, scratch)
    name = arguments.repo.resolve().name if arguments.repo else f"generated from seed {arguments.seed}"
    facts = setting.describe(labs[0], name)
    print("".join(f"- {key}: {value}\n" for key, value in facts.items()) + f"\n{LEGEND}\n", flush=True)
    records: list[dict[str, object]] = []
    failed = False
    for lab in labs:
        results = _run_rows(lab, rows)
        print(f"### git {lab.git.version}\n\n{report.markdown(results)}", flush=True)
        records += [report.as_json(*named) | {"git": lab.git.version} for named in results]
        failed = failed or any(isinstance(result, Failure) for _, result in results)
    if arguments.json:
        arguments.json.write_text(json.dumps({"setting": facts, "results": records}, indent=1) + "\n")
    return 1 if failed else 0


def main() -> int:
    arguments = options.parse()
    if arguments.list:
        for heading, rows in (
            ("default", catalog.DEFAULT),
            ("stores", catalog.STORES),
            ("studies", catalog.STUDIES),
        ):
            print(f"{heading}:", *(f"  {row.name:18}{row.summary}" for row in rows), sep="\n")
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the scratch space is removed
    try:
        rows = catalog.select(arguments.rows)
        with tempfile.TemporaryDirectory(prefix="maka-bench-") as scratch:
            return _bench(arguments, rows, Path(scratch).resolve())
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
