"""`git clone`, `ls-remote` and `archive` give what they give through file://."""

from parity import BEHIND, Scenario, check, each

EMPTY = "rm -rf ../remote.git && git init -q --bare -b trunk ../remote.git"
NAMESPACE = """
remote update-ref refs/namespaces/a/refs/heads/main topic
remote update-ref refs/namespaces/a/refs/tags/v1 v1
remote symbolic-ref refs/namespaces/a/HEAD refs/namespaces/a/refs/heads/main
"""
BORROWING = """
mv ../remote.git ../pool.git && git clone -q --mirror --shared ../pool.git ../remote.git
commit own && git push -q origin main:own
"""


def clone(options="", then="", **more):
    return Scenario(f"git clone {options} $REMOTE ../copy\n{then}", **more)


CLONES = {
    "plain": clone(),
    "bare": clone("--bare"),
    "mirror": clone("--mirror", setup="remote gc -q"),
    "private-ref-in-the-same-pack": clone(setup="remote repack -adbq"),
    "single-branch": clone("--single-branch --branch topic"),
    "single-tag": clone("--single-branch --branch v2"),
    "no-tags": clone("--no-tags --origin upstream"),
    "revision": clone("--revision refs/pull/1/head", needs=(2, 49)),
    "missing-branch": Scenario("! git clone --branch absent $REMOTE ../copy", routes=()),
    "shared-permissions": Scenario(
        "umask 077 && git clone --bare -c core.sharedRepository=0660 $REMOTE ../copy", setup="remote gc -q"
    ),
    "strict-umask": Scenario("umask 077 && git clone --mirror $REMOTE ../copy", setup="remote gc -q"),
    "reference": clone("--reference ../work"),
    "reference-dissociate": clone("--reference ../work --dissociate"),
    "remote-with-alternates": clone(setup=BORROWING),
    "remote-is-a-work-tree": Scenario("git clone $TOP/work ../copy"),
    "remote-is-a-linked-worktree": Scenario(
        "git clone $TOP/linked ../copy", setup="git worktree add -q ../linked -b linked origin/topic"
    ),
    "separate-git-dir": clone("--separate-git-dir ../store --sparse"),
    "bundle-uri": clone(
        "--bundle-uri $PWD/../early.bundle", setup="git bundle create -q ../early.bundle main", needs=(2, 38)
    ),
    "suffix-left-out": Scenario("git clone $TOP/remote ../copy", routes=("in-process",)),
    "replace-refs": clone(setup="remote replace --graft main~ v1"),
    "symbolic-branch": clone(setup="remote symbolic-ref refs/heads/alias refs/heads/topic"),
    "detached-head": clone(setup="remote update-ref --no-deref HEAD refs/pull/1/head"),
    "detached-head-at-a-branch": clone(setup="remote update-ref --no-deref HEAD topic"),
    "head-among-equal-branches": clone(
        setup="remote branch a main && remote branch z main && remote symbolic-ref HEAD refs/heads/z"
    ),
    "head-outside-branches": clone(setup="remote symbolic-ref HEAD refs/pull/1/head"),
    "dangling-head": clone(setup="remote symbolic-ref HEAD refs/heads/gone", cause="unborn"),
    "empty": clone(setup=EMPTY, cause="unborn", says="empty repository"),
    "empty-bare": clone("--bare", setup=EMPTY, cause="unborn"),
    "hidden-refs": clone("--mirror", setup="remote config transfer.hideRefs refs/pull", cause="hiderefs"),
    "namespace": Scenario(
        "GIT_NAMESPACE=a git clone $REMOTE ../copy", setup=NAMESPACE, cause="GIT_NAMESPACE"
    ),
    "fsck": clone("-c transfer.fsckObjects=true", cause="fsckobjects"),
    "depth": clone("--depth 2 --no-single-branch", cause="--depth"),
    "shallow-since": clone("--shallow-since 1600400000", cause="--shallow-since"),
    "shallow-exclude": clone("--shallow-exclude v1", cause="--shallow-exclude"),
    "shallow-remote": clone(
        then="! git clone --reject-shallow $REMOTE ../refused",
        setup="make_remote_shallow --depth 2",
        cause="shallow",
    ),
    "blobless-then-lazy": clone(
        "--filter=blob:none",
        then="git -C ../copy show origin/topic:dir/rewritten",
        setup="remote config uploadpack.allowFilter true",
        cause="--filter",
    ),
    "treeless-then-lazy": clone(
        "--filter=tree:0 --no-checkout",
        then="git -C ../copy diff --stat v1 origin/topic",
        setup="remote config uploadpack.allowFilter true",
        cause="--filter",
    ),
    "filter-not-allowed": clone("--filter=blob:none", cause="--filter", says="filtering not recognized"),
    "upload-pack": clone("--upload-pack 'echo ran >>../ran; git upload-pack'", cause="upload-pack program"),
    "protocol-0": Scenario("git -c protocol.version=0 clone $REMOTE ../copy", cause="protocol.version"),
}

LISTINGS = {
    "all": Scenario("git ls-remote\ngit ls-remote --tags --refs\ngit ls-remote origin 'v*'", routes=()),
    "symref": Scenario(
        "git ls-remote --symref origin\ncd / && git ls-remote --symref $REMOTE HEAD",
        setup="""remote symbolic-ref refs/heads/alias refs/heads/topic
        remote symbolic-ref refs/tags/last refs/tags/v2""",
        routes=(),
    ),
    "packed": Scenario("git ls-remote origin", setup="remote pack-refs --all", routes=()),
    "exit-code": Scenario("! git ls-remote --exit-code origin absent", routes=()),
    "empty": Scenario("git ls-remote --symref origin\ngit fetch", setup=EMPTY, routes=()),
    "dangling-head": Scenario(
        "git ls-remote --symref origin", setup="remote symbolic-ref HEAD refs/heads/gone", routes=()
    ),
    "detached-head": Scenario(
        "git ls-remote --symref origin", setup="remote update-ref --no-deref HEAD topic", routes=()
    ),
    "hidden": Scenario(
        "git ls-remote origin", setup="remote config uploadpack.hideRefs refs/tags", cause="hiderefs"
    ),
    "namespace": Scenario(
        "GIT_NAMESPACE=a git ls-remote --symref origin", setup=NAMESPACE, cause="GIT_NAMESPACE"
    ),
    "remote-show": Scenario(
        "git remote show origin\ngit remote set-head origin -a\ngit remote prune origin", routes=()
    ),
    "archive": Scenario(
        """git archive --remote $REMOTE -o ../v2.tar v2 dir
        git archive --remote origin --list
        ! git archive --remote origin absent""",
        cause="archives",
    ),
    "archive-exec": Scenario(
        "git archive --remote origin --exec 'echo ran >../ran; git upload-archive' -o ../main.tar main",
        cause="archives",
    ),
}


@each(CLONES)
def test_clone(each_git, scenario):
    check(each_git, BEHIND, scenario)


@each(LISTINGS)
def test_listing(each_git, scenario):
    check(each_git, BEHIND, scenario)
