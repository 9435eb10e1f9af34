"""What `cuda` and `auto` do on machines of every kind, working or not."""

import json
import re

import pytest
from jobs import FEW_STEPS, MODELS, distance

SMALL = MODELS["nhits"] | FEW_STEPS
# Worth a GPU by its length, of which it runs only the start.
LARGE = SMALL | {
    "model.hidden_size": 128,
    "train.batch_size": 48,
    "train.learning_rate": 1e-3,
    "train.steps": 10**6,
    "train.checkpoint": "checkpoint",
    "train.checkpoint_steps": 2,
    "train.max_seconds": 1e-9,
    "run.threads": 1,
}
WITH_CUBLAS = LARGE | MODELS["wide nhits"]
# The milliseconds that a step seems to take on the GPU.
QUICK, SLOW = 0, 10_000

FAULTS = {
    "no driver": ({"without": "libcuda"}, "libcuda.so.1"),
    "no device": ({"devices": 0}, "no CUDA-capable device"),
    "an old driver": ({"driver": 11080}, "11.8"),
    "a mismatched driver": ({"init_error": 803}, "do not match"),
    "a missing symbol": ({"without": "cuGraphLaunch"}, "cuGraphLaunch"),
    "no NVRTC": ({"without": "libnvrtc"}, "libnvrtc"),
    "no cuBLAS": ({"without": "libcublas"}, "libcublas"),
    "an old card": ({"capability": 35}, "3.5|sm_35"),
    "little memory": ({"memory": 100_000}, "memory"),
    "a refused launch": ({"refused_launch": 1}, "too many resources"),
    "a fault": ({"faulty_launch": 1}, "launch failure"),
}


def fallback_warnings(run):
    return [warning["message"] for warning in run["warnings"] if warning["code"] == "device_fallback"]


@pytest.mark.parametrize("fault", FAULTS)
def test_cuda_gives_a_clear_error_and_auto_falls_back_with_a_warning(machine, fault):
    settings, cause = FAULTS[fault]
    machine.install(**settings)
    refused, fitted = (machine.fit(name, WITH_CUBLAS if fault == "no cuBLAS" else LARGE) for name in ("cuda", "auto"))
    assert refused.status == 1
    assert re.search(f"^error: .*({cause})", refused.errors, re.MULTILINE), refused.errors
    assert fitted["device"] == "cpu"
    assert re.search(cause, fitted["device_reason"])
    assert re.search(cause, *fallback_warnings(fitted))


def test_an_index_names_a_gpu_that_is_there(machine):
    machine.install(devices=2)
    assert machine.fit("cuda:1", SMALL)["device"] == "cuda:1"
    absent, malformed = machine.fit("cuda:2", SMALL), machine.fit("cuda:-1", SMALL)
    assert (absent.status, malformed.status) == (1, 2)
    assert "run.device is cuda:2" in absent.errors
    assert "unknown device `cuda:-1`" in malformed.errors


@pytest.mark.parametrize("settings", [{"major": 12}, {"major": 12, "driver": 13000}, {"capability": 130}])
def test_it_runs_with_cuda_12_and_on_a_card_newer_than_the_compiler(machine, settings):
    machine.install(**settings)
    assert machine.fit("cuda", WITH_CUBLAS)["device"] == "cuda:0"


def test_devices_lists_the_gpus_or_says_why_there_are_none(machine):
    machine.install(devices=2, memory=10**9)
    _, *gpus = machine.run("devices").json()
    assert [(gpu["name"], gpu["instruction_set"], gpu["memory_bytes"]) for gpu in gpus] == [
        ("cuda:0", "sm_90", 10**9),
        ("cuda:1", "sm_90", 10**9),
    ]
    machine.install(driver=11080)
    [cpu] = machine.run("devices").json()
    assert re.match(r"always: .*11\.8", cpu["auto"])


@pytest.mark.parametrize("settings", [SMALL, LARGE | {"train.steps": 100}, LARGE | {"train.batch_size": 1}])
def test_auto_leaves_small_work_on_the_cpu_without_touching_the_driver(machine, settings):
    fitted = machine.fit("auto", settings)
    machine.forecast("auto", settings)
    assert (fitted["device"], fitted["device_reason"]) == ("cpu", "the work is too small for a GPU")
    assert not fallback_warnings(fitted)
    assert not machine.counts()


@pytest.mark.parametrize(("pace", "device"), [(SLOW, "cpu"), (QUICK, "cuda:0")])
def test_auto_takes_the_quicker_device_and_its_trial_changes_nothing(machine, pace, device):
    machine.install(launch_ms=pace)
    # One step, however long a run the device asks for.
    settings = LARGE | {"train.checkpoint_steps": 1}
    fitted = machine.fit("auto", settings, "--profile", "profile", model="chosen")
    assert fitted["device"] == device
    assert re.fullmatch(r"a batch takes [\d.]+ ms on the CPU and [\d.]+ ms on cuda:0", fitted["device_reason"])
    assert json.loads((machine.folder / "profile").read_text())["machine"]["device_reason"] == fitted["device_reason"]
    assert not fallback_warnings(fitted)
    machine.fit(device, settings, model="named").json()
    assert (machine.folder / "chosen").read_bytes() == (machine.folder / "named").read_bytes()


@pytest.mark.parametrize("pace", [SLOW, QUICK])
def test_a_resumed_run_keeps_the_choice(machine, pace):
    machine.install(launch_ms=pace)
    first = machine.fit("auto", LARGE)
    machine.install(launch_ms=QUICK + SLOW - pace)
    resumed = machine.fit("auto", LARGE, "--resume")
    assert resumed["device"] == first["device"] == ("cuda:0" if pace == QUICK else "cpu")
    assert "a batch takes" in first["device_reason"]
    assert resumed["device_reason"] == f"the checkpoint's choice: {first['device_reason']}"
    machine.install(devices=0)
    moved = machine.fit("auto", LARGE, "--resume")
    assert (moved["device"], len(fallback_warnings(moved))) == ("cpu", pace == QUICK)
    assert first["steps"] < resumed["steps"] < moved["steps"]


def test_auto_refuses_a_quick_gpu_whose_results_are_wrong(machine):
    machine.install(launch_ms=QUICK, wrong=1)
    fitted = machine.fit("auto", LARGE)
    assert fitted["device"] == "cpu"
    assert "differ from the CPU's by 50%" in fallback_warnings(fitted)[0]


@pytest.mark.parametrize("how", ["refused_launch", "faulty_launch"])
def test_the_last_checkpoint_survives_a_failed_launch(machine, how):
    settings = SMALL | {"train.steps": 9, "train.checkpoint_steps": 3, "train.checkpoint": "checkpoint"}
    machine.fit("cuda", settings, model="unbroken").json()
    machine.install(**{how: 8})
    failed = machine.fit("cuda", settings)
    assert failed.status == 1
    assert "Resume from step 6 with checkpoint" in failed.errors
    assert not (machine.folder / "model").exists()
    machine.install()
    assert "at step 6" in machine.fit("cuda", settings, "--resume").errors
    assert (machine.folder / "model").read_bytes() == (machine.folder / "unbroken").read_bytes()


def test_auto_carries_a_fit_over_to_the_cpu_when_a_launch_fails(machine):
    settings = SMALL | {"train.steps": 9, "train.checkpoint_steps": 1, "train.checkpoint": "checkpoint"}
    machine.fit("cpu", settings, model="unbroken").json()
    # By way of a checkpoint, `auto` takes the GPU for a fit that is short enough to finish.
    machine.fit("cuda", settings | {"train.max_seconds": 1e-9}).json()
    machine.install(faulty_launch=5)
    resumed = machine.fit("auto", settings, "--resume")
    assert (resumed["device"], resumed["steps"]) == ("cpu", 9)
    assert "launch failure" in fallback_warnings(resumed)[0]
    assert distance(machine.forecast("cpu", settings), machine.forecast("cpu", settings, "unbroken")) < 1e-4


def test_whichever_call_fails_nothing_panics_or_breaks_a_rule(machine):
    settings = MODELS["dlinear"] | FEW_STEPS | {"train.steps": 2}
    machine.fit("cuda", settings).json()
    for call in range(1, machine.counts()["calls"] + 1):
        machine.install(refused_call=call)
        run = machine.fit("cuda", settings)
        assert run.status in (0, 1), f"call {call}: {run.errors}"
        assert "bug in ferrocast" not in run.errors
        assert machine.counts()["bytes"] == 0, f"call {call}"


def test_auto_gives_a_large_forecast_to_a_quick_gpu(machine):
    wide = {"model.hidden_size": 512, "model.layers": 5, "model.horizon": 1, "model.quantiles": []}
    briefly = {"train.learning_rate": 1e-5, "train.steps": 1, "train.batch_size": 2}
    machine.fit("cpu", FEW_STEPS | MODELS["wide nhits"] | wide | briefly).json()
    machine.write_panel(series=8, rows=8000)
    # The stand-in computes the trial's launches. The rest would take it too long.
    machine.install(launch_ms=QUICK, idle_launch=4)
    run = machine.run("predict", "model", "panel.csv", "--hindcast", settings={"run.threads": 1})
    assert len(run.json()) == 8 * 7992
    assert "runs on the CPU" not in run.errors
    assert machine.counts()["graph_launches"] >= 8 * 7992 // 256
