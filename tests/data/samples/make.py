"""Writes the files in this folder. Element j of row i of `x` is 10 i + j, and `y` is i squared."""

from pathlib import Path

import h5py
import numpy as np

HERE = Path(__file__).parent
ROWS = np.arange(20)
X = (10 * ROWS[:, None] + np.arange(6)).reshape(20, 2, 3).astype("<f4")
Y = (ROWS**2).astype(">i8")

with h5py.File(HERE / "samples.h5", "w", libver="latest") as file:
    file.create_dataset("x", data=X, chunks=(6, 1, 2), compression="gzip", shuffle=True, fletcher32=True)
    file["y"] = Y
np.save(HERE / "y.npy", Y)

with h5py.File(HERE / "table.h5", "w", libver="latest") as file:
    days = file.create_dataset("sales/ds", data=ROWS.astype("i4"))
    days.attrs["units"] = np.bytes_("days since 2024-02-20")
    file["sales/unique_id"] = np.array(["007"] * 20, "S4")
    file.create_dataset("sales/y", data=Y, chunks=(8,), compression="gzip")
