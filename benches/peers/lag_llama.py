"""Times Lag-Llama at its published size in bare PyTorch, on random numbers. Prints JSON.

Usage: lag_llama.py STEPS SERIES HORIZON, where the last two are those of the forecast. The steps have no loader and
no Lightning around them, and a fused optimiser.
"""

import json
import os
import sys
import time
import warnings

import torch
from sktime.libs.lag_llama.gluon.estimator import LagLlamaEstimator

BATCH_SIZE, CONTEXT, TIME_FEATURES, WARM_UP = 64, 32, 6, 3
DEVICE = os.environ.get("PEER_DEVICE", "cpu")


def now() -> float:
    if DEVICE == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def windows(count: int, past: int, ahead: int) -> dict[str, torch.Tensor]:
    batch = {}
    for side, steps in (("past", past), ("future", ahead)):
        batch[f"{side}_target"] = torch.randn(count, steps)
        batch[f"{side}_observed_values"] = torch.ones(count, steps)
        batch[f"{side}_time_feat"] = torch.rand(count, steps, TIME_FEATURES) - 0.5
    return {name: values.to(DEVICE) for name, values in batch.items()}


def main() -> None:
    steps, series, horizon = map(int, sys.argv[1:])
    size = {"n_layer": 8, "n_head": 9, "n_embd_per_head": 16}
    estimator = LagLlamaEstimator(horizon, CONTEXT, **size, scaling="robust", time_feat=True, aug_prob=0.0)
    module, past = estimator.create_lightning_module(use_kv_cache=True), CONTEXT + max(estimator.lags_seq)
    module.to(DEVICE)

    batch, optimiser, ends = windows(BATCH_SIZE, past, 1), torch.optim.AdamW(module.parameters(), fused=True), []
    for _ in range(WARM_UP + steps):
        optimiser.zero_grad()
        module._compute_loss(batch).backward()
        optimiser.step()
        ends.append(now())

    histories, started = windows(series, past, horizon), now()
    with torch.inference_mode():
        paths = module.eval()(**histories)
    result = {
        "sampling_seconds": now() - started,
        "samples": paths.shape[1],
        "step_seconds": (ends[-1] - ends[WARM_UP - 1]) / steps,
        "batch_size": BATCH_SIZE,
        "parameters": sum(parameter.numel() for parameter in module.parameters()),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    main()
