"""Train a PyTorch model on samples in an HDF5 file, with no worker processes.

python examples/python/hdf5_loop.py waves.h5

The file needs the datasets `x` [samples, steps] and `y` [samples, horizon]. If there is no file, one is written.
"""

import sys
from pathlib import Path

import h5py
import numpy as np
import torch

import ferrocast as fc

(path,) = map(Path, sys.argv[1:])
if not path.exists():
    random = np.random.default_rng(0)
    period, phase = random.uniform(12, 48, (20_000, 1)), random.uniform(0, 1, (20_000, 1))
    waves = np.sin(2 * np.pi * (np.arange(120) / period + phase)) + random.normal(0, 0.1, (20_000, 120))
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=waves[:, :96], dtype="float32", compression="gzip")
        file.create_dataset("y", data=waves[:, 96:], dtype="float32", compression="gzip")

loader = fc.SampleLoader(path, ["x", "y"], batch_size=256, output="torch")
steps, horizon = (field["shape"][0] for field in loader.describe()["fields"])

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(steps, 128), torch.nn.ReLU(), torch.nn.Linear(128, horizon))
optimiser = torch.optim.Adam(model.parameters(), lr=0.003)

for epoch in range(5):
    total = 0.0
    for batch in loader:
        loss = torch.nn.functional.mse_loss(model(batch["x"].float()), batch["y"].float())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        total += loss.item()
    print(f"epoch {epoch}: mean squared error {total / len(loader):.4f}")
