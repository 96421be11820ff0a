"""An object is found wherever git would find it: among many packs, beside a damaged copy, or on the move."""

import os
import signal

import pytest
from outcomes import FAST_ROUTES, on_route
from specimens import add_history, flip_bit, loose_file, overwrite, packs_of, swap_content
from tracing import run_traced


def test_more_packs_than_descriptors(box):
    source = box.init("source.git", "--bare")
    script = [f"M 100644 inline {name}\ndata 0\n" for name in range(30)]
    stream = ""
    for number in range(180):
        stream += f"commit refs/heads/main\ncommitter T <t@example.com> {10**9 + number} +0000\ndata 0\n"
        stream += (
            "".join(script if number == 0 else []) + f"M 100644 inline file\ndata <<END\n{number}\nEND\n"
        )
        stream += "checkpoint\n" if number % 2 else ""
    box.git(source, "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", stdin=stream)
    assert len(packs_of(source)) == 90
    for route in [None, *FAST_ROUTES]:
        url, clone = f"{'maka::' if route else 'file://'}{source}", box.path / f"{route}.git"
        box.run("sh", "-c", 'ulimit -n 64 && git clone --bare "$@"', "sh", url, clone, env=on_route(route))
        assert box.refs(clone) == box.refs(source)
        box.fsck(clone)


@pytest.mark.parametrize("damage", ["empty loose", "wrong loose", "packed"])
@pytest.mark.parametrize("count", [3, 40], ids=["few", "many"])
def test_a_sound_copy_makes_up_for_a_damaged_one(box, damage, count):
    source, spare = box.init("source.git", "--bare"), box.init("spare.git", "--bare")
    box.git(source, "config", "fastimport.unpackLimit", "0")
    add_history(box, source, count)
    (pack,) = packs_of(source)
    box.run("sh", "-c", 'git unpack-objects <"$0"', pack, cwd=spare)
    rows = [line.split() for line in box.out(source, "verify-pack", "-v", pack).splitlines()]
    for victim in box.out(source, "rev-parse", "main", "main^{tree}", "main:notes/text").split():
        copy = loose_file(source, victim)
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(loose_file(spare, victim).read_bytes())
        if damage == "packed":
            (row,) = [row for row in rows if row[0] == victim]
            flip_bit(pack, int(row[4]) + int(row[3]) - 2)
        elif damage == "wrong loose":
            swap_content(copy)
        else:
            overwrite(copy, b"")
    # Git itself sends a damaged packed copy, which the receiver refuses.
    for route in FAST_ROUTES if damage == "packed" else [None, *FAST_ROUTES]:
        target = box.init(f"{route}.git", "--bare")
        box.git(source, "push", f"{'maka::' if route else 'file://'}{target}", "main", env=on_route(route))
        assert box.refs(target) == box.refs(source)
        box.fsck(target)


def test_a_pack_that_is_replaced_each_time_it_is_listed(box):
    source, target = box.init("source.git", "--bare"), box.init("target.git", "--bare")
    tip = add_history(box, source, 40)[-1]
    (pack,) = packs_of(source)
    names = [pack, *(pack.with_stem(f"pack-{number:040}") for number in range(6))]
    run_traced(box, [], "true")  # Skips the test where strace cannot run.
    # The helper stops when it has opened an index, and finds the pack under its next name when it wakes.
    watched = [word for name in names[:-1] for word in ("-P", name.with_suffix(".idx"))]
    strace = ["strace", "-f", "-e", "trace=openat", "-e", "inject=openat:signal=STOP", *watched]
    env = {"GIT_DIR": target, "ASAN_OPTIONS": "detect_leaks=0"}
    command = ["sh", "-c", 'echo $$ && exec git-remote-maka origin "$0"', source]
    with box.start("timeout", "120", *strace, *command, env=env) as process:
        helper = int(process.stdout.readline())
        process.stdin.write(f"list\nfetch {tip} refs/heads/main\n\n")
        process.stdin.close()
        log = ""
        for line in process.stderr:
            log += line
            if "stopped by SIGSTOP" in line and len(names) > 1:
                old = names.pop(0)
                for suffix in (".pack", ".idx"):
                    old.with_suffix(suffix).rename(names[0].with_suffix(suffix))
                os.kill(helper, signal.SIGCONT)
    assert process.returncode == 0 and len(names) == 1, log
    box.git(target, "update-ref", "refs/heads/main", tip)
    box.fsck(target)
