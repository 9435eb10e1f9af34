"""What the peers of all deep models share: windows, and weights and gradients in our layout."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from gluonts import time_feature
from neuralforecast.common._scalers import TemporalNorm
from torch import Tensor, nn

from cases import CATEGORIES, STEPS, Case, Matrices

# For each of our parameters, where each of its values is among all the peer's, or NOWHERE.
Places = dict[str, Tensor]
NOWHERE = -1


@dataclass(frozen=True)
class Windows:
    """Each column has a row for each window: `past` steps, and then those ahead. What is not known is 0.

    `observed` is 1 where `y` is known, and `present` from a series' first row to its last.
    """

    columns: dict[str, Tensor]
    past: int

    def before(self, name: str) -> Tensor:
        return self.columns[name][:, : self.past]

    def ahead(self, name: str) -> Tensor:
        return self.columns[name][:, self.past :]

    def stack(self, names: list[str]) -> Tensor:
        """Window, step, column."""
        return torch.stack([self.columns[name] for name in names], dim=-1)

    def scaled(self, scaling: str) -> tuple["Windows", Tensor, Tensor]:
        """With the target under neuralforecast's scaler, and a missing value at the level. Then level and spread."""
        scaler, y, observed = (
            TemporalNorm(scaling.replace("none", "identity"), dim=1),
            *self.stack(["y", "observed"]).unbind(-1),
        )
        is_past = torch.arange(y.shape[1]) < self.past
        columns = self.columns | {"y": scaler.transform(y, observed * is_past) * observed}
        return Windows(columns, self.past), scaler.x_shift, scaler.x_scale


class Peer(ABC):
    """A peer's own module at a case's size, in f64."""

    # The steps before the origin that a window has, and those ahead that a training window has.
    past: int
    taught: int
    time_features: list[str]

    def __init__(self, case: Case) -> None:
        self.case, self.model = case, case.config["model"]
        self.past, self.taught = self.model.get("lags", 0), self.model["horizon"]
        self.time_features = self.model.get("time_features", [])
        self.module = self.build().double()
        self._parameters = [parameter for parameter in self.module.parameters() if parameter.requires_grad]
        count = sum(parameter.numel() for parameter in self._parameters)
        self._numbers = dict(zip(map(id, self._parameters), self._split(torch.arange(count)), strict=True))
        self._places = {name: torch.atleast_2d(places) for name, places in self.places().items()}
        # The peer's weights that we do not have stay at 0.
        used = torch.cat([places[places != NOWHERE] for places in self._places.values()])
        self._is_ours = torch.bincount(used, minlength=count)
        assert self._is_ours.max() == 1

    @abstractmethod
    def build(self) -> nn.Module: ...

    @abstractmethod
    def places(self) -> Places: ...

    @abstractmethod
    def loss(self, windows: Windows) -> Tensor:
        """The peer's, but summed over outputs and divided by all cells, masked or not, as ours is."""

    @abstractmethod
    def outputs(self, windows: Windows) -> Tensor:
        """Window, step ahead, and then the point forecast and each quantile, or one sample path."""

    def at(self, parameter: Tensor) -> Tensor:
        return self._numbers[id(parameter)]

    def linear(self, name: str, layer: Any) -> Places:
        bias = {} if layer.bias is None else {f"{name}.bias": self.at(layer.bias)}
        return {f"{name}.weights": self.at(layer.weight).T} | bias

    def side_by_side(self, name: str, layers: Any) -> Places:
        """One layer of ours that gives the outputs of several."""
        each = [self.linear(name, layer) for layer in layers]
        return {key: torch.cat([places[key] for places in each], dim=-1) for key in each[0]}

    def embedding(self, name: str, table: Any) -> Places:
        """Our first row is for unknown categories."""
        return {name: nn.functional.pad(self.at(table.weight), (0, 0, 1, 0), value=NOWHERE)}

    def lstm(self, name: str, lstm: nn.LSTM) -> Places:
        """We have one bias where PyTorch has two."""
        places = {}
        for layer, (inputs, recurrent, bias, _) in enumerate(lstm.all_weights):
            places[f"{name}.{layer}.weights"] = self.at(inputs).T
            places[f"{name}.{layer}.recurrent.weights"] = self.at(recurrent).T
            places[f"{name}.{layer}.bias"] = self.at(bias)
        return places

    def _split(self, vector: Tensor) -> list[Tensor]:
        parts = vector.split([parameter.numel() for parameter in self._parameters])
        return [part.view_as(parameter) for part, parameter in zip(parts, self._parameters, strict=True)]

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: tuple(places.shape) for name, places in self._places.items()}

    def load(self, weights: Matrices) -> None:
        vector = torch.zeros(len(self._is_ours) + 1, dtype=torch.float64)
        for name, places in self._places.items():
            vector[places] = torch.tensor(weights[name], dtype=torch.float64)
        nn.utils.vector_to_parameters(vector[:NOWHERE], self._parameters)

    def windows(self, rows: pd.DataFrame, future: pd.DataFrame | None = None) -> Windows:
        """Those that a fit trains on, or with `future` the one after each series' end."""
        ahead, windows = self.taught if future is None else self.model["horizon"], []
        for _, series in pd.concat([rows, future]).groupby("unique_id"):
            length, columns = series.y.reset_index(drop=True).last_valid_index() + 1, self._padded(series, ahead)
            first = max(min(self.model["min_lags"], length // 2), 1)
            for origin in range(first, length) if future is None else [length]:
                window = columns.iloc[origin : origin + self.past + ahead]
                if future is not None or window.observed.tail(ahead).any():
                    windows.append(window)
        return Windows({name: torch.tensor(np.stack([one[name] for one in windows])) for name in columns}, self.past)

    def _padded(self, series: pd.DataFrame, ahead: int) -> pd.DataFrame:
        columns = series.reset_index(drop=True).assign(observed=lambda rows: rows.y.notna(), present=1)
        for name, labels in CATEGORIES.items():
            columns[name] = columns[name].map({label: code for code, label in enumerate(labels)})
        columns = columns.drop(columns=["unique_id", "ds"]).astype(float).reindex(range(len(series) + ahead))
        clock = pd.period_range(series.ds.iloc[0], periods=len(columns), freq="h")
        columns = columns.assign(**{name: getattr(time_feature, name)(clock) for name in self.time_features})
        statics = columns.loc[0, self.case.data.get("static", [])]
        return columns.reindex(range(-self.past, len(columns))).fillna(0).assign(**statics)

    def _differentiate(self, windows: Windows) -> tuple[float, Tensor]:
        loss = self.loss(windows)
        gradients = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        return loss.item(), torch.cat([gradient.flatten() for gradient in gradients]) * self._is_ours

    def gradients(self, rows: pd.DataFrame) -> Matrices:
        vector = nn.functional.pad(self._differentiate(self.windows(rows))[1], (0, 1))
        return {name: vector[places].numpy() for name, places in self._places.items()}

    def fit(self, rows: pd.DataFrame) -> list[float]:
        """The loss of each step."""
        windows, losses = self.windows(rows), []
        optimiser = torch.optim.Adam(self._parameters, self.case.config["train"]["learning_rate"])
        for _ in range(STEPS):
            loss, gradients = self._differentiate(windows)
            for parameter, gradient in zip(self._parameters, self._split(gradients), strict=True):
                parameter.grad = gradient
            optimiser.step()
            losses.append(loss)
        return losses

    @torch.no_grad()
    def forecast(self, rows: pd.DataFrame, future: pd.DataFrame) -> np.ndarray:
        """The columns of our forecast, where a quantile that crosses the point forecast is moved onto it."""
        outputs = self.outputs(self.windows(rows, future)).flatten(0, 1).numpy()
        for column, level in enumerate(self.model.get("quantiles", []), start=1):
            outputs[:, column] = (np.minimum if level < 0.5 else np.maximum)(outputs[:, column], outputs[:, 0])
        return outputs
