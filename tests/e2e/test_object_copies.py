"""An object is found wherever git would find it: among many packs, beside a damaged copy, or on the move."""

from outcomes import FAST_ROUTES, on_route
from specimens import packs_of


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
