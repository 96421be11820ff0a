"""Upkeep commands beside each other."""

import pytest
from stores import Store
from upkeep_run import UpkeepRun, wanted_seeds

pytestmark = pytest.mark.stress


@pytest.mark.parametrize("seed", wanted_seeds(2))
def test_upkeep_under_random_faults(box, seed):
    run = UpkeepRun(Store(box, "abcd"), seed)
    run.run(rounds=6)
    run.check()
