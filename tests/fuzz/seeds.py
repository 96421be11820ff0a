"""Makes the fuzzers' first inputs, mostly by recording what the real programs write.

Usage: seeds.py <directory of the programs> <scratch directory>
"""

import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

ID = "1" * 40
WRITTEN = {
    "helper": [
        f"option depth 1\noption progress true\noption filter blob:none\nfetch {ID} refs/heads/main\n",
        f'option cas "refs/heads/\\303\\244:{ID}"\noption push-option "a\\tb"\noption atomic true\n'
        "option pushcert if-asked\npush +HEAD~2:refs/heads/\u00e4\npush :refs/tags/v1\n",
    ],
    "urls": [
        "maka::/srv/app.git",
        "maka://team/a%20b/app",
        "maka://user:secret@team/app",
        "ssh://git@[::1]:2222/~/node",
        "ssh://host/srv/catalog/",
        "etcd://one:2379,two:2379/prefix",
        "etcds://[::1]:2379",
        "team/app.git/",
    ],
    "grants": ["read, write:refs/heads/job-7/*,force:refs/*/x*,delete,index\nrefs/heads/job-7/a"],
    "packed-refs": [f"{ID} refs/tags/v1\n^{ID}\n{ID} refs/heads/main\n"],
}


def lines_of_frames(recording):
    """In the form that wire.cpp takes. Files that hold a line end do not survive it."""
    rest, lines = recording.partition(b"\n")[2], []
    while rest:
        end = 9 + int(rest[1:9], 16)
        lines.append(rest[:1] + rest[9:end].replace(b"\n", b" "))
        rest = rest[end:]
    return lines


def record(programs, scratch):
    root, work, recordings = scratch / "host" / "root", scratch / "work", scratch / "recordings"
    recordings.mkdir()
    root.mkdir(parents=True)
    ssh = scratch / "ssh"
    ssh.write_text(f"#!/bin/sh\ntee {shlex.quote(str(recordings))}/$$ | git-maka serve\n")
    ssh.chmod(0o755)
    env = {"PATH": f"{programs}:{os.environ['PATH']}", "HOME": str(scratch), "GIT_CONFIG_NOSYSTEM": "1"}

    def git(*arguments):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *map(str, arguments)]
        subprocess.run(command, env=env | {"GIT_SSH": str(ssh)}, check=True, stdout=subprocess.DEVNULL)

    store, host = scratch / "store", f"ssh://host{root}"
    git("init", "--quiet", "--initial-branch=main", work)
    git("-C", work, "commit", "--quiet", "--allow-empty", "--message=one")
    git("-C", work, "tag", "--message=tag", "v1")
    git("maka", "init", store, f"--node=a={host}/node", f"--catalog={host}/catalog", "--replicas=1")
    git("maka", "create", store, "app", "--from", work)
    shutil.copytree(root, root.with_name("pristine"))
    git("-C", work, "push", "--quiet", f"maka::{store}/app", "main:topic", ":v1")
    git("clone", "--quiet", "--bare", f"maka::{store}/app", scratch / "clone")
    git("maka", "status", store)
    git("maka", "log", store, "app")

    replica = root / "node" / "app.git"
    documents = [path.read_bytes() for path in [*store.glob("*.json"), *root.glob("node/.maka/*.json")]]
    documents += [
        (replica / "maka-state").read_bytes(),
        *(replica / "maka-journal").read_bytes().splitlines(),
    ]
    for path in (root / "catalog").rglob("*"):
        if path.is_file() and path.read_bytes().startswith(b"SQLite format"):
            catalog = sqlite3.connect(path)
            catalog.text_factory = bytes
            for (table,) in catalog.execute("select name from sqlite_master where type = 'table'").fetchall():
                cells = [cell for row in catalog.execute(f"select * from {table.decode()}") for cell in row]
                documents += [cell for cell in cells if isinstance(cell, bytes) and cell.startswith(b"{")]
    # Hardly any change to a document gets past its checksum, and format 1 has none.
    documents += [
        re.sub(rb',"sha256":"\w+"', b"", text).replace(b'"format":2', b'"format":1') for text in documents
    ]
    connections = [path.read_bytes() for path in sorted(recordings.iterdir())]
    requests = [lines_of_frames(connection) for connection in connections]
    return {
        "state": documents,
        "packed-refs": [(root.with_name("pristine") / "node/app.git/packed-refs").read_bytes()],
        "wire": connections
        + [b"\n".join(lines) for lines in requests]
        + [line for lines in requests for line in lines],
    }


def main(programs, scratch):
    recorded = record(programs, scratch)
    for target in WRITTEN | recorded:
        (directory := scratch / "seeds" / target).mkdir(parents=True)
        inputs = [text.encode() for text in WRITTEN.get(target, [])] + recorded.get(target, [])
        for number, content in enumerate(dict.fromkeys(inputs)):
            (directory / str(number)).write_bytes(content)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
