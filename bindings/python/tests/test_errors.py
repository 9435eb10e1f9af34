import pickle
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from conftest import ROOT, python, quick, tiny

import ferrocast as fc


def test_each_code_in_the_header_has_its_class():
    codes = re.findall(r"#define FERROCAST_ERROR_(\w+) (\d+)", (ROOT / "include" / "ferrocast.h").read_text())
    assert codes
    for name, code in codes:
        kind = getattr(fc, name.title().replace("_", "") + "Error")
        assert kind.code == int(code)
        assert repr(pickle.loads(pickle.dumps(kind("why")))) == repr(kind("why"))


@pytest.mark.parametrize(
    ("act", "kind", "words"),
    [
        (lambda data: fc.Additive(lagz=3), fc.ConfigError, "did you mean `lags`"),
        (lambda data: quick().set_params(epoch=3), fc.ConfigError, "did you mean `epochs`"),
        (lambda data: fc.TFT(hiden_size=3), fc.ConfigError, "did you mean `hidden_size`"),
        (lambda data: fc.TFT(growth="linear"), fc.ConfigError, "`growth` is an option of Additive, and not of TFT"),
        (lambda data: quick().set_params(samples=9), fc.ConfigError, "of DeepAR, LagLlama, and not of Additive"),
        (lambda data: quick().fit(data).predict(samples=9), fc.ConfigError, "samples is a setting of deepar"),
        (lambda data: quick().fit(data).paths(), fc.ArgumentError, "only deepar and lag_llama"),
        (lambda data: tiny(fc.NHiTS).fit(data).predict(quantiles=0.9), fc.ConfigError, "new fit"),
        (lambda data: tiny(fc.NHiTS).fit(data).attention(), fc.ArgumentError, "only tft"),
        (lambda data: tiny(fc.NHiTS).fit(data).plot_parameters(), fc.ArgumentError, "only the additive"),
        (lambda data: tiny(fc.TFT).fit(data).components(), fc.ArgumentError, "no components"),
        (lambda data: fc.Additive(horizon="many"), fc.ConfigError, "model.horizon"),
        (lambda data: fc.Additive(learning_rate=np.nan), fc.ConfigError, "finite"),
        (lambda data: fc.Additive(lags=object()), TypeError, "`lags`"),
        (lambda data: fc.Forecaster(), TypeError, "Additive"),
        (lambda data: quick(device="cuda:99").fit(data), fc.DeviceError, "cuda"),
        (lambda data: quick(target="sold").fit(data), ValueError, "sold"),
        (lambda data: quick().fit(data.head(0)), fc.DataError, "rows"),
        (lambda data: quick().fit(data.assign(unique_id="a\0b")), fc.DataError, "NUL"),
        (lambda data: quick().fit({"ds": [1, 2], "y": [1]}), ValueError, "rows"),
        (lambda data: quick().fit(np.zeros((2, 2, 2))), fc.DataError, "shape"),
        (lambda data: quick().fit(42), TypeError, "not int"),
        (lambda data: quick().fit(pl.Series(data.y)), TypeError, "to_numpy"),
        (lambda data: quick().fit(None), TypeError, "not NoneType"),
        (lambda data: quick().fit("absent.csv"), FileNotFoundError, "absent.csv"),
        (lambda data: quick().fit(data, callbacks=[1]), TypeError, "callable"),
        (lambda data: quick().fit(data, resume=True), fc.ArgumentError, "checkpoint"),
        (lambda data: quick().fit(data, warm_start=True), fc.NotFittedError, "fit"),
        (lambda data: quick().predict(data), fc.NotFittedError, "fit"),
        (lambda data: quick().fit(data).predict(data, future=1.5), TypeError, "not float"),
        (lambda data: quick().fit(data).predict(horizon=4), fc.ConfigError, "new fit"),
        (lambda data: quick().fit(data).save("a\0b"), fc.ArgumentError, "NUL"),
        (lambda data: quick().fit(data).save(None), TypeError, "NoneType"),
        (lambda data: quick().fit(data).save(Path(__file__) / "model"), fc.IoError, "cannot write"),
        (lambda data: quick().start(data).advance(-1), fc.ArgumentError, "steps"),
        (lambda data: quick().start(data).advance(1.5), TypeError, "integer"),
        (lambda data: pickle.dumps(quick().start(data)), TypeError, "pickle the model"),
        (lambda data: quick().backtest(data, 1), fc.ArgumentError, "holdout"),
        (lambda data: quick().backtest(data, 9, refit="cold"), fc.ArgumentError, "refit"),
        (lambda data: fc.load(b""), fc.FormatError, "model"),
        (lambda data: fc.load(quick().fit(data).to_bytes()[:-9]), fc.FormatError, "model"),
        (lambda data: fc.Profile.load(__file__), fc.FormatError, "profile"),
    ],
)
def test_a_mistake_is_an_error_that_names_it(lone, act, kind, words):
    with pytest.raises(kind, match=words):
        act(lone)


def test_use_after_close_and_closing_twice_are_errors(lone):
    trainer, predictor = quick().start(lone), quick().fit(lone).predictor()
    with trainer, predictor:
        trainer.close()
        predictor.close()
    uses = [trainer.advance, trainer.fit, trainer.model, trainer.cancel, lambda: predictor.predict(lone)]
    for use in [*uses, trainer.close, predictor.close]:
        with pytest.raises(fc.ArgumentError, match="closed"):
            use()


def test_results_outlive_what_made_them(lone):
    with quick().start(lone) as trainer:
        trainer.advance()
        model, report = trainer.model(), trainer.report
    with model.predictor() as predictor:
        forecast = predictor.forecast(lone)
    assert (len(forecast.table), len(report.history)) == (3, 4)


def test_a_library_with_an_older_abi_is_refused_on_import(tmp_path):
    package = shutil.copytree(Path(fc.__file__).parent, tmp_path / "ferrocast", ignore=shutil.ignore_patterns("lib*"))
    [library] = Path(fc.__file__).parent.glob("_native/lib*")
    command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", package / "_native" / library.name]
    subprocess.run(command, input=b"unsigned ferrocast_abi_version(void) { return 0; }", check=True)
    program = """
        try:
            import ferrocast
        except ImportError as error:
            print(error)
    """
    assert "has version 0; reinstall" in python(program, cwd=tmp_path)
