import json
import os
import signal

import numpy as np
import pytest
import ray
from frames import OPTIONS, blocks
from ray.train import CheckpointConfig, FailureConfig, RunConfig, ScalingConfig, UserCallback

import ferrocast as fc
import ferrocast.ray

pytestmark = pytest.mark.usefixtures("cluster")

STEPS, EVERY = 300, 30
TWO = ScalingConfig(num_workers=2)


def network(**options):
    return fc.NHiTS(**OPTIONS, target="y", lags=14, hidden_size=16, steps=STEPS, batch_size=32, **options)


def assert_close(model, sales):
    np.testing.assert_allclose(model.predict(sales).forecast, network().fit(sales).predict().forecast, rtol=1e-3)


def test_a_killed_worker_resumes_from_the_checkpoint(sales, tmp_path):
    journal = tmp_path / "journal"

    class Killer(UserCallback):
        """Notes each report's step and the workers that made it, and kills one of them at the fourth."""

        def after_report(self, run_context, metrics, checkpoint):
            actors = ray._private.state.actors(actor_state_name="ALIVE").values()
            workers = sorted(actor["Pid"] for actor in actors if actor["ActorClassName"] == "RayTrainWorker")
            with journal.open("a") as file:
                print(json.dumps([metrics[0]["step"], workers]), file=file)
            if len(journal.read_text().splitlines()) == 4:
                os.kill(workers[-1], signal.SIGKILL)

    run = RunConfig(
        name="run",
        storage_path=str(tmp_path),
        failure_config=FailureConfig(max_failures=1),
        checkpoint_config=CheckpointConfig(num_to_keep=1),
        callbacks=[Killer()],
    )
    model = ferrocast.ray.fit(network(checkpoint_steps=EVERY), blocks(sales), scaling_config=TWO, run_config=run)

    steps, workers = zip(*map(json.loads, journal.read_text().splitlines()), strict=True)
    assert len(workers[0]) == len(workers[-1]) == 2
    assert not set(workers[0]) & set(workers[-1])
    # A fit that began again would report the early steps twice.
    assert steps == tuple(range(EVERY, STEPS + 1, EVERY))
    assert model.report.summary["steps"] == STEPS
    assert_close(model, sales)
    (kept,) = tmp_path.glob("run/checkpoint_*/model.ferrocast")
    assert kept.read_bytes() == model.to_bytes()


def test_workers_share_a_dataset_on_disk(sales, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fc.prepare(sales, "sales", series=OPTIONS["series"], target="y")
    run = RunConfig(storage_path=str(tmp_path))
    model = ferrocast.ray.fit(network(), "sales", scaling_config=TWO, run_config=run)
    assert_close(model, sales)
    assert len(model.predict()) == 12 * 3


def test_what_cannot_work_is_refused_before_workers_start(sales):
    with pytest.raises(fc.DataError, match="each of 2 workers needs a series"):
        ferrocast.ray.fit(network(), blocks(sales[(sales.store == "a") & (sales.item == 0)]), scaling_config=TWO)
    with pytest.raises(fc.ConfigError, match="storage_path"):
        ferrocast.ray.fit(network(checkpoint="fit.checkpoint"), blocks(sales), scaling_config=TWO)
    with pytest.raises(fc.ConfigError, match="fit_fleet"):
        ferrocast.ray.fit(fc.Additive(per_series=True), blocks(sales), scaling_config=TWO)
