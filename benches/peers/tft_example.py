"""Times the TFT example on our loader and on pytorch-forecasting's. Prints JSON."""

import contextlib
import io
import json
import runpy
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

from pytorch_forecasting import TimeSeriesDataSet

from ferrocast.torch import to_dataloader

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "python" / "tft_lightning.py"


def run(make: Callable[..., Any]) -> dict[str, float]:
    started = time.perf_counter()
    with mock.patch("ferrocast.torch.to_dataloader", make), contextlib.redirect_stdout(io.StringIO()):
        trainer = runpy.run_path(str(EXAMPLE))["trainer"]
    seconds = time.perf_counter() - started
    return {"seconds": seconds, "steps": trainer.global_step, "loss": trainer.callback_metrics["val_loss"].item()}


if __name__ == "__main__":
    # The first run pays for the imports that Lightning puts off.
    run(to_dataloader)
    print(json.dumps({"ours": run(to_dataloader), "peer": run(TimeSeriesDataSet.to_dataloader)}))
