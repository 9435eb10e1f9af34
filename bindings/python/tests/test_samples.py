"""Plain samples. Whatever h5py and NumPy read from a file, the loader must give too."""

import os
from itertools import islice

import h5py
import numpy as np
import pytest
from conftest import python

import ferrocast as fc

DTYPES = ["?", "i1", "u1", *(order + kind + size for order in "<>" for kind in "iuf" for size in "248")]
LIBVERS = ["earliest", "v108", "v110", "latest"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "samples.h5"


def pick(random, choices):
    return choices[random.integers(len(choices))]


def values(random, shape, dtype):
    return random.integers(-100, 100, shape).clip(0 if dtype == "?" else None, None).astype(dtype)


def assert_gives(data, expected, **options):
    """Check two epochs, the second of which finds the cache full. A field of row numbers tells the order."""
    loader = fc.SampleLoader({"x": data, "row": np.arange(len(expected))}, **{"batch_size": 7} | options)
    for _ in range(2):
        x, rows = (np.concatenate(field) for field in zip(*(batch.values() for batch in loader), strict=True))
        assert len(rows) == len(expected)
        np.testing.assert_array_equal(x, expected[rows].astype(expected.dtype.newbyteorder("=")), strict=True)


def random_dataset(random, file, name):
    """Create a dataset with any layout, write all or parts of it, and perhaps resize it."""
    shape = [int(random.integers(1, most)) for most in (40, 8, 6, 4)[: random.integers(1, 5)]]
    dtype, layout = pick(random, DTYPES), pick(random, ["contiguous", "compact", *["chunked"] * 6])
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    options = {"fillvalue": pick(random, [None, 1]), "dcpl": properties}
    if layout == "compact" and np.prod(shape) < 4000:
        properties.set_layout(h5py.h5d.COMPACT)
    elif layout == "chunked":
        largest = [pick(random, [size, size, size + 5, None]) for size in shape]
        options |= {"maxshape": largest, "chunks": tuple(int(random.integers(1, (n or 9) + 1)) for n in largest)}
        if random.random() < 0.7:
            options["compression"] = pick(random, [None, "gzip", "lzf"])
            options |= {"shuffle": random.random() < 0.5, "fletcher32": random.random() < 0.3}
        elif random.random() < 0.5:
            properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    dataset = file.create_dataset(name, shape, dtype, **options)
    for whole in pick(random, [[True], [True], [False, False], []]):
        part = tuple(slice(None) if whole else slice(*sorted(random.integers(0, size + 1, 2))) for size in shape)
        dataset[part] = values(random, dataset[part].shape, dtype)
    if layout == "chunked" and random.random() < 0.3:
        dataset.resize([random.integers(1, (most or size + 9) + 1) for size, most in zip(shape, largest, strict=True)])


@pytest.mark.parametrize("libver", LIBVERS)
def test_a_sweep_of_datasets_equals_h5py(path, libver):
    random, names = np.random.default_rng(LIBVERS.index(libver)), [f"g{n % 3}/deep/{n}" for n in range(150)]
    with h5py.File(path, "w", libver=(libver, "latest"), userblock_size=512 * (libver == "v110")) as file:
        for name in names:
            random_dataset(random, file, name)
    with h5py.File(path) as file:
        for name in names:
            assert_gives((path, name), file[name][()], cache_mb=pick(random, [0, 1]))


@pytest.mark.parametrize("libver", ["earliest", "latest"])
@pytest.mark.parametrize("maxshape", [None, (None, 2), (3000, None), (None, None)])
def test_indexes_of_thousands_of_chunks(path, libver, maxshape):
    x = np.arange(6000).reshape(3000, 2)
    with h5py.File(path, "w", libver=libver) as file:
        file.create_dataset("x", data=x, chunks=(1, 1), maxshape=maxshape, fletcher32=True)
    assert_gives((path, "x"), x, batch_size=500)


@pytest.mark.parametrize("options", [{}, {"sampler": "in_order"}, {"threads": 0}, {"threads": 5}])
def test_a_file_larger_than_the_cache(path, options):
    x = values(np.random.default_rng(0), (3000, 50, 2), "f8")
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=x, chunks=(16, 25, 2), compression="lzf")
    assert_gives((path, "x"), x, cache_mb=1, batch_size=64, **options)


def test_a_chunk_is_read_once_for_a_stretch_of_batches(path):
    x = np.arange(300_000).reshape(3000, 100)
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("x", data=x, chunks=(1500, 100), compression="lzf")
        chunks = [dataset.id.get_chunk_info(index) for index in range(2)]
    epoch = iter(fc.SampleLoader({"x": (path, "x"), "row": np.arange(3000)}, batch_size=50, cache_mb=1, threads=0))
    next(epoch)
    with path.open("r+b") as file:
        for chunk in chunks:
            file.seek(chunk.byte_offset)
            file.write(bytes(chunk.size))
    # Half a megabyte holds eleven batches.
    for batch in islice(epoch, 10):
        np.testing.assert_array_equal(batch["x"], x[batch["row"]])
    with pytest.raises(fc.DataError, match="damaged"):
        next(epoch)


def test_the_ways_to_name_fields(path):
    x, y = np.arange(12.0).reshape(6, 2), np.arange(6)
    with h5py.File(path, "w") as file:
        file.update({"x": x, "y": y, "version": 2, "test/x": -x, "alias": h5py.SoftLink("/y")})
        cases = [
            (fc.SampleLoader({"b": file["x"], "a": list(y)}), {"b": x, "a": y}),
            (fc.SampleLoader(path), {"alias": y, "x": x, "y": y}),
            (fc.SampleLoader(str(path), ["y", "test/x"]), {"y": y, "test/x": -x}),
            (fc.SampleLoader(path, "test"), {"x": -x}),
        ]
    for loader, expected in cases:
        batch = next(loader.take([[5, 0, 5]]))
        assert list(batch) == list(expected)
        np.testing.assert_equal(batch, {name: field[[5, 0, 5]] for name, field in expected.items()})


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_files_and_arrays(tmp_path, version):
    random = np.random.default_rng(version)
    for number, dtype in enumerate(DTYPES):
        x, path = values(random, pick(random, [(9,), (9, 0), (30, 4), (11, 30, 20)]), dtype), tmp_path / str(number)
        with path.open("wb") as file:
            np.lib.format.write_array(file, np.asarray(x, order="CF"[number % 2]), version)
        for data in (path, x, np.asfortranarray(x), np.load(path, mmap_mode="r")):
            assert_gives(data, x)


def test_an_open_dataset_is_not_mistaken_for_the_file_that_took_its_name(path):
    for name, first in ((path, 0), (path.with_name("newer"), 100)):
        with h5py.File(name, "w") as file:
            file["x"] = first + np.arange(4)
    with h5py.File(path) as file:
        path.with_name("newer").replace(path)
        assert_gives(file["x"], np.arange(4))


def test_a_mask_is_not_dropped():
    with pytest.raises(fc.DataError, match="masked"):
        fc.SampleLoader({"x": np.ma.masked_equal([1, -999], -999)})


def test_a_position_is_for_the_same_values(tmp_path):
    x = np.arange(100.0)
    np.save(tmp_path / "x.npy", x.astype(">f8"))
    state = fc.SampleLoader({"x": x}).state_dict()
    fc.SampleLoader(tmp_path / "x.npy").load_state_dict(state)
    with pytest.raises(fc.FerrocastError, match="data"):
        fc.SampleLoader({"x": x + 1}).load_state_dict(state)


def test_a_field_that_is_rewritten_is_an_error_and_its_neighbours_may_change(path):
    with h5py.File(path, "w") as file:
        file["x"] = np.arange(100.0)
    loader = fc.SampleLoader(path, threads=0)
    with h5py.File(path, "a") as file:
        file["other"] = np.ones(1000)
    assert next(loader.take([[7]]))["x"] == 7
    with h5py.File(path, "w") as file:
        file["x"] = np.arange(100)
    with pytest.raises(fc.DataError, match="rewritten"):
        next(loader.take([[7]]))


def test_an_array_is_read_in_place():
    x = np.zeros((4, 2), "f4")
    loader = fc.SampleLoader({"x": x}, threads=0)
    x[3] = 7
    del x
    assert next(loader.take([[3]]))["x"].tolist() == [[7, 7]]


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.ones((300, 500), order="F"), "Fortran order"),
        (np.array([None]), "Python objects"),
        (np.array(["a"]), "text"),
        (np.ones(3, "c8"), "complex"),
        (np.ones(3, "i4,f4"), "structured"),
        (np.float32(1), "single value"),
        (np.ones((0, 2)), "no rows"),
    ],
)
def test_npy_files_that_cannot_be_read_say_why(tmp_path, array, words):
    np.save(tmp_path / "x.npy", array)
    with pytest.raises(fc.DataError, match=words):
        fc.SampleLoader(tmp_path / "x.npy", cache_mb=1)


def test_datasets_that_cannot_be_read_say_why(path):
    x, virtual = np.ones((64, 4), "f4"), h5py.VirtualLayout((64, 4), "f4")
    narrow = h5py.h5t.STD_I16LE.copy()
    narrow.set_precision(12)
    with h5py.File(path, "w") as file:
        file.create_dataset("a/x", data=x, compression="szip")
        file.create_dataset("b/x", data=x, scaleoffset=2)
        file.create_dataset("c/x", (64,), "f4", compression=32001, allow_unknown_filter=True)
        file.create_dataset("d/x", (64,), "f4", external=[("raw", 0, 256)])
        virtual[:] = h5py.VirtualSource(file["b/x"])
        file.create_virtual_dataset("e/x", virtual)
        file.update({"f/x": ["text"], "g/x": x.astype("c8"), "h/x": h5py.ExternalLink("other.h5", "x")})
        file.update({"i/x": x, "i/y": x[1:]})
        h5py.h5d.create(file.create_group("j").id, b"x", narrow, h5py.h5s.create_simple((4,)))
    reasons = ["szip", "scaleoffset", "blosc", "external files", "virtual", "text", "complex", "link to another file"]
    names = [*(f"{group}/x" for group in "abcdefgh"), "h", "i", "j/x", "/"]
    for name, words in zip(names, [*reasons, "other.h5", "`y` has 63 rows", "padding bits", "/a, /b"], strict=True):
        with pytest.raises(fc.DataError, match=words):
            fc.SampleLoader(path, name)


@pytest.mark.parametrize("options", [{"compression": "gzip"}, {"fletcher32": True}])
def test_a_bad_chunk_is_an_error_at_the_batch_that_needs_it(path, options):
    with h5py.File(path, "w") as file:
        chunk = file.create_dataset("x", data=np.arange(400.0), chunks=(100,), **options).id.get_chunk_info(2)
    with path.open("r+b") as file:
        file.seek(chunk.byte_offset + chunk.size // 2)
        file.write(b"damage")
    epoch = iter(fc.SampleLoader(path, sampler="in_order", batch_size=100))
    assert [next(epoch)["x"][0], next(epoch)["x"][0]] == [0, 100]
    with pytest.raises(fc.DataError, match=r"samples\.h5: dataset `/x`.*damaged"):
        next(epoch)
    assert next(epoch)["x"][0] == 300


@pytest.mark.parametrize("options", [None, {}, {"compression": "gzip"}])
def test_a_file_that_shrinks_during_an_epoch_is_an_error(path, options):
    x = np.ones((1000, 100))
    with path.open("wb") if options is None else h5py.File(path, "w") as file:
        np.save(file, x) if options is None else file.create_dataset("x", data=x, **options)
    epoch = iter(fc.SampleLoader(path, batch_size=10))
    next(epoch)
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(fc.DataError, match="cut short"):
        list(epoch)


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_damaged_files_never_crash_hang_or_print(path, libver):
    x = np.arange(240).reshape(30, 8)
    with h5py.File(path, "w", libver=libver) as file:
        file.create_dataset("x", data=x, chunks=(8, 3), compression="gzip", shuffle=True, maxshape=(None, None))
        file.create_dataset("z", data=x, chunks=(16, 8), compression="lzf")
        file.update({"y": x[:, 0] / 2, "ds": x[:, 0], "keys/name": ["a", "b"]})
        file["ds"].attrs["units"] = "days since 2024-01-01"
    program = """
        import itertools, os, pathlib, sys, warnings
        import numpy as np
        import ferrocast as fc

        os.dup2(1, 2)
        warnings.simplefilter("ignore")
        path, random, refused = pathlib.Path(sys.argv[1]), np.random.default_rng(0), 0
        whole = np.fromfile(path, "u1")
        # Most of a small file is zeros that nothing reads.
        used = np.flatnonzero(np.convolve(whole, np.ones(5), "same"))
        readers = [lambda: list(itertools.islice(fc.SampleLoader(path), 3)), lambda: fc.Additive().inspect(path)]
        for attempt in range(int(sys.argv[2])):
            damaged = whole[: random.integers(len(whole))] if attempt % 20 == 0 else whole.copy()
            if attempt % 20:
                damaged[random.choice(used, 2)] = random.choice([0, 1, 128, 255, random.integers(256)], 2)
            damaged.tofile(path)
            for read in readers:
                try:
                    read()
                except (fc.DataError, fc.LimitError, fc.ConfigError):
                    refused += 1
        print(refused)
    """
    assert 100 < int(python(program, path, 500)) < 1000


def test_a_forked_child_reads_beside_its_parent(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=np.arange(400_000).reshape(4000, 100), chunks=(50, 100), compression="lzf")
    program = """
        import os, sys
        import ferrocast as fc

        for cache_mb in (1, 9):
            epoch = iter(fc.SampleLoader(sys.argv[1], batch_size=100, cache_mb=cache_mb))
            child = os.fork()
            assert sum(int(batch["x"].sum()) for batch in epoch) == sum(range(400_000))
            if not child:
                os._exit(0)
            print(os.waitpid(child, 0)[1])
    """
    assert python(program, path).split() == ["0", "0"]
