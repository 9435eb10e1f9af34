"""Bringing the rows of each part to one task.

A parcel is a row of a Ray dataset that holds a whole table: its `part`, its `role` and its `contents`. So one shuffle
carries tables of different columns, and sorts a few parcels rather than every row.
"""

from __future__ import annotations

import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from .._errors import FerrocastError, FerrocastWarning, warn
from ._keys import split

if TYPE_CHECKING:
    from ray.data import Dataset

# From a part's number and its tables by role, the contents of its results by role.
Work = Callable[[int, dict[str, Any]], Mapping[str, bytes]]

_SCHEMA = pa.schema({"part": pa.int64(), "role": pa.string(), "contents": pa.large_binary()})
_REMARKS = "remarks"


def pack(table: Any) -> bytes:
    """Write a table as an Arrow stream."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def scatter(rows: Dataset, role: str, keys: Sequence[str] | None, bounds: Sequence[int]) -> Dataset:
    """Cut each block into a parcel for each part. Without `keys`, every part gets every row."""

    def cut(block: Any) -> Any:
        parts = enumerate([block] * (len(bounds) + 1)) if keys is None else split(block, keys, bounds)
        return _parcels((part, role, pack(table)) for part, table in parts)

    return rows.map_batches(cut, batch_format="pyarrow", batch_size=None)


def gather(parcels: Dataset, parts: int) -> Dataset:
    """Shuffle, now, into one parcel for each part that has any. `tables_of` opens it."""

    def join(group: Any) -> Any:
        tables = {role: pack(_unpack(_with_role(group, role))) for role in group.column("role").unique().to_pylist()}
        return _parcels([(group.column("part")[0].as_py(), "all", pickle.dumps(tables))])

    return parcels.groupby("part", num_partitions=parts).map_groups(join, batch_format="pyarrow").materialize()


def tables_of(gathered: Any) -> Iterator[tuple[int, dict[str, Any]]]:
    """Give each part's number and its tables by role, from a block of what `gather` made."""
    for row in gathered.to_pylist():
        yield row["part"], {role: _read(stream) for role, stream in pickle.loads(row["contents"]).items()}


def run(gathered: Dataset, work: Work) -> Dataset:
    """Run `work` once on each part, now. The library's errors and warnings in it are raised and issued here."""

    def run_block(block: Any) -> Iterator[Any]:
        for part, tables in tables_of(block):
            results: Mapping[str, bytes] = {}
            failure = None
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", FerrocastWarning)
                try:
                    results = work(part, tables)
                except FerrocastError as error:
                    failure = error
            found = [each.message for each in caught if isinstance(each.message, FerrocastWarning)]
            results = {**results, _REMARKS: pickle.dumps((failure, found))}
            yield _parcels((part, role, contents) for role, contents in results.items())

    # The shuffle places parts by a hash, which would leave some tasks with several and others with none.
    spread = gathered.repartition(gathered.count())
    results = spread.map_batches(run_block, batch_format="pyarrow", batch_size=None).materialize()
    _pass_on([pickle.loads(remarks) for _, remarks in sorted(fetch(results, _REMARKS))])
    return results


def fetch(parcels: Dataset, role: str) -> Iterator[tuple[int, bytes]]:
    """Bring the part and the contents of one role's parcels to this process."""
    chosen = parcels.map_batches(lambda block: _with_role(block, role), batch_format="pyarrow", batch_size=None)
    return ((row["part"], row["contents"]) for row in chosen.iter_rows())


def rows_of(parcels: Dataset, role: str) -> Dataset:
    """Turn one role's parcels back into rows."""

    def open_all(block: Any) -> Iterator[Any]:
        if chosen := _with_role(block, role):
            yield _unpack(chosen)

    return parcels.map_batches(open_all, batch_format="pyarrow", batch_size=None)


def _read(stream: Any) -> Any:
    return pa.ipc.open_stream(stream).read_all()


def _unpack(parcels: Any) -> Any:
    tables = [_read(contents.as_buffer()) for contents in parcels.column("contents")]
    return pa.concat_tables(tables, promote_options="permissive")


def _parcels(rows: Iterable[tuple[int, str, bytes]]) -> Any:
    return pa.Table.from_pylist([dict(zip(_SCHEMA.names, row, strict=True)) for row in rows], _SCHEMA)


def _with_role(parcels: Any, role: str) -> Any:
    return parcels.filter(pa.array([each == role for each in parcels.column("role").to_pylist()], pa.bool_()))


def _pass_on(remarks: list[tuple[FerrocastError | None, list[FerrocastWarning]]]) -> None:
    """Raise the first part's error, or else issue one warning of each kind."""
    by_code: dict[str, list[str]] = {}
    for failure, found in remarks:
        if failure:
            raise failure
        for code, message in {warning.code: warning.message for warning in found}.items():
            by_code.setdefault(code, []).append(message)
    for code, messages in by_code.items():
        where = f"in {len(messages)} of {len(remarks)} parts of the data, such as this: " if len(remarks) > 1 else ""
        warn([FerrocastWarning(where + messages[0], code)])
