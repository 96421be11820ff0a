"""Packs written byte by byte, to hold what git would not write."""

import hashlib
import struct
import subprocess
import zlib
from dataclasses import dataclass

from specimens import git_dir_of

TYPE_CODES = {b"commit": 1, b"tree": 2, b"blob": 3, b"tag": 4}
ID_DELTA = 7


def id_of(content, kind=b"blob"):
    return hashlib.sha1(b"%s %d\0" % (kind, len(content)) + content).digest()


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def entry_of(code, data, base_id=b""):
    first, rest = code << 4 | len(data) & 15, len(data) >> 4
    return (
        (bytes([first | 128]) + varint(rest) if rest else bytes([first])) + base_id + zlib.compress(data, 1)
    )


def delta_of(content):
    """From a base that differs only in its last byte."""
    copy = b"\xf0" + (len(content) - 1).to_bytes(3, "little") if len(content) > 1 else b""
    return 2 * varint(len(content)) + copy + b"\1" + content[-1:]


@dataclass
class Entry:
    id: bytes
    stored: bytes


def whole(content, kind=b"blob"):
    return Entry(id_of(content, kind), entry_of(TYPE_CODES[kind], content))


def delta(content, base, kind=b"blob"):
    return Entry(id_of(content, kind), entry_of(ID_DELTA, delta_of(content), id_of(base, kind)))


def write_pack(repository, entries, gap=b""):
    """Every CRC and checksum is right, whatever the entries hold. `gap` goes before the first."""
    pack, rows = bytearray(b"PACK" + struct.pack(">II", 2, len(entries)) + gap), []
    for entry in entries:
        rows.append((entry.id, len(pack), zlib.crc32(entry.stored)))
        pack += entry.stored
    ids, offsets, crcs = zip(*sorted(rows), strict=True)
    checksum = hashlib.sha1(pack).digest()
    fan_out = [sum(name[0] <= byte for name in ids) for byte in range(256)]
    index = b"\xfftOc" + struct.pack(">257I", 2, *fan_out) + b"".join(ids)
    index += struct.pack(f">{2 * len(ids)}I", *crcs, *offsets) + checksum
    stem = git_dir_of(repository) / f"objects/pack/pack-{checksum.hex()}"
    stem.with_suffix(".pack").write_bytes(pack + checksum)
    stem.with_suffix(".idx").write_bytes(index + hashlib.sha1(index).digest())
    return stem.with_suffix(".pack")


def read_objects(box, repository):
    """Each object's kind and content, by its id in hexadecimal."""
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    output = subprocess.check_output(command, cwd=repository, env=box.options()["env"])
    objects, at = {}, 0
    while at < len(output):
        start = output.index(b"\n", at) + 1
        name, kind, size = output[at:start].split()
        at = start + int(size) + 1
        objects[name.decode()] = (kind, output[start : at - 1])
    return objects


def repack_by_hand(box, repository, replace=None, gap=b""):
    """Leaves all objects in one pack. `replace` maps an id to what stores its kind and content."""
    entries = []
    for name, (kind, content) in read_objects(box, repository).items():
        store = (replace or {}).get(name, lambda kind, content: whole(content, kind).stored)
        entries.append(Entry(bytes.fromhex(name), store(kind, content)))
    objects = git_dir_of(repository) / "objects"
    for path in [*objects.glob("??/*"), *objects.glob("pack/*")]:
        path.unlink()
    return write_pack(repository, entries, gap)


def other_content(kind, content):
    """It still parses, and has the same links."""
    changed = content.replace(b"100644", b"100755") if kind == b"tree" else content + b"changed\n"
    assert changed != content
    return whole(changed, kind).stored
