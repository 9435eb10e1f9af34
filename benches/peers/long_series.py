"""Batches of Lag-Llama's geometry from ETTh1, as torch tensors, from GluonTS or from ferrocast's adapter."""

import argparse
import json
import resource
import time
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import torch
from gluonts import transform
from gluonts.dataset.common import ListDataset
from gluonts.dataset.loader import as_stacked_batches
from gluonts.itertools import Cyclic
from gluonts.time_feature import time_features_from_frequency_str

BATCH_SIZE = 512
# A context of 32 steps, and the longest lag.
PAST_LENGTH = 32 + 1092
FEATURES = time_features_from_frequency_str("s")
FIELDS = [f"{side}_{name}" for side in ("past", "future") for name in ("target", "observed_values", "time_feat")]


def gluonts(dataset: Any, batches: int) -> Iterable[dict[str, torch.Tensor]]:
    sampler = transform.ExpectedNumInstanceSampler(num_instances=1.0, min_future=1)
    chain = transform.AddTimeFeatures("start", "target", "time_feat", FEATURES, 1)
    chain += transform.AddObservedValuesIndicator("target", "observed_values")
    chain += transform.InstanceSplitter(
        "target",
        "is_pad",
        "start",
        "forecast_start",
        sampler,
        PAST_LENGTH,
        1,
        0,
        True,
        ["time_feat", "observed_values"],
    )
    instances = chain.apply(Cyclic(dataset).stream(), is_train=True)
    return as_stacked_batches(
        instances, batch_size=BATCH_SIZE, field_names=FIELDS, output_type=torch.tensor, num_batches_per_epoch=batches
    )


def ferrocast(dataset: Any, batches: int) -> Iterable[dict[str, torch.Tensor]]:
    from ferrocast.gluonts import to_dataloader

    return to_dataloader(
        dataset,
        past_length=PAST_LENGTH,
        future_length=1,
        time_features=FEATURES,
        field_names=FIELDS,
        batch_size=BATCH_SIZE,
        num_batches_per_epoch=batches,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("side", choices=["gluonts", "ferrocast"])
    parser.add_argument("--batches", type=int, default=4, help="in an epoch")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--repeat", type=int, default=1, help="makes each series so many times as long")
    arguments = parser.parse_args()

    frame = pd.read_csv(arguments.data)
    entries = [{"start": frame.date[0], "target": np.tile(frame[name], arguments.repeat)} for name in frame.columns[1:]]
    loader = {"gluonts": gluonts, "ferrocast": ferrocast}[arguments.side](ListDataset(entries, "h"), arguments.batches)
    peaks, started = [], time.perf_counter()
    for _ in range(arguments.epochs):
        for batch in loader:
            size = sum(tensor.nbytes for tensor in batch.values())
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    seconds = (time.perf_counter() - started) / (arguments.epochs * arguments.batches)
    print(json.dumps({"seconds": seconds, "batch_bytes": size, "growth": peaks[-1] / peaks[len(peaks) // 10]}))


if __name__ == "__main__":
    main()
