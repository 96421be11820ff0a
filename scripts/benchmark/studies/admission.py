"""The time of one admission, as maka-admission-bench measures it inside one process."""

from collections.abc import Iterator

from ..history import Shape
from ..lab import Lab
from ..measure import Row
from ..process import BenchError, run
from ..results import Figure, Result


def admission(lab: Lab) -> Iterator[Result]:
    sources = {
        "a small repository": lab.generated(Shape(commits=10, files=10)).source,
        f"a repository with {lab.many_refs:,} refs": lab.with_many_refs().source,
    }
    including = lab.new_duplicate()
    (including / "rules").write_text("[maka]\naccept = read,write\n")
    lab.git(including, "config", f"includeIf.gitdir:{including}.path", "rules")
    sources["a repository whose config includes a file"] = including
    for label, source in sources.items():
        output = run([lab.bin / "maka-admission-bench", source], lab.git.env)
        try:
            microseconds = float(output)
        except ValueError as error:
            raise BenchError(f"not a number from maka-admission-bench: {output[:100]!r}") from error
        yield Figure(f"admission of {label}", microseconds, "µs", 100)


ROWS = [Row("admission", "the time of one admission (needs maka-admission-bench in --bin)", admission)]
