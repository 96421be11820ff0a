"""scripts/lint holds the real tree to its layers; this shows that the check can fail."""

import sys

import pytest
from sandbox import ROOT


@pytest.mark.parametrize(
    ("file", "include", "complaint"),
    [
        ("lib/transfer/push/a.cpp", '"transfer/push/push.h"', None),
        ("lib/transfer/push/a.cpp", '"transfer/route/route.h"', None),
        ("lib/receive/a.cpp", '"git/packs/pack.h"', None),
        ("lib/git/base/a.cpp", "<git2/oid.h>", None),
        ("tests/unit/a.cpp", '"support.h"', None),
        ("lib/receive/a.h", '"transfer/push/push.h"', "lib/receive may not include lib/transfer/push"),
        ("lib/store/model/a.h", '"store/commit/push.h"', "lib/store/model may not include lib/store/commit"),
        ("lib/store/model/a.h", "<helper/options.h>", "lib/store/model may not include lib/helper"),
        ("lib/git/base/a.h", '"../refs/ref_name.h"', "by its path below lib/"),
        ("lib/wire/a.cpp", "<git2.h>", "only lib/git may include libgit2"),
        ("git-remote-maka/a.cpp", "<git2/oid.h>", "only lib/git may include libgit2"),
        ("lib/new/a.cpp", "<string>", "lib/new has no place"),
        ("lib/store/new/a.cpp", "<string>", "lib/store/new has no place"),
        ("lib/store/a.cpp", "<string>", "lib/store has no place"),
    ],
)
def test_an_include_is_judged_by_its_folder(box, file, include, complaint):
    (box.path / file).parent.mkdir(parents=True)
    (box.path / file).write_text(f"#include {include}\n")
    result = box.run(sys.executable, ROOT / "scripts" / "check-layers", file, ok=complaint is None)
    assert complaint in result.stderr if complaint else result.stderr == ""
