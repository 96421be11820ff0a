"""One table declares every config key and variable, and the docs and the code follow it."""

import re

from sandbox import ROOT

TABLE = ROOT / "lib/git/repo/settings.h"
# The log lies below the table, whose row takes the name from it.
LOG = ROOT / "lib/platform/base/log.h"
# Maka gives these to its children, and never reads them.
ONLY_WRITTEN = {"MAKA_FENCING_TOKEN", "MAKA_HIDDEN_"}
WHOLE_NAME = re.compile(r'"(maka\.[\w.<>*]*|[\w.<>*]*\.makaallow|(?-i:MAKA_\w+))"', re.IGNORECASE)


def rows():
    """The identifier, name and default of each row."""
    log_name = re.search(r'style_variable = ("\w+")', LOG.read_text())[1]
    text = TABLE.read_text().replace("log::style_variable", log_name)
    found = re.findall(r'inline constexpr \w+ (\w+)\{"([^"]+)",\s+(?:Kind::\w+,\s+)?([^,}]+)', text)
    assert len(found) == len(re.findall(r"inline constexpr \w+ \w+\{", text))
    return [(identifier, name, re.sub("['\"]", "", default)) for identifier, name, default in found]


def test_the_docs_list_exactly_the_settings_of_the_table_with_their_defaults():
    page = (ROOT / "docs/configuration.md").read_text()
    tables = page[page.index("\n## Keys") : page.index("\n## The pack cache")]
    listed = re.findall(r"^\| `([^`]+)` \| ([^|]+) \|", tables, re.MULTILINE)
    listed.remove(("XDG_CACHE_HOME", "`~/.cache`"))
    assert sorted(listed) == sorted((name, default) for _, name, default in rows())


def test_the_list_of_all_keys_has_every_key():
    listed = re.findall(r"&(\w+)", re.search(r"all_keys = (.*?);", TABLE.read_text(), re.DOTALL)[1])
    assert listed == [identifier for identifier, name, _ in rows() if not name.startswith("MAKA_")]


def test_no_other_source_spells_a_setting():
    sources = [
        path for top in ("lib", "git-remote-maka") for path in (ROOT / top).rglob("*") if path != TABLE
    ]
    spelt = {
        (path, name)
        for path in sources
        if path.suffix in (".h", ".cpp")
        for name in WHOLE_NAME.findall(path.read_text())
        if name not in ONLY_WRITTEN
    }
    assert spelt == {(LOG, "MAKA_LOG")}
