"""What must be settled over a whole panel before it is cut into parts."""

from __future__ import annotations

import pickle
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import ray

from .._config import Settings, decode
from .._errors import ArgumentError, ConfigError, DataError
from .._forecaster import Forecaster
from .._kinds import Additive
from ._keys import BUCKETS, buckets, even_bounds
from ._parcels import gather, scatter

if TYPE_CHECKING:
    from ray.data import Dataset

F = TypeVar("F", bound=Forecaster)

# A task holds its part several times over: as it arrives, as a table and as a dataset.
_PART_BYTES = 128 * 2**20


class Columns(NamedTuple):
    """The columns by which a panel is cut, as its schema spells them."""

    time: str
    series: list[str]
    targets: list[str]

    @classmethod
    def of(cls, schema: Any, settings: Settings) -> Columns:
        series = settings["series"]
        if series is None:
            series = (find(schema, ["unique_id"]) or find(schema, ["ID"]))[:1]
        dates = [field.name for field in schema if pa.types.is_timestamp(field.type) or pa.types.is_date(field.type)]
        time = [settings["time"]] if settings["time"] else find(schema, ["ds"]) or dates
        if len(time) != 1:
            raise ConfigError(
                f"over Ray, the `time` option must say which of {', '.join(schema.names)} holds the times"
            )
        for name in (*time, *series):
            if not find(schema, [name]):
                raise DataError(f"there is no column `{name}`; the dataset has {', '.join(schema.names)}")
        taken = find(schema, [*time, *series, *settings["static"], *settings["past"], *settings["future"]])
        numeric = [
            field.name for field in schema if pa.types.is_floating(field.type) or pa.types.is_integer(field.type)
        ]
        targets = find(schema, settings["target"] or ["y"]) or [name for name in numeric if name not in taken]
        return cls(find(schema, time)[0], find(schema, series), targets)


class Panel:
    """A Ray dataset that has been read once, with its distinct times and its cut into parts of whole series."""

    def __init__(self, data: Dataset, settings: Settings, parts: int | None) -> None:
        if parts is not None and parts < 1:
            raise ArgumentError(f"`parts` is {parts}; it must be at least 1")
        self.rows = materialized(data)
        self.columns = Columns.of(schema_of(self.rows), settings)
        self.times, sizes = _survey(self.rows, self.columns)
        cores = int(ray.cluster_resources().get("CPU", 1))
        self.bounds = even_bounds(sizes, parts or max(cores, -(-self.rows.size_bytes() // _PART_BYTES)))

    def gathered(self) -> Dataset:
        """Bring each part together, under the role `rows`."""
        return gather(scatter(self.rows, "rows", self.columns.series, self.bounds), len(self.bounds) + 1)

    def settled(self, forecaster: F, threads: int) -> F:
        """Copy a forecaster's options, and state those that a part must not infer from its own rows."""
        options, (time, series, _) = forecaster.get_params(), self.columns
        reading = {name: options[name] for name in ("frequency", "timezone", "date_format")}
        # A calendar follows from the distinct times alone.
        outline = pa.table([self.times, np.zeros(len(self.times))], [time, f"{time}_"])
        calendar = Additive(time=time, target=f"{time}_", series=[], duplicates="mean", **reading).inspect(outline)
        options |= {"time": time, "series": series, "frequency": calendar["frequency"]}
        return type(forecaster)(**options | {"threads": own_threads(forecaster, threads)})


def with_calendar_shown(rows: Any, forecaster: Forecaster, columns: Columns, times: Any) -> Any:
    """Make a part acceptable whose own times suggest another calendar, as when all its series skip every other day.

    One series gets blank rows at the panel's other times, which say no more than the gaps that they replace.
    """
    import pyarrow.compute as pc

    own = rows.column(columns.time)
    if pc.count_distinct(own).as_py() == len(times):
        return rows
    try:
        forecaster.inspect(rows)
    except DataError:
        spans = rows.group_by(columns.series).aggregate([(columns.time, how) for how in ("min", "max", "count")])
        longest = spans.take([pc.index(spans.columns[-1], pc.max(spans.columns[-1])).as_py()])
        first, last = longest.columns[-3][0], longest.columns[-2][0]
        lacking = times.filter(pc.and_(pc.greater(times, first), pc.less(times, last)))
        lacking = lacking.filter(pc.invert(pc.is_in(lacking, own.unique())))
        blanks = {key: longest.column(key).take(np.zeros(len(lacking), int)) for key in columns.series}
        blanks |= {name: np.zeros(len(lacking), int) for name in find(rows.schema, [settings_of(forecaster)["weight"]])}
        return pa.concat_tables([rows, pa.table(blanks | {columns.time: lacking})], promote_options="permissive")
    return rows


def settings_of(forecaster: Forecaster) -> Settings:
    """Give a forecaster's options as the library understands them."""
    return decode(forecaster._config())


def own_threads(forecaster: Forecaster, cores: int) -> Any:
    """Keep a forecaster to the cores that Ray grants it, unless its `threads` are set."""
    return cores if forecaster.threads == "auto" else forecaster.threads


def find(schema: Any, names: Iterable[str | None]) -> list[str]:
    """Spell as the schema does those of `names` that it has. Like the library, it overlooks case if it must."""
    loosely = {name.strip().lower(): name for name in schema.names}
    found = (name if name in schema.names else loosely.get(name.strip().lower()) for name in names if name)
    return [name for name in found if name]


def materialized(data: Dataset) -> Dataset:
    """Run a dataset's plan, so that several passes do not each run it."""
    if not isinstance(data, ray.data.Dataset):
        raise TypeError(f"expected a Ray dataset, not {type(data).__name__}; ray.data.from_pandas makes one")
    return data.materialize()


def schema_of(rows: Dataset) -> Any:
    """Give the Arrow schema of a materialised dataset, whose blocks may be of pandas."""
    if not rows.count():
        raise DataError("the Ray dataset has no rows")
    schema = rows.schema()
    types = [kind if isinstance(kind, pa.DataType) else pa.string() for kind in schema.types]
    return pa.schema(zip(schema.names, types, strict=True))


def _survey(rows: Dataset, columns: Columns) -> tuple[Any, Any]:
    """Find the distinct times, and count the values in each bucket of series."""

    def survey(block: Any) -> Any:
        has_value = np.zeros(block.num_rows, bool)
        for target in columns.targets:
            has_value |= ~block.column(target).is_null(nan_is_null=True).to_numpy()
        counts = np.unique(buckets(block, columns.series)[has_value], return_counts=True)
        return pa.table({"survey": [pickle.dumps((block.select([columns.time]).column(0).unique(), counts))]})

    times, sizes = pa.table({}), np.zeros(BUCKETS, np.int64)
    for row in rows.map_batches(survey, batch_format="pyarrow", batch_size=None).iter_rows():
        distinct, (occupied, counts) = pickle.loads(row["survey"])
        both = pa.concat_tables([times, pa.table({"time": distinct})], promote_options="permissive")
        times = pa.table({"time": both.column(0).unique()})
        sizes[occupied] += counts
    return times.column(0).combine_chunks(), sizes
