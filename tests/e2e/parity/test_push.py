"""`git push` gives what it gives through file://, whatever the refspecs and options."""

from parity import AHEAD, Scenario, check, each

# The remote's main gets a commit that `work` has never seen.
RIVAL = "remote update-ref refs/heads/main $(remote commit-tree -p main -m rival main:)"
EMPTY = "rm -rf ../remote.git && git init -q --bare ../remote.git"
PUBLISHED = "git push -q origin main && cd .. && mv work full"
SHALLOW = f"{PUBLISHED} && git clone -q --depth 1 $REMOTE work && cd work && commit more 103"
PARTIAL = f"""
remote config uploadpack.allowFilter true
{PUBLISHED} && git clone -q --filter=tree:0 $REMOTE work && cd work && commit more 103
"""

ACCEPTED = {
    "fast-forward": Scenario("git push\ngit push"),
    "set-upstream": Scenario("push -u origin feature/new"),
    "quiet": Scenario("git push --quiet"),
    "tags-of-each-kind": Scenario("push --tags"),
    "follow-tags": Scenario("push --follow-tags", says="nested"),
    "force": Scenario("push --force origin topic v2:refs/tags/v1", says="forced update"),
    "rewind": Scenario("push origin +light:refs/heads/main"),
    "delete": Scenario("push --delete origin old v1 light"),
    "delete-loose-and-packed": Scenario("push origin :old main", setup="git push -q origin main:old"),
    "prune": Scenario("push --prune origin '+refs/heads/*:refs/heads/*'", setup="git branch -D old"),
    "mirror": Scenario("push --mirror", setup="git branch -D old", says="[deleted]"),
    "first-push": Scenario("push --all", setup=f"{EMPTY} && git gc -q"),
    "atomic": Scenario("push --atomic origin main +topic :old v2"),
    "revisions": Scenario(
        "push origin HEAD~2:refs/heads/a 'v2^{}:refs/heads/b' @{1}:refs/heads/c ':/rewritten:refs/heads/d' "
        "HEAD:dir/five:refs/tags/e main^{tree}:refs/trees/f $(git rev-parse --short aside):refs/tags/g HEAD"
    ),
    "detached-head": Scenario("push origin HEAD:main", setup="git checkout -q --detach"),
    "notes": Scenario("push origin refs/notes/commits", setup="git notes add -m note"),
    "replace-refs": Scenario("push origin main", setup="git replace --graft main origin/main"),
    "matching": Scenario("push origin +:"),
    "to-itself": Scenario("push $TOP/work main:refs/heads/copy"),
    "nested-tag-of-a-blob": Scenario("push origin outer", setup="git tag -am outer outer blob"),
    "no-thin": Scenario("push --no-thin"),
    "lease-holds": Scenario("push --force-with-lease origin topic", says="forced update"),
    "lease-on-absence": Scenario("push --force-with-lease=new: origin main:new"),
    "lease-on-delete": Scenario("push --force-with-lease origin :old"),
    "lease-on-a-tag": Scenario("push --force-with-lease=refs/tags/v1:v1 origin v2:refs/tags/v1"),
    "lease-on-an-unknown-commit": Scenario(
        "push --force-with-lease=main:$(remote rev-parse main)", setup=RIVAL
    ),
    "stale-lease-but-forced": Scenario("push --force --force-with-lease=topic:v1 origin topic"),
    "force-if-includes": Scenario(
        "push --force-with-lease --force-if-includes", setup="git push -q && git commit -q --amend -m better"
    ),
    "from-a-linked-worktree": Scenario(
        "cd ../linked && push origin HEAD", setup="git worktree add -q ../linked feature/new"
    ),
    "from-a-subdirectory": Scenario("cd dir && push origin main HEAD:./five:refs/tags/five"),
    "from-a-subdirectory-of-a-linked-worktree": Scenario(
        "cd ../linked/dir && push origin HEAD:./four:refs/tags/a HEAD:../dir/one:refs/tags/b",
        setup="git worktree add -q ../linked feature/new",
    ),
    "from-a-bare-repository": Scenario(
        "git -C ../bare push $REMOTE main", setup="git clone -q --bare --shared . ../bare"
    ),
    "to-a-remote-with-alternates": Scenario(
        "push",
        setup="""git clone -q --bare . ../pool
        echo ../../pool/objects >../remote.git/objects/info/alternates""",
    ),
    "two-push-urls": Scenario(
        "push",
        setup="""git init -q --bare ../second && git remote set-url --add --push origin $REMOTE
        git remote set-url --add --push origin $TOP/second""",
    ),
    "tip-is-present-but-incomplete": Scenario(
        "push", setup="git cat-file commit main | remote hash-object -t commit -w --stdin"
    ),
    "pre-push-hook": Scenario("push origin main :old", setup="hook pre-push 'cat >../seen' .git/hooks"),
    "dry-run": Scenario("push --dry-run origin main +topic :old", routes=()),
    "through-a-symbolic-ref": Scenario(
        "push origin main:alias",
        setup="remote symbolic-ref refs/heads/alias refs/heads/old",
        cause="symbolic",
    ),
    "receive-pack": Scenario(
        "push --receive-pack 'echo ran >../ran; git receive-pack'", cause="receive-pack program"
    ),
    "namespace": Scenario("GIT_NAMESPACE=a/b push origin main v2", cause="GIT_NAMESPACE"),
}

INCOMPLETE = {
    "shallow": Scenario("push", setup=SHALLOW, routes=("in-process", "handed-over")),
    "shallow-to-empty": Scenario(
        "! push", setup=f"{SHALLOW}\n{EMPTY}", cause="", says="shallow update not allowed"
    ),
    "shallow-update": Scenario(
        "push", setup=f"{SHALLOW}\n{EMPTY} && remote config receive.shallowUpdate true", cause=""
    ),
    "shallow-with-older-objects-present": Scenario(
        "! push",
        setup=f"{PUBLISHED} && git clone -q $REMOTE work && cd work && git fetch -q --depth 1\n{EMPTY}",
        cause="",
    ),
    "partial": Scenario("push", setup=PARTIAL, routes=("in-process", "handed-over")),
    "partial-to-empty": Scenario(
        "push $TOP/other main", setup=f"{PARTIAL}\ngit init -q --bare ../other", cause=""
    ),
    "to-a-shallow-remote": Scenario(
        "push",
        setup="make_remote_shallow --depth 2",
        cause="shallow",
    ),
}

REFUSED = {
    "non-fast-forward": Scenario("! push origin topic", routes=(), says="non-fast-forward"),
    "fetch-first": Scenario(
        "! push\n! git push\n! push --dry-run", setup=RIVAL, routes=(), says="fetch first"
    ),
    "tag-exists": Scenario("! push origin v2:refs/tags/v1", routes=(), says="already exists"),
    "needs-force": Scenario(
        "! push origin main:refs/other/x",
        setup="remote update-ref refs/other/x main:",
        routes=(),
        says="needs force",
    ),
    "one-of-several": Scenario("! push origin main topic v2", setup=RIVAL),
    "stale-lease": Scenario("! push --force-with-lease", setup=RIVAL, routes=(), says="stale info"),
    "not-included": Scenario(
        "! push --force-with-lease --force-if-includes",
        setup=f"{RIVAL} && git fetch -q",
        routes=(),
        says="remote ref updated since checkout",
    ),
    "atomic-non-fast-forward": Scenario(
        "! push --atomic origin main topic", routes=(), says="atomic push failed"
    ),
    "atomic-fetch-first": Scenario(
        "! push --atomic origin main v2", setup=RIVAL, routes=(), says="atomic push failed"
    ),
    "name-conflict": Scenario("! push origin main:refs/heads/old/below main", cause="conflicts"),
    "name-conflict-within-the-push": Scenario(
        "! push origin main:refs/heads/a main:refs/heads/a/b", cause="conflicts"
    ),
    "name-freed-by-the-same-push": Scenario(
        "? push origin :old main:refs/heads/old/below", cause="conflicts"
    ),
    "branch-to-a-tag-object": Scenario("! push origin v2:refs/heads/new", cause="commit"),
    "one-level-name": Scenario("! push origin main:refs/top", cause="ordinary"),
    "delete-absent": Scenario("push origin :refs/heads/absent", cause="does not exist"),
    "failing-receive-pack": Scenario("! push --receive-pack false", routes=()),
}


@each(ACCEPTED)
def test_push(each_git, scenario):
    check(each_git, AHEAD, scenario)


@each(INCOMPLETE)
def test_push_with_part_of_the_history(each_git, scenario):
    check(each_git, AHEAD, scenario)


@each(REFUSED)
def test_refused_push(each_git, scenario):
    check(each_git, AHEAD, scenario)
