"""The hospital workload's steps as one compiled JAX scan, on random numbers of its shape. Prints JSON.

This is what an expert reaches with no framework: no loader, no schedule, and compilation left out.
"""

import json
import statistics
import time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

ROWS, LAGS, HORIZON, FEATURES = 7884, 72, 24, 30
STEPS, BATCH_SIZE = 7320, 64


def main() -> None:
    random = np.random.default_rng(0)
    target = jnp.asarray(random.normal(size=ROWS), jnp.float32)
    features = jnp.asarray(random.normal(size=(ROWS, FEATURES)), jnp.float32)
    batches = jnp.asarray(random.integers(LAGS, ROWS - HORIZON, size=(STEPS, BATCH_SIZE)))
    weights = {"ar": jnp.zeros((LAGS, HORIZON)), "baseline": jnp.zeros(FEATURES)}
    optimiser = optax.adamw(1e-3)

    def loss(weights: Any, origins: Any) -> Any:
        rows = origins[:, None] + jnp.arange(-LAGS, HORIZON)
        baseline, seen = features[rows] @ weights["baseline"], target[rows]
        forecast = baseline[:, LAGS:] + (seen - baseline)[:, :LAGS] @ weights["ar"]
        return optax.huber_loss(forecast, seen[:, LAGS:]).mean()

    def step(state: Any, origins: Any) -> Any:
        weights, moments = state
        updates, moments = optimiser.update(jax.grad(loss)(weights, origins), moments, weights)
        return (optax.apply_updates(weights, updates), moments), None

    fit = jax.jit(lambda weights: jax.lax.scan(step, (weights, optimiser.init(weights)), batches)[0])

    def timed() -> float:
        started = time.perf_counter()
        jax.block_until_ready(fit(weights))
        return time.perf_counter() - started

    timed()
    result = {
        "fit_seconds": statistics.median(timed() for _ in range(3)),
        "steps": STEPS,
        "batch_size": BATCH_SIZE,
        "parameters": sum(tensor.size for tensor in weights.values()),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
