"""From a file to a ready dataset, beside Polars reading the same file and sorting it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, median, peak_bytes, require_equal
from report import Other, Row, figure, megabytes, relative, seconds

REPEATS = 3
SERIES = 10_000
MOST_TIME = {"Parquet": 1.5, "CSV": 2.0}


@dataclass(frozen=True)
class Case:
    format: str
    keys: str
    order: str

    def write(self, bench: Bench, series: int) -> tuple[Path, int]:
        """The file, and the size of its decoded columns."""
        path = bench.scratch / f"panel-{series}.{self.format.lower()}"
        shape = (f"--series={series}", f"--keys={self.keys}", f"--order={self.order}")
        return path, bench.peer("polars", "polars_write.py", path, *shape)["decoded_bytes"]


# Rows by series are already sorted, which is Polars at its best. Rows by time must all move.
SCALED = Case("Parquet", "text", "by time")
CASES = [
    Case("Parquet", "integer", "by series"),
    Case("Parquet", "text", "by series"),
    SCALED,
    Case("CSV", "integer", "by series"),
    Case("CSV", "text", "by series"),
]


def loading(bench: Bench) -> Iterator[Row]:
    program = bench.compile("load.c")
    for case in CASES:
        path, decoded_bytes = case.write(bench, SERIES)
        polars, ours = [], []
        for _ in range(REPEATS):
            polars.append(bench.peer("polars", "polars_load.py", path))
            ours.append(bench.run(program, path))
        require_equal(ours[0], polars[0], "rows", "series")
        name, beside = f"{case.format}, {case.keys} keys, {case.order}", Other("Polars", median(polars, "seconds"))
        yield relative(f"10 M rows: {name}", seconds, median(ours, "seconds"), beside, at_most=MOST_TIME[case.format])
        beside = Other("Polars", peak_bytes(polars))
        yield figure("Its peak memory", megabytes, peak_bytes(ours), beside, at_most=2 * decoded_bytes + 100e6)
        if case == SCALED:
            yield from scaling(bench, program, path, case.write(bench, SERIES // 10)[0])


def scaling(bench: Bench, program: Path, large_file: Path, small_file: Path) -> Iterator[Row]:
    large, small = [], []
    for _ in range(7):
        large.append(bench.run(program, large_file))
        small.append(bench.run(program, small_file))
    beside = Other("1 M rows", median(small, "seconds"))
    yield relative("Growth of its time", seconds, median(large, "seconds"), beside, at_most=10)
    beside = Other("1 M rows", peak_bytes(small))
    yield relative("Growth of its memory", megabytes, peak_bytes(large), beside, at_most=10)
