"""A pytest plugin for slow builds: it runs every test, but only one case of each that has parameters.

MAKA_SAMPLE_SEED picks other cases.
"""

import os
import random
from collections import defaultdict

import pytest


@pytest.hookimpl(trylast=True)  # After -m and -k have had their say.
def pytest_collection_modifyitems(config, items):
    cases = defaultdict(list)
    for item in items:
        cases[item.nodeid.partition("[")[0]].append(item)
    seed = os.environ.get("MAKA_SAMPLE_SEED", "")
    chosen = {random.Random(seed + test).choice(its_cases) for test, its_cases in cases.items()}
    config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
    items[:] = [item for item in items if item in chosen]
