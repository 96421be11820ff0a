"""Git LFS through Maka, with the real git-lfs and by talking to the agent as git-lfs does."""

import hashlib
import json
import re
import shutil

import pytest

CONTENT = b"large\0" * 100_000
OID = hashlib.sha256(CONTENT).hexdigest()

needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")


def stored(git_dir, storage="lfs"):
    return git_dir / storage / "objects" / OID[:2] / OID[2:4] / OID


def prepare(box, url="maka::{remote}"):
    """A bare repository, and a work tree with one LFS file that is yet to be pushed there."""
    # Fails the test instead of connecting, should git-lfs take a URL for an ssh one.
    box.env["GIT_SSH_COMMAND"] = f"touch {box.path}/ssh-ran; false"
    box.run("git", "maka", "setup")
    box.run("git", "config", "--global", "maka.team.path", box.path)
    remote, work = box.init("my remote.git", "--bare"), box.init("work")
    box.git(work, "lfs", "install")
    box.git(work, "remote", "add", "origin", url.format(remote=remote))
    (work / ".gitattributes").write_text("*.bin filter=lfs -text\n")
    box.git(work, "add", ".gitattributes")
    box.commit(work, "a.bin", CONTENT)
    return remote, work


@needs_lfs
@pytest.mark.parametrize("url", ["maka::{remote}", "maka://{remote}", "maka://team/my%20remote"])
def test_push_clone_and_pull(each_git, url):
    box = each_git
    remote, work = prepare(box, url)
    box.git(work, "push", "origin", "main")
    assert stored(remote).read_bytes() == CONTENT
    clone = box.path / "clone"
    box.run("git", "clone", url.format(remote=remote), clone)
    assert (clone / "a.bin").read_bytes() == CONTENT
    box.commit(work, "b.bin", b"second")
    box.git(work, "push", "origin", "main")
    box.git(clone, "pull")
    assert (clone / "b.bin").read_bytes() == b"second"
    assert not (box.path / "ssh-ran").exists()


@needs_lfs
def test_a_relative_url_and_other_remotes_beside_it(box):
    remote, work = prepare(box, "maka::../my remote.git")
    box.git(work, "push", "origin", "main")
    box.run("git", "clone", "maka::my remote.git", "relative")
    assert (box.path / "relative/a.bin").read_bytes() == CONTENT
    # Maka would refuse these, so they show that git-lfs serves them itself, from the same files.
    nothing = {"MAKA_ALLOW": ""}
    plain = box.init("plain.git", "--bare")
    box.git(work, "push", f"file://{plain}", "main", env=nothing)
    assert stored(plain).read_bytes() == CONTENT
    box.run("git", "clone", remote, "by-path", env=nothing)
    assert (box.path / "by-path/a.bin").read_bytes() == CONTENT


@needs_lfs
def test_a_refusal_reaches_the_user_and_stops_the_push(box):
    remote, work = prepare(box)
    result = box.git(work, "push", "origin", "main", env={"MAKA_ALLOW": "read"}, ok=False)
    assert "maka: not-granted: " in result.stdout + result.stderr
    assert box.refs(remote) == {}
    assert not (remote / "lfs").exists()


class Agent:
    def __init__(self, box):
        self.box, self.remote, self.work = box, box.init("remote.git", "--bare"), box.init("work")
        box.git(self.work, "remote", "add", "origin", f"maka::{self.remote}")
        self.source = box.path / "source"
        self.source.write_bytes(CONTENT)

    def ask(self, operation, env=None, through=(), **fields):
        """The answer to one transfer, or to `init` if that is refused."""
        requests = [
            {"event": "init", "operation": operation, "remote": "origin"},
            {"event": operation, "oid": OID, "size": len(CONTENT), "path": str(self.source)} | fields,
            {"event": "terminate"},
        ]
        lines = "".join(json.dumps(request) + "\n" for request in requests)
        result = self.box.run(*through, "git-maka", "lfs-agent", cwd=self.work, env=env, stdin=lines)
        answers = [json.loads(line) for line in result.stdout.splitlines()]
        return answers[0] or answers[-1]

    def reason(self, *arguments, **more):
        answer = self.ask(*arguments, **more)
        return answer["error"]["message"].split(": ")[1] if "error" in answer else None


@pytest.fixture
def agent(box):
    return Agent(box)


def test_grants_and_roots_apply(box, agent):
    assert agent.reason("upload", {"MAKA_ALLOW": "read"}) == "not-granted"
    assert agent.reason("upload", {"MAKA_ROOTS": box.home}) == "path-outside-roots"
    assert agent.reason("upload", {"MAKA_ALLOW": "write:refs/heads/job/*"}) is None
    assert agent.reason("download", {"MAKA_ALLOW": "write"}) == "not-granted"
    assert (agent.work / agent.ask("download", {"MAKA_ALLOW": "read"})["path"]).read_bytes() == CONTENT
    box.git(agent.remote, "config", "maka.accept", "read")
    assert agent.reason("upload") == "not-granted"
    box.git(agent.work, "config", "remote.origin.makaAllow", "")
    assert agent.reason("download") == "not-granted"


def test_storage_may_move_but_not_out_of_the_roots(box, agent):
    roots = {"MAKA_ROOTS": agent.remote}
    (agent.remote / "lfs").symlink_to(box.home)
    assert agent.reason("upload", roots) == "path-outside-roots"
    box.git(agent.remote, "config", "lfs.storage", "missing/../../outside")
    assert agent.reason("upload", roots) == "bad-config"
    box.git(agent.remote, "config", "lfs.storage", "../outside")
    assert agent.reason("upload", roots) == "path-outside-roots"
    assert agent.reason("upload") is None
    assert stored(box.path, "outside").read_bytes() == CONTENT
    assert agent.reason("download", roots) == "path-outside-roots"


def test_the_endpoint_is_the_one_that_git_lfs_chose(box, agent):
    pushed, committed = box.init("pushed.git", "--bare"), box.init("committed.git", "--bare")
    box.git(agent.work, "config", "remote.origin.pushurl", f"maka::{pushed}")
    assert agent.reason("upload") is None
    assert stored(pushed).exists()
    assert agent.reason("download") == "missing-object"
    # The user did not type this one.
    box.commit(agent.work, ".lfsconfig", f"[lfs]\n\turl = maka::{committed}\n".encode())
    assert agent.reason("upload") == "path-outside-roots"
    assert agent.reason("upload", {"MAKA_ROOTS": box.path}) is None
    assert stored(committed).exists()
    box.git(agent.work, "config", "lfs.url", f"file://{committed}")
    assert agent.reason("upload") == "bad-url"


def test_damage_is_refused_both_ways_and_healed_by_a_good_copy(agent):
    damaged = CONTENT[:-1] + b"!"
    agent.source.write_bytes(damaged)
    assert agent.reason("upload") == "damaged-object"
    assert [path for path in (agent.remote / "lfs").rglob("*") if path.is_file()] == []
    stored(agent.remote).parent.mkdir(parents=True)
    stored(agent.remote).write_bytes(damaged)
    assert agent.reason("download") == "damaged-object"
    assert list((agent.work / ".git/lfs/tmp").iterdir()) == []
    agent.source.write_bytes(CONTENT)
    assert agent.reason("upload") is None
    assert stored(agent.remote).read_bytes() == CONTENT


def test_shared_permissions(box, agent):
    box.git(agent.remote, "config", "core.sharedRepository", "0660")
    assert agent.reason("upload") is None
    for path in [agent.remote / "lfs", *(agent.remote / "lfs").rglob("*")]:
        assert path.stat().st_mode & 0o7777 == (0o2770 if path.is_dir() else 0o660)


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_an_upload_is_synced_before_it_is_acknowledged(box, agent):
    trace = box.path / "trace"
    strace = ["strace", "-fy", "-o", trace, "-e", "trace=fsync,fdatasync,write,/rename.*"]
    assert agent.reason("upload", {"ASAN_OPTIONS": "detect_leaks=0"}, through=strace) is None
    before_answer = trace.read_text().split('{\\"event\\":\\"progress')[0]
    before_rename, after_rename = re.split(r" rename\w*\(.*= 0\n", before_answer)
    synced = r"sync\(\d+<([^>]*)>"
    assert any("tmp_lfs_" in path for path in re.findall(synced, before_rename))
    assert set(re.findall(synced, after_rename)) == {
        str(path) for path in list(stored(agent.remote).parents)[:5]
    }


def test_malformed_requests(box, agent):
    for fields in [{"oid": "../../config"}, {"oid": 7}, {"size": -1}, {"path": None}, {"event": "download"}]:
        assert agent.reason("upload", **fields) == "bad-request"
    for line in ["not json\n", "[]\n", '{"event":']:
        assert "bad-request" in box.run("git-maka", "lfs-agent", cwd=agent.work, stdin=line, ok=False).stderr
    assert not (agent.remote / "lfs").exists()
