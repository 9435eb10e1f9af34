"""Living in somebody else's process: imports, signals, threads, forks, terminals and notebooks."""

import os
import pty
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from conftest import python, quick
from jupyter_client.manager import KernelManager

import ferrocast as fc

ENDLESS = 10**8
PRELUDE = "import numpy as np, ferrocast as fc; y = np.sin(np.arange(2000.0))\n"


def test_importing_loads_no_heavy_library():
    loaded = set(python("import sys, ferrocast; print(*sys.modules)").split())
    assert not loaded & {"torch", "numpy", "pandas", "polars", "pyarrow", "matplotlib", "IPython", "pycparser"}


def test_ctrl_c_stops_a_fit_and_leaves_the_trainer_usable(sales):
    model = quick(epochs=ENDLESS)

    def interrupt():
        while model.trainer is None:
            time.sleep(0.01)
        time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGINT)

    # A test runner in the background starts with the signal ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Thread(target=interrupt, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            model.fit(sales)
    finally:
        signal.signal(signal.SIGINT, previous)
    steps = model.trainer.progress.step + 3
    assert model.trainer.advance(steps=3).step == steps
    unbroken = quick(epochs=ENDLESS).start(sales)
    unbroken.advance(steps=steps)
    assert model.trainer.model().to_bytes() == unbroken.model().to_bytes()


def test_python_runs_while_rust_works_and_a_second_thread_is_refused(sales):
    """If the GIL were held, this thread could never find the trainer in the middle of a call."""
    trainer = quick(epochs=ENDLESS).start(sales)

    def work():
        while True:
            with suppress(fc.BusyError):
                trainer.advance()

    def look():
        for _ in range(10**7):
            assert not trainer.progress.done

    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(work)
        try:
            with pytest.raises(fc.BusyError):
                look()
        finally:
            trainer.cancel()
        assert isinstance(job.exception(), fc.CancelledError)
    assert trainer.progress.step + 1 == trainer.advance(steps=1).step


def test_closing_a_trainer_under_another_thread_is_an_error_there(sales):
    trainer, begun = quick(epochs=ENDLESS).start(sales), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(trainer.fit, callbacks=lambda progress: begun.set())
        begun.wait()
        trainer.close()
        assert isinstance(job.exception(), fc.ArgumentError)


def test_a_child_forked_after_a_fit_on_threads_can_fit():
    program = """
def fit():
    return fc.Additive(lags=256, ar_layers=[256], batch_size=512, steps=3, learning_rate=1e-3, threads=2).fit(y)

import os
parent = fit()
assert parent.report.profile.to_dict()["machine"]["threads"] == 2
if os.fork() == 0:
    os._exit(0 if fit().to_bytes() == parent.to_bytes() and len(parent.predict()["forecast"]) == 1 else 1)
print(os.wait()[1])
"""
    assert python(PRELUDE + program) == "0\n"


def test_python_exits_cleanly_while_a_daemon_thread_fits():
    program = """
import threading
begun = threading.Event()
options = {"callbacks": lambda progress: begun.set()}
threading.Thread(target=fc.Additive(lags=7, epochs=10**8).fit, args=[y], kwargs=options, daemon=True).start()
begun.wait()
"""
    assert python(PRELUDE + program) == ""


def test_nothing_is_printed_unless_somebody_is_watching_or_asks(sales, capfd):
    quick(epochs=ENDLESS).start(sales).fit(callbacks=lambda progress: progress.seconds > 0.15)
    assert capfd.readouterr() == ("", "")
    quick().fit(sales, progress=True)
    last = capfd.readouterr().err.split("\r")[-1]
    assert "100%" in last
    assert "epoch 4/4  loss" in last


SLOW_FIT = PRELUDE + "import time; fc.Additive(epochs=3).fit(y, callbacks=lambda progress: time.sleep(0.1))"


def test_a_terminal_gets_a_bar():
    ours, theirs = pty.openpty()
    subprocess.run([sys.executable, "-c", SLOW_FIT], stderr=theirs, check=True, timeout=120)
    drawn = os.read(ours, 10_000).decode()
    os.close(ours)
    os.close(theirs)
    assert "\r[====================] 100%" in drawn
    assert drawn.count("\n") == 1


def test_a_notebook_gets_one_bar_that_is_updated(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    kernel, messages = KernelManager(transport="ipc", ip="kernel"), []
    kernel.start_kernel()
    client = kernel.client()
    try:
        client.start_channels()
        client.wait_for_ready(timeout=120)
        client.execute_interactive(SLOW_FIT, output_hook=messages.append, timeout=120)
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
    shown = [message for message in messages if message["msg_type"].endswith("display_data")]
    assert [message["msg_type"] for message in shown].count("display_data") == 1
    assert '<progress value="1.0000"' in shown[-1]["content"]["data"]["text/html"]


def test_devices_lists_the_cpu():
    assert fc.devices()[0]["name"] == "cpu"
