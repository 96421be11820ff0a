"""Every row, in the order in which it runs."""

from .measure import Row
from .process import BenchError
from .rows import bulk, fetch, handed_over, push, store
from .studies import admission, memory, scaling, sweep, syncs, upkeep, wear

DEFAULT = [*push.ROWS, *bulk.ROWS, *fetch.ROWS, *handed_over.ROWS]
STORES = store.ROWS
STUDIES = [*syncs.ROWS, *memory.ROWS, *scaling.ROWS, *wear.ROWS, *sweep.ROWS, *admission.ROWS, *upkeep.ROWS]


def select(names: str) -> list[Row]:
    """The rows that a comma list of row and group names stands for."""
    known = {row.name: [row] for row in DEFAULT + STORES + STUDIES}
    known |= {
        "default": DEFAULT,
        "studies": STUDIES,
        "stores": STORES,
        "all": DEFAULT + STORES + STUDIES,
    }
    chosen: dict[str, Row] = {}
    for name in names.split(","):
        if name not in known:
            raise BenchError(f"unknown row '{name}' (see --list)")
        chosen |= {row.name: row for row in known[name]}
    return list(chosen.values())
