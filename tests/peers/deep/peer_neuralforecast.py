"""DLinear and N-HiTS, as neuralforecast has them."""

from typing import Any

import torch
from neuralforecast import models
from neuralforecast.losses.pytorch import MAE, MSE, MQLoss
from torch import Tensor, nn

from peer import Peer, Places, Windows


class Neuralforecast(Peer):
    def arguments(self) -> dict[str, Any]:
        losses = {"mae": MAE(), "mse": MSE(), "pinball": MQLoss(quantiles=[0.5, *self.model.get("quantiles", [])])}
        return {"h": self.taught, "input_size": self.past, "loss": losses[self.case.train["loss"]]}

    def run(self, windows: Windows) -> Tensor:
        """Window, step ahead and output, in the scale of `windows`."""
        static, past, future = (
            windows.stack(self.case.data[role]) if role in self.case.data else None
            for role in ("static", "past", "future")
        )
        batch = {
            "insample_y": windows.before("y")[..., None],
            "insample_mask": windows.before("observed")[..., None],
            "stat_exog": None if static is None else static[:, 0],
            "hist_exog": None if past is None else past[:, : self.past],
            "futr_exog": future,
        }
        return self.module(batch)

    def loss(self, windows: Windows) -> Tensor:
        windows, loss = windows.scaled(self.model["scaling"])[0], self.module.loss
        actual, mask = (windows.ahead(name)[..., None] for name in ("y", "observed"))
        return loss(y=actual, y_hat=loss.domain_map(self.run(windows)), mask=mask) * mask.mean()

    def outputs(self, windows: Windows) -> Tensor:
        windows, level, spread = windows.scaled(self.model["scaling"])
        return level[..., None] + spread[..., None] * self.run(windows)


class DLinear(Neuralforecast):
    def build(self) -> nn.Module:
        return models.DLinear(**self.arguments(), moving_avg_window=self.model["moving_average"])

    def places(self) -> Places:
        """The peer's columns go step by step, and ours output by output."""
        places = self.linear("trend", self.module.linear_trend) | self.linear("remainder", self.module.linear_season)
        return {name: columns.unflatten(-1, (self.taught, -1)).mT.flatten(-2) for name, columns in places.items()}


class NHits(Neuralforecast):
    def build(self) -> nn.Module:
        model, data = self.model, self.case.data
        return models.NHITS(
            **self.arguments(),
            stat_exog_list=data.get("static"),
            hist_exog_list=data.get("past"),
            futr_exog_list=data.get("future"),
            n_blocks=[model["blocks"]] * len(model["pooling"]),
            mlp_units=[[model["hidden_size"]] * 2] * model["layers"],
            n_pool_kernel_size=model["pooling"],
            n_freq_downsample=model["downsampling"],
        )

    def places(self) -> Places:
        places = {}
        for number, block in enumerate(self.module.blocks):
            stack, within = divmod(number, self.model["blocks"])
            name = f"stack.{stack}.block.{within}"
            entry, *hidden, last = (layer for layer in block.layers if isinstance(layer, nn.Linear))
            places |= self.linear(f"{name}.entry", entry)
            places[f"{name}.entry.weights"] = self.by_variable(self.at(entry.weight).T, self.model["pooling"][stack])
            for depth, layer in enumerate(hidden):
                places |= self.linear(f"{name}.hidden.{depth}", layer)
            for suffix, columns in self.linear("", last).items():
                places[f"{name}.knots{suffix}"] = columns[..., self.past :]
                # Nothing reads the last backcast, so we have none.
                if block is not self.module.blocks[-1]:
                    places[f"{name}.backcast{suffix}"] = columns[..., : self.past]
        return places

    def by_variable(self, rows: Tensor, pooling: int) -> Tensor:
        """The peer's inputs go step by step and end with the static ones. Ours go variable by variable."""
        before, whole = (-(-steps // pooling) for steps in (self.past, self.past + self.taught))
        counts = [len(self.case.data.get(role, [])) for role in ("past", "future", "static")]
        target, past, future, static = rows.split([before, before * counts[0], whole * counts[1], counts[2]])
        channels = [
            group[channel::count]
            for group, count in zip((past, future), counts[:2], strict=True)
            for channel in range(count)
        ]
        return torch.cat([target, static, *channels])
