"""The remote's `receive.*` settings and hooks act as they do through file://."""

import shutil

import pytest
from parity import AHEAD, Scenario, Stage, check, each

MALFORMED = r"""
printf 'tree %s\nauthor x 1 +0000\ncommitter x 1 +0000\n\nbad\n' $(git rev-parse main:) >../bad
git update-ref refs/heads/bad $(git hash-object -t commit --literally -w ../bad)
"""
# The remote gets a work tree, `site`, with main checked out.
SITE = "git clone -q $REMOTE ../site && git remote set-url origin $TOP/site"
INSTEAD = f"{SITE} && git -C ../site config receive.denyCurrentBranch updateInstead"
DUE = """
remote config receive.unpackLimit 1 && git push -q origin v2 && remote config gc.autoPackLimit 1
remote config maintenance.auto true && remote config maintenance.strategy gc
remote config gc.writeCommitGraph false
"""
COUNTED = "push --quiet\nremote count-objects -v | grep ^packs"
RECORD = """'{ echo "$0 $*" | sed "s,.*/hooks/,,"; cat; env | grep ^GIT_PUSH_ | sort; } >>../hooks.log'"""
PROC_RECEIVE = r"""
remote config receive.procReceiveRefs refs/for
printf '%s\n' 'say() { printf "%04x%s" $((${#1} + 4)) "$1"; }' >../pkt
echo 'hear() { while n=$(head -c4) && [ $n != 0000 ]; do head -c$((0x$n - 4)) >>../heard; done }' >>../pkt
hook proc-receive '. ../pkt; hear; say version=1; printf 0000; hear; . ../answer; printf 0000'
"""


def setting(assignment, steps="push", setup="", **more):
    return Scenario(steps, setup=f"{setup}\nremote config {assignment}", **more)


def hooked(name, body, steps="push origin main :old v2", **more):
    return Scenario(steps, setup=f"hook {name} {body}", cause=name, **more)


def proc_receive(answer, steps="push origin main:refs/for/main", **more):
    return Scenario(
        steps, setup=f"{PROC_RECEIVE}\necho '{answer}' >../answer", cause="procreceiverefs", **more
    )


SETTINGS = {
    "advertiseAtomic": setting(
        "receive.advertiseAtomic false", "! push --atomic\npush", cause="advertiseatomic"
    ),
    "advertisePushOptions-unset": Scenario(
        "! push -o x", cause="options", says="does not support push options"
    ),
    "autogc-off": setting("receive.autogc false", COUNTED, setup=DUE, says="packs: 3"),
    "autogc-on": setting("receive.autogc true", COUNTED, setup=DUE, says="packs: 1"),
    "denyDeletes": setting("receive.denyDeletes true", "! push origin :old :v1", cause="deleted"),
    "denyDeletes-spares-tags": setting("receive.denyDeletes true", "push origin :v1"),
    "denyDeleteCurrent-unset": Scenario("! push origin :main", cause="deleted", says="current branch"),
    "denyDeleteCurrent-warn": setting("receive.denyDeleteCurrent warn", "push origin :main", cause="deleted"),
    "denyNonFastForwards": setting(
        "receive.denyNonFastForwards true", "! push -f origin main topic", cause="fast-forward"
    ),
    "denyNonFastForwards-global": Scenario(
        "! push -f origin topic",
        setup="git config --global receive.denyNonFastForwards true",
        cause="fast-forward",
    ),
    "denyNonFastForwards-included": setting(
        "include.path ../more",
        "! push -f origin topic",
        setup="git config -f ../more receive.denyNonFastForwards true",
        cause="fast-forward",
    ),
    "denyNonFastForwards-system": Scenario(
        "! GIT_CONFIG_NOSYSTEM= GIT_CONFIG_SYSTEM=$PWD/../system push -f origin topic",
        setup="git config -f ../system receive.denyNonFastForwards true",
        cause="fast-forward",
    ),
    "denyNonFastForwards-conditional": Scenario(
        "! push -f origin topic",
        setup="""git config -f ~/more receive.denyNonFastForwards true
        git config --global includeIf.gitdir:remote.git.path more""",
        cause="fast-forward",
    ),
    "denyNonFastForwards-per-worktree": setting(
        "--worktree receive.denyNonFastForwards true",
        "! push -f origin topic",
        setup="remote config extensions.worktreeConfig true",
        cause="fast-forward",
    ),
    "transfer-hideRefs": setting(
        "transfer.hideRefs refs/heads/old", "! push origin main :refs/heads/old", cause="hiderefs"
    ),
    "the-pusher's-settings-stay-behind": Scenario(
        "git -c receive.denyNonFastForwards=true -c core.hooksPath=../hooks push -f origin topic",
        setup="hook pre-receive false ../hooks && git config receive.maxInputSize 1",
    ),
    "denyCurrentBranch-unset": Scenario("! push origin main v2", setup=SITE, cause="checked out"),
    "denyCurrentBranch-other-branch": Scenario("push origin feature/new", setup=SITE),
    "denyCurrentBranch-warn": Scenario(
        "push", setup=f"{SITE} && git -C ../site config receive.denyCurrentBranch warn", cause="checked out"
    ),
    "denyCurrentBranch-linked": Scenario(
        "! push origin main:old", setup="remote worktree add -q ../linked old", cause="checked out"
    ),
    "updateInstead": Scenario(
        "MAKA_ALLOW=read,write,index push\ncat ../site/dir/five", setup=INSTEAD, cause="checked out"
    ),
    "updateInstead-dirty": Scenario(
        "! push", setup=f"{INSTEAD} && echo dirt >../site/dir/one", cause="checked out"
    ),
    "fsckObjects": setting(
        "receive.fsckObjects true", "! push origin bad\npush", setup=MALFORMED, cause="fsck"
    ),
    "fsckObjects-unset": Scenario("push origin bad", setup=MALFORMED),
    "fsck-message": setting(
        "receive.fsck.missingEmail warn",
        "push origin bad",
        setup=f"{MALFORMED}\nremote config transfer.fsckObjects true",
        cause="fsck",
    ),
    "fsck-skipList": setting(
        "receive.fsck.skipList ../skip",
        "push origin bad",
        setup=f"{MALFORMED}\nremote config receive.fsckObjects true && git rev-parse bad >../skip",
        cause="fsck",
    ),
    "hideRefs": setting("receive.hideRefs refs/heads/old", "! push origin main main:old", cause="hiderefs"),
    "keepAlive": setting("receive.keepAlive 1"),
    "maxInputSize": setting("receive.maxInputSize 100", "! push", cause="maxinputsize"),
    "unpackLimit": setting("receive.unpackLimit 1", "push\nremote count-objects"),
    "updateServerInfo": setting("receive.updateServerInfo true", cause="updateserverinfo"),
    "logAllRefUpdates": setting(
        "core.logAllRefUpdates true", "push origin main +topic feature/new v2\npush origin :topic"
    ),
    "logAllRefUpdates-always": setting(
        "core.logAllRefUpdates always", "push origin main v2 refs/pull/1/head"
    ),
    "sharedRepository-group": setting(
        "core.sharedRepository group",
        "umask 077 && push origin main feature/new :old",
        setup="remote config core.logAllRefUpdates true",
    ),
    "sharedRepository-0640": setting(
        "core.sharedRepository 0640",
        "umask 0 && push origin feature/new",
        setup="remote config receive.unpackLimit 1",
    ),
}

HOOKS = {
    "all-in-order": Scenario(
        "push origin main :old v2",
        setup=f"""names="pre-receive update reference-transaction post-receive post-update"
        for name in $names; do hook $name {RECORD}; done""",
        cause="hook",
    ),
    "pre-receive-declines": hooked(
        "pre-receive", "'echo not today; exit 1'", "! push origin main v2", says="not today"
    ),
    "pre-receive-sees-quarantine": hooked(
        "pre-receive",
        """'read a b c; git cat-file -t $b; echo ${GIT_QUARANTINE_PATH:+held}'""",
        "push",
        says="held",
    ),
    "update-declines-one": hooked("update", "'test $1 != refs/tags/v2'", "! push origin main v2"),
    "update-declines-atomic": hooked("update", "'test $1 != refs/tags/v2'", "! push --atomic origin main v2"),
    "reference-transaction-aborts": hooked("reference-transaction", "'test $1 != prepared'", "! push"),
    "post-receive-fails": hooked("post-receive", "'echo too late; exit 1'", says="too late"),
    "post-update": hooked("post-update", "'git update-server-info'"),
    "dry-run-runs-none": hooked("pre-receive", RECORD, "push --dry-run"),
    "not-executable": Scenario(
        "push", setup="hook update false && chmod -x ../remote.git/hooks/update", cause="update"
    ),
    "push-to-checkout": Scenario(
        "push",
        setup=f"{INSTEAD}\nhook push-to-checkout 'echo deploying $1' ../site/.git/hooks",
        cause="checked out",
        says="deploying",
    ),
    "hooksPath-relative": setting(
        "core.hooksPath own", "! push", setup="hook update false ../remote.git/own", cause="update"
    ),
    "hooksPath-global": Scenario(
        "! push",
        setup="hook update false ~/own && git config --global core.hooksPath '~/own'",
        cause="update",
    ),
    "hooksPath-hides-the-default": setting("core.hooksPath /dev/null", setup="hook update false"),
    "from-config": setting(
        "hook.gate.event pre-receive",
        "! push",
        setup="remote config hook.gate.command 'echo closed; false'",
        cause="hook.gate",
        says="closed",
        needs=(2, 54),
    ),
    "push-options": setting(
        "receive.advertisePushOptions true",
        """push -o plain -o 'two words' -o '"é\\' -o '' origin main
        git -c push.pushOption=set push origin v2
        cat ../hooks.log""",
        setup=f"hook post-receive {RECORD}",
        cause="options",
        says="GIT_PUSH_OPTION_1=two words",
    ),
    "proc-receive-renames": proc_receive(
        'say "ok refs/for/main"; say "option refname refs/changes/1"', says="refs/changes/1"
    ),
    "proc-receive-reports-twice": proc_receive(
        'for n in 1 2; do say "ok refs/for/main"; say "option refname refs/changes/$n"; done;'
        'say "option old-oid $(git rev-parse topic)"; say "option forced-update"',
        "push origin main:refs/for/main v2",
        says="refs/changes/2",
    ),
    "proc-receive-declines": proc_receive(
        'say "ng refs/for/main no thanks"', "! push origin main:refs/for/main", says="no thanks"
    ),
    "proc-receive-falls-through": proc_receive('say "ok refs/for/main"; say "option fall-through"'),
}

KEYS = """
ssh-keygen -q -t ed25519 -N '' -f ~/key && echo "test@example.com $(cat ~/key.pub)" >~/signers
git config gpg.format ssh && git config user.signingKey ~/key
remote config gpg.ssh.allowedSignersFile ~/signers
verdict='env | grep -E "^GIT_PUSH_CERT_(STATUS|SIGNER|KEY|NONCE_STATUS)=" | sort'
hook post-receive "$verdict"'; git cat-file blob ${GIT_PUSH_CERT:-HEAD:dir/one} | grep refs/'
"""
ASKING = f"{KEYS}\nremote config receive.certNonceSeed seed && remote config receive.certNonceSlop 60"
# A certificate has the time in its nonce, so its blob differs from run to run.
FORGET = "remote prune --expire now"
SIGNED = {
    "signed": Scenario(
        f"push --signed origin main v2\n{FORGET}", setup=ASKING, cause="signed", says="CERT_STATUS=G"
    ),
    "if-asked": Scenario(
        f"push --signed=if-asked\n{FORGET}", setup=ASKING, cause="signed", says="NONCE_STATUS=OK"
    ),
    "by-config": Scenario(
        f"git -c push.gpgSign=true push\n{FORGET}", setup=ASKING, cause="signed", says="CERT_STATUS=G"
    ),
    "config-overridden": Scenario("git -c push.gpgSign=true push --no-signed", setup=ASKING, cause="hook"),
    "not-supported": Scenario(
        "! push --signed", setup=KEYS, cause="signed", says="does not support --signed"
    ),
    "key-missing": Scenario("! git -c user.signingKey=absent push --signed", setup=ASKING, cause="signed"),
}


@each(SETTINGS)
def test_setting(each_git, scenario):
    check(each_git, AHEAD, scenario)


@pytest.mark.parametrize(
    "command, reason",
    [
        ("MAKA_ALLOW=read,write git push", "not-granted"),
        ("touch ../site/.git/index.lock && git push", "index-locked"),
    ],
    ids=["grant", "lock"],
)
def test_update_instead_needs_the_index(each_git, command, reason):
    stage = Stage(each_git, AHEAD, INSTEAD)
    (result,) = stage.play(command, "maka::")
    assert result.returncode == 1
    assert f"maka: {reason}:" in result.stderr
    assert each_git.refs(stage.top / "site") == each_git.refs(stage.start / "site")
    assert not (stage.top / "site/dir/five").exists()
    assert (stage.top / "site/.git/index.lock").exists() == (reason == "index-locked")


@each(HOOKS)
def test_hook(each_git, scenario):
    check(each_git, AHEAD, scenario)


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="signing needs ssh-keygen")
@each(SIGNED)
def test_signed_push(each_git, scenario):
    check(each_git, AHEAD, scenario)
