"""The arithmetic that a compiled JAX scan reaches on ten layers of width 512, on random numbers. Prints JSON."""

import itertools
import json
import time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

WIDTHS = [480, *[512] * 9, 96]
STEPS, BATCH_SIZE = 40, 256


def main() -> None:
    random, optimiser = np.random.default_rng(0), optax.adamw(1e-3)
    shapes = list(itertools.pairwise(WIDTHS))
    layers = [(jnp.asarray(random.normal(0, rows**-0.5, (rows, cols))), jnp.zeros(cols)) for rows, cols in shapes]
    batches = jnp.asarray(random.normal(size=(STEPS, BATCH_SIZE, WIDTHS[0])))

    def loss(layers: Any, values: Any) -> Any:
        for depth, (weights, bias) in enumerate(layers):
            values = (jax.nn.relu(values) if depth else values) @ weights + bias
        return jnp.abs(values - 1).mean()

    @jax.jit
    def fit(layers: Any) -> Any:
        def step(state: Any, batch: Any) -> Any:
            changes, moments = optimiser.update(jax.grad(loss)(state[0], batch), state[1], state[0])
            return (optax.apply_updates(state[0], changes), moments), None

        return jax.lax.scan(step, (layers, optimiser.init(layers)), batches)[0]

    ends = []
    for _ in range(4):
        jax.block_until_ready(fit(layers))
        ends.append(time.perf_counter())
    # Three products for each layer. The first run compiled the scan.
    flops = 6 * STEPS * BATCH_SIZE * sum(rows * cols for rows, cols in shapes)
    print(json.dumps({"flops_per_second": flops / np.median(np.diff(ends))}))


if __name__ == "__main__":
    main()
