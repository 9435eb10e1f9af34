"""Batches of Lag-Llama's long windows, beside GluonTS."""

from collections.abc import Iterator

from harness import Bench, median, require_equal
from report import Other, Row, figure, relative, seconds, speedup, times

REPEATS = 3
OURS = ("ferrocast", "--batches=4", "--epochs=100")


def long_series(bench: Bench) -> Iterator[Row]:
    script = ("loaders", "long_series.py", bench.data("ETTh1.csv"))
    peer = bench.peer(*script, "gluonts")
    ours, longer = [], []
    for _ in range(REPEATS):
        ours.append(bench.peer(*script, *OURS))
        longer.append(bench.peer(*script, *OURS, "--repeat=10"))
    require_equal(ours[0], peer, "batch_bytes")
    batch = median(ours, "seconds")
    yield speedup("A batch of 512 windows", batch, Other("GluonTS", peer["seconds"]), at_least=500)
    beside = Other("As they are", batch)
    yield relative("The same, on series ten times longer", seconds, median(longer, "seconds"), beside, at_most=1.25)
    yield figure("Peak memory after 100 epochs, over that after 10", times, median(ours, "growth"), at_most=1.05)
