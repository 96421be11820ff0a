"""The benchmark behind scripts/bench.

To add a row, write a scenario (see `measure.Scenario`) and list it in the `ROWS` of a module under rows/,
or under studies/ if it is too slow for a default run. A new module is also named in catalog.py.
"""
