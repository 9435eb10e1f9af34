"""The kinds of forecaster, and the loading of any of them."""

from __future__ import annotations

from functools import wraps
from inspect import cleandoc
from typing import Any, TypeVar

from ._config import decode
from ._forecaster import Forecaster
from ._library import Path, c_path, lib
from ._model import Model, from_bytes
from ._options import (
    AdditiveOptions,
    DeepAROptions,
    DLinearOptions,
    LagLlamaOptions,
    NHiTSOptions,
    Options,
    TFTOptions,
)

F = TypeVar("F", bound=Forecaster)

_HEADING = "Parameters\n----------\n"
_KINDS: dict[str, type[Forecaster]] = {}


def _registered(kind: type[F]) -> type[F]:
    """Let `load` find a kind, and give its constructor a manual and a `ConfigError` for a wrong keyword."""
    assign = kind.__init__

    @wraps(assign)
    def __init__(self: F, **options: Any) -> None:
        kind._check_names(options)
        assign(self, **options)

    entries = (cleandoc(each.__doc__ or "").partition(_HEADING)[2] for each in (Options, kind.__bases__[0]))
    __init__.__doc__ = f"Choose the settings. Nothing is trained until `fit`.\n\n{_HEADING}" + "\n".join(entries)
    kind.__init__ = __init__  # type: ignore[assignment,method-assign]
    _KINDS[kind._kind] = kind
    return kind


@_registered
class Additive(AdditiveOptions, Forecaster):
    """A sum of trend, seasons, auto-regression and covariate terms, as in NeuralProphet.

    Examples
    --------
    >>> model = Additive(horizon=24, lags=72, quantiles=[0.1, 0.9]).fit(df)
    >>> model.predict()
    >>> model.predict(newer, future=prices)
    """


@_registered
class DLinear(DLinearOptions, Forecaster):
    """A linear map of the look-back's moving average, plus one of the remainder (Zeng et al., 2023).

    Examples
    --------
    >>> DLinear(horizon=96, lags=336).fit(df).predict()
    """


@_registered
class NHiTS(NHiTSOptions, Forecaster):
    """Stacks of networks, each of which forecasts at a resolution of its own (Challu et al., 2023).

    Examples
    --------
    >>> model = NHiTS(horizon=18, quantiles=[0.1, 0.9]).fit(df)
    >>> model.components()  # each stack's share
    """


@_registered
class DeepAR(DeepAROptions, Forecaster):
    """An LSTM that gives each next step's distribution, and forecasts by drawing paths (Salinas et al., 2020).

    Examples
    --------
    >>> model = DeepAR(horizon=18).fit(df)
    >>> model.predict(horizon=36, quantiles=[0.05, 0.95], samples=500)
    >>> model.paths(seed=1)
    """


@_registered
class TFT(TFTOptions, Forecaster):
    """The Temporal Fusion Transformer, which chooses among its inputs and attends to past steps (Lim et al., 2021).

    Examples
    --------
    >>> model = TFT(horizon=6, static="region", future="price", quantiles=[0.1, 0.9]).fit(df)
    >>> model.forecast(future=prices).plot_importances()
    """


@_registered
class LagLlama(LagLlamaOptions, Forecaster):
    """A decoder-only transformer over lagged values, which forecasts by drawing paths (Rasul et al., 2023).

    Examples
    --------
    >>> model = LagLlama(horizon=24).fit(Corpus([sales, load]))
    >>> model.predict(other, quantiles=[0.1, 0.9])  # any columns and frequency
    >>> model.fit(other, warm_start=True)
    """

    @classmethod
    def from_checkpoint(cls, path: Path, **options: Any) -> LagLlama:
        """Convert a checkpoint in the published form, such as lag-llama.ckpt. It needs PyTorch 2.6 or later.

        No code from the file runs. `options` may set what no weight depends on, such as `horizon`, `quantiles`
        or a longer context in `lags`.
        """
        from . import _checkpoint, _published

        state, arguments = _checkpoint.read(path)
        tensors = _published.to_safetensors(state, arguments)
        forecaster = cls(**_published.settings(arguments, options))
        model = Model(lib.ferrocast_model_from_tensors, forecaster._config(), tensors, len(tensors))
        forecaster._state = model, None
        return forecaster

    def to_checkpoint(self, path: Path) -> None:
        """Write the weights and settings in the published form, for the authors' code. It needs PyTorch.

        That code reads 0 before a series' start and in its gaps, so give it a model whose `padding` is `zero`.
        """
        from . import _checkpoint, _published

        description = self.describe()
        arguments = _published.model_kwargs(description)
        _checkpoint.write(
            path, _published.from_safetensors(self.to_bytes(), arguments), arguments, description["horizon"]
        )


def load(source: Path | bytes | bytearray | memoryview) -> Forecaster:
    """Read a model file, from its path or its contents, as the class of its kind. Any binding may have written it."""
    if isinstance(source, bytes | bytearray | memoryview):
        model = from_bytes(source)
    else:
        model = Model(lib.ferrocast_model_load, c_path(source))
    settings = decode(model.config)
    kind = _KINDS[settings["kind"]]
    forecaster = kind(**{name: settings[name] for name in kind.__dataclass_fields__})
    forecaster._state = model, None
    return forecaster
