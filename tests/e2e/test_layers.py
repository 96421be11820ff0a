"""scripts/lint holds the real tree to its layers; this shows that the check can fail."""

import sys

import pytest
from sandbox import ROOT


@pytest.mark.parametrize(
    ("file", "include", "complaint"),
    [
        ("lib/transfer/a.cpp", '"transfer/push.h"', None),
        ("lib/transfer/a.cpp", '"git/pack.h"', None),
        ("lib/git/a.cpp", "<git2/oid.h>", None),
        ("tests/unit/a.cpp", '"support.h"', None),
        ("lib/git/a.h", '"transfer/push.h"', "lib/git may not include lib/transfer"),
        ("lib/store/a.h", "<helper/options.h>", "lib/store may not include lib/helper"),
        ("lib/git/a.h", '"../transfer/push.h"', "by its path below lib/"),
        ("lib/transfer/a.cpp", "<git2.h>", "only lib/git may include libgit2"),
        ("git-remote-maka/a.cpp", "<git2/oid.h>", "only lib/git may include libgit2"),
        ("lib/new/a.cpp", "<string>", "lib/new has no place"),
    ],
)
def test_an_include_is_judged_by_its_folder(box, file, include, complaint):
    (box.path / file).parent.mkdir(parents=True)
    (box.path / file).write_text(f"#include {include}\n")
    result = box.run(sys.executable, ROOT / "scripts" / "check-layers", file, ok=complaint is None)
    assert complaint in result.stderr if complaint else result.stderr == ""
