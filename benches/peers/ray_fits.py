"""Times ferrocast.ray on a local cluster of two cores, beside local fits. Usage: ray_fits.py DATA MODELS

MODELS is JSON: for each name, a class, its options and the steps to time.
"""

import json
import sys
import time
import warnings
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests" / "ray"))

from local_ray import local_ray  # noqa: E402

# isort: split
import ray.data  # noqa: E402
from ray.train import RunConfig, ScalingConfig  # noqa: E402

import ferrocast as fc  # noqa: E402
import ferrocast.ray  # noqa: E402


def timed(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def fleets(path):
    options = {"per_series": True, "horizon": 28}

    def over_ray():
        rows = ray.data.read_csv(path).materialize()
        fleet = ferrocast.ray.fit_fleet(fc.Additive(**options), rows)
        return ferrocast.ray.forecast(fleet, rows).table.materialize().count()

    # The first run starts the worker processes.
    (first, _), (second, rows) = timed(over_ray), timed(over_ray)
    local, forecast = timed(lambda: fc.Additive(**options).fit(path).predict())
    assert rows == len(forecast)
    return {"first": first, "second": second, "local": local}


def global_model(path, kind, options, steps):
    def model():
        return getattr(fc, kind)(**options, steps=steps)

    configs = {"scaling_config": ScalingConfig(num_workers=2), "run_config": RunConfig(storage_path=str(Path.cwd()))}
    wall, fitted = timed(lambda: ferrocast.ray.fit(model(), path, **configs))
    local_wall, local = timed(lambda: model().fit(path))
    training, local_training = (each.report.history["seconds"].iloc[-1] for each in (fitted, local))
    return {
        "step": training / steps,
        "rest": wall - training,
        "local_step": local_training / steps,
        "local_rest": local_wall - local_training,
    }


warnings.simplefilter("ignore")
data, results, output = str(Path(sys.argv[1]).resolve()), {}, sys.stdout
# Ray repeats what its workers print.
sys.stdout = sys.stderr
started = time.perf_counter()
with local_ray():
    results["start"] = time.perf_counter() - started
    results["fleet"] = fleets(data)
    for name, model in json.loads(sys.argv[2]).items():
        results[name] = global_model(data, *model)
print(json.dumps(results), file=output)
