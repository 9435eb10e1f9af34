"""The real host code and kernels, on the stand-in, against the CPU."""

import json

import pytest
from jobs import FEW_STEPS, MODELS, check_parity, distance

DLINEAR = MODELS["dlinear"] | FEW_STEPS


@pytest.mark.parametrize("kind", [kind for kind in MODELS if kind != "wide nhits"])
@pytest.mark.parametrize("precision", ["f32", "bf16"])
def test_a_fit_and_a_forecast_match_the_cpu(machine, kind, precision):
    check_parity(machine, MODELS[kind], precision)
    assert machine.counts()["bytes"] == machine.counts()["pinned_bytes"] == 0


def test_large_products_go_to_cublas_which_narrows_them_for_bf16(machine):
    wide, losses = FEW_STEPS | MODELS["wide nhits"], []
    for device, precision in ("cpu", "f32"), ("cuda", "f32"), ("cuda", "bf16"):
        losses.append(machine.fit(device, wide | {"run.precision": precision})["loss"])
    assert machine.counts()["products"] > 0
    assert losses[1] == pytest.approx(losses[0], rel=1e-4)
    assert losses[1] != losses[2] == pytest.approx(losses[0], rel=1e-2)


@pytest.mark.parametrize(
    "settings",
    [
        {"train.optimizer": "sgd", "train.accumulate": 3, "train.schedule": "cosine"},
        {"train.steps": 30, "train.epoch_steps": 10, "train.averaging": 0.5},
        {"model.head": "negative_binomial"},
    ],
)
def test_other_ways_to_train_match_the_cpu(machine, settings):
    check_parity(machine, MODELS["dlinear"] | settings, "f32")


@pytest.mark.parametrize("settings", [{"train.solver": "direct"}, {"train.solver": "gradient", "train.steps": 20}])
def test_the_direct_solver_and_the_range_test_match_the_cpu(machine, settings):
    on_cpu, on_gpu = (machine.fit(device, settings) for device in ("cpu", "cuda"))
    assert on_gpu["learning_rate"] == on_cpu["learning_rate"]
    assert on_gpu["loss"] == pytest.approx(on_cpu["loss"], rel=1e-3)


def test_a_step_is_one_launch_with_no_transfer_and_no_wait(machine):
    machine.write_panel(rows=400)
    machine.install(launch_ms=0)
    counts = []
    for steps in 100, 600:
        machine.fit("cuda", DLINEAR | {"train.steps": steps, "train.epoch_steps": steps, "train.batch_size": 1}).json()
        counts.append(machine.counts())
    more = {name: counts[1][name] - counts[0][name] for name in counts[0]}
    assert (more["graph_launches"], more["kernel_launches"], more["allocations"]) == (500, 0, 0)
    # A run of steps sends its origins and rates, and fetches its losses. The weights come back now and then.
    assert max(more["uploads"], more["downloads"], more["waits"]) <= 25, more


def test_the_profile_shows_the_device_and_its_transfers(machine):
    machine.fit("cuda", DLINEAR, "--profile", "profile").json()
    profile, counts = json.loads((machine.folder / "profile").read_text()), machine.counts()
    actions = {action["name"]: action for action in profile["actions"]}
    assert (profile["machine"]["device"], profile["machine"]["gpu"]) == ("cuda:0", "Stand-in 0")
    assert 0 < actions["transfer"]["calls"] <= counts["uploads"] + counts["downloads"]
    assert min(actions[name]["seconds"] for name in ("precompute", "transfer", "forward", "backward")) > 0
    assert sum(action["seconds"] for action in actions.values()) == pytest.approx(profile["wall_seconds"], rel=0.01)


@pytest.mark.parametrize("early_copies", [0, 1])
def test_a_dataset_too_large_for_the_device_streams_to_the_same_bits(machine, early_copies):
    machine.write_panel(series=40, rows=2500)
    settings = DLINEAR | {"train.steps": 12, "train.validation": 4}
    machine.fit("cuda", settings, model="resident").json()
    roomy = machine.counts()
    machine.install(memory=roomy["peak_bytes"] - roomy["uploaded_bytes"] // 2, early_copies=early_copies)
    machine.fit("cuda", settings, model="streamed").json()
    assert machine.counts()["uploads"] > roomy["uploads"]
    assert (machine.folder / "streamed").read_bytes() == (machine.folder / "resident").read_bytes()


@pytest.mark.parametrize(("first", "second"), [("cuda", "cuda"), ("cuda", "cpu"), ("cpu", "cuda")])
def test_a_checkpoint_goes_on_on_either_device(machine, first, second):
    settings = MODELS["nhits"] | FEW_STEPS | {"train.steps": 6}
    machine.fit(first, settings, model="unbroken").json()
    stopped = settings | {"train.max_seconds": 1e-9, "train.checkpoint_steps": 2}
    assert 0 < machine.fit(first, stopped, "--checkpoint", "checkpoint")["steps"] < 6
    assert machine.fit(second, settings, "--checkpoint", "checkpoint", "--resume")["steps"] == 6
    gap = distance(machine.forecast("cpu", settings), machine.forecast("cpu", settings, "unbroken"))
    assert gap <= (0 if first == second else 1e-4)


def test_a_fit_that_diverges_stops_where_it_does_on_the_cpu(machine):
    reckless = {"model.lags": 4, "train.optimizer": "sgd", "train.loss": "mse", "train.schedule": "constant"}
    settings = FEW_STEPS | reckless | {"train.learning_rate": 1e6, "train.steps": 20}
    on_cpu, on_gpu = (machine.fit(device, settings).errors for device in ("cpu", "cuda"))
    assert "diverged at step" in on_cpu
    assert on_gpu == on_cpu
