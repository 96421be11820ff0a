"""`git fetch` and `git pull` give what they give through file://."""

from parity import BEHIND, Scenario, check, each, git_version

PRIVATE = "$(remote rev-parse refs/pull/1/head)"
SHALLOW = "cd .. && rm -rf work && git clone -q --depth 1 $REMOTE work && cd work"
PARTIAL = """
remote config uploadpack.allowFilter true
cd .. && rm -rf work && git clone -q --filter=blob:none --single-branch $REMOTE work && cd work
"""
SHALLOW_REMOTE = "make_remote_shallow --no-single-branch --depth 1"
MALFORMED = r"""
printf 'tree %s\nauthor x 1 +0000\ncommitter x 1 +0000\n\nbad\n' $(remote rev-parse main:) >../bad
remote update-ref refs/heads/bad $(remote hash-object -t commit --literally -w ../bad)
"""
NAMESPACE = "remote update-ref refs/namespaces/a/refs/heads/inner main"

# Any route can serve these.
ORDINARY = {
    "tags-are-followed": Scenario("git fetch\ngit fetch", says="nested"),
    "all-tags": Scenario("git fetch --tags", says="aside"),
    "one-branch": Scenario("git fetch origin main"),
    "one-branch-stored": Scenario("git fetch origin feature/new:new"),
    "tags-of-each-kind": Scenario("git fetch --no-tags origin tag blob tag tree tag nested tag light-blob"),
    "commit-by-id": Scenario(f"git fetch origin {PRIVATE}\ngit log --oneline FETCH_HEAD"),
    "prune": Scenario("git fetch --prune --prune-tags", setup="git tag mine", says="[deleted]"),
    "refused-rewind": Scenario(
        "! git fetch origin topic:refs/remotes/origin/topic main:new", says="non-fast-forward"
    ),
}
FURTHER = {
    "no-tags": Scenario("git fetch --no-tags"),
    "tag-of-a-held-commit": Scenario("git fetch", setup="git fetch -q && remote tag -am late late v1^{}"),
    "moved-tag": Scenario(
        "! git fetch --tags\ngit fetch --tags --force", setup="remote tag -fam moved v1 main"
    ),
    "inner-commit-by-id": Scenario("git fetch origin $(remote rev-parse main~):refs/heads/inner"),
    "blob-by-id": Scenario("git fetch origin $(remote rev-parse main:dir/five)"),
    "head": Scenario("git fetch origin HEAD"),
    "mirror": Scenario(
        "git -C ../mirror fetch --prune",
        setup="git clone -q --mirror . ../mirror && git -C ../mirror remote set-url origin $REMOTE",
    ),
    "negative-refspec": Scenario("git fetch origin 'refs/*:refs/all/*' '^refs/pull/*'"),
    "atomic": Scenario("! git fetch --atomic origin topic:refs/remotes/origin/topic main:new"),
    "dry-run": Scenario("git fetch --dry-run"),
    "porcelain": Scenario("git fetch --porcelain", needs=(2, 41)),
    "quiet": Scenario("git fetch --quiet"),
    "keep": Scenario("git fetch --keep"),
    "unpack-limit": Scenario("git -c fetch.unpackLimit=1 fetch"),
    "pull": Scenario("git pull --rebase -q", setup="commit mine"),
    "several-remotes": Scenario("git fetch --all --jobs 1", setup="git remote add second $REMOTE"),
    "first-fetch": Scenario("git -C ../new fetch $REMOTE main:a topic:b", setup="git init -q ../new"),
    "shared-permissions": Scenario("umask 077 && git fetch", setup="git config core.sharedRepository group"),
    "clone-with-alternates": Scenario(
        "git -C ../borrower fetch $REMOTE main:new", setup="git clone -q --shared . ../borrower"
    ),
    "tip-is-present-but-incomplete": Scenario(
        "git fetch", setup="remote cat-file commit main | git hash-object -t commit -w --stdin"
    ),
    "prefetch": Scenario("git maintenance run --task=prefetch"),
    "remote-update": Scenario("git remote update --prune"),
    "from-a-subdirectory": Scenario("cd dir && git fetch --set-upstream origin main"),
    "from-itself": Scenario("git fetch $TOP/work main:refs/heads/copy", routes=()),
    "missing-ref": Scenario("! git fetch origin absent", routes=()),
    "malformed-commit": Scenario("git fetch", setup=MALFORMED),
}
# Only git's own programs serve these.
DEEPENING = {
    "deepen": Scenario("git fetch --deepen 1\ngit fetch --depth 4", setup=SHALLOW, cause="--depth"),
    "shallow-since": Scenario("git fetch --shallow-since 1600400000", setup=SHALLOW, cause="--shallow-since"),
    "shallow-exclude": Scenario("git fetch --shallow-exclude v1", setup=SHALLOW, cause="--shallow-exclude"),
    "unshallow": Scenario("git fetch --unshallow", setup=SHALLOW, cause="--depth"),
}
SPECIAL = DEEPENING | {
    "depth": Scenario("git fetch --depth 1", cause="--depth"),
    "depth-into-shallow": Scenario(
        "git fetch --depth 1",
        setup=f"{SHALLOW} && remote update-ref refs/heads/main aside^{{}}",
        cause="--depth",
        says="aside",
    ),
    "into-shallow": Scenario("git fetch origin topic:topic", setup=SHALLOW, cause="shallow"),
    "partial-then-lazy": Scenario(
        "git fetch origin topic:topic\ngit show topic:dir/rewritten", setup=PARTIAL, cause="--filter"
    ),
    "refetch": Scenario("git fetch --refetch --filter=blob:limit=1k", setup=PARTIAL, cause="--filter"),
    "high-unpack-limit": Scenario(
        "git -c transfer.unpackLimit=999 fetch --depth 1", cause="--depth", says="light-blob"
    ),
    "fsck-passes": Scenario("git -c fetch.fsckObjects=true fetch", cause="fsckobjects"),
    "fsck-refuses": Scenario(
        "! git -c fetch.fsckObjects=true fetch", setup=MALFORMED, cause="fsckobjects", says="missingEmail"
    ),
    "fsck-told-to-ignore": Scenario(
        "git -c fetch.fsckObjects=true -c fetch.fsck.missingEmail=ignore fetch", setup=MALFORMED, cause="fsck"
    ),
    "hidden-refs": Scenario(
        "git fetch origin 'refs/*:refs/all/*'\n! git fetch origin refs/pull/1/head",
        setup="remote config uploadpack.hideRefs refs/pull",
        cause="hiderefs",
    ),
    "namespace": Scenario("GIT_NAMESPACE=a git fetch", setup=NAMESPACE, cause="GIT_NAMESPACE", says="inner"),
    "pack-objects-hook": Scenario(
        "git fetch",
        setup="""hook wrap 'echo ran >>../ran; exec "$@"' ..
        git config --global uploadpack.packObjectsHook ../wrap""",
        cause="packobjectshook",
    ),
}
# These need `connect` even in a clone with linked worktrees.
CONNECTED = {
    "shallow-remote": Scenario(
        "? git fetch\ngit fetch --update-shallow", setup=SHALLOW_REMOTE, cause="shallow"
    ),
    "upload-pack": Scenario(
        "git fetch --upload-pack 'echo ran >>../ran; git upload-pack'", cause="upload-pack program"
    ),
    "configured-upload-pack-fails": Scenario(
        "! git fetch", setup="git config remote.origin.uploadpack false", cause="upload-pack program"
    ),
    "protocol-0": Scenario(
        "git -c protocol.version=0 fetch\n"
        "! git -c protocol.version=0 fetch origin $(remote rev-parse refs/pull/1/head | tr 0-8 1-9)",
        cause="protocol.version",
    ),
}
LINKED = "git worktree add -q --detach ../linked"


@each(ORDINARY | FURTHER | SPECIAL | CONNECTED)
def test_fetch(each_git, scenario):
    check(each_git, BEHIND, scenario)


@each(ORDINARY | SPECIAL)
def test_handed_over_fetch_beside_linked_worktrees_goes_by_fetch_pack(each_git, scenario):
    deepens_with_old_git = scenario in DEEPENING.values() and git_version(each_git) < (2, 44)
    program = "upload-pack" if deepens_with_old_git else "fetch-pack"
    check(each_git, BEHIND, scenario.after(LINKED, routes=("handed-over",)), runs=program)


@each(CONNECTED)
def test_fetch_beside_linked_worktrees_that_needs_a_connection(each_git, scenario):
    check(each_git, BEHIND, scenario.after(LINKED))


def test_fetch_in_a_linked_worktree(each_git):
    check(each_git, BEHIND, Scenario("git -C ../linked fetch", setup=LINKED))


def test_fetch_from_very_many_refs(each_git):
    many = """
    seq -f "$(remote rev-parse main) refs/many/%06g" 12000 >../remote.git/many && remote pack-refs --all
    cd ../remote.git && grep -v '^[#^]' packed-refs | sort -k2 - many >sorted
    mv sorted packed-refs && rm many
    """
    check(each_git, BEHIND, Scenario("git fetch", setup=many, cause="very many refs"))
