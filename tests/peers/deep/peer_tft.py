"""The Temporal Fusion Transformer, as pytorch-forecasting has it."""

from operator import itemgetter
from typing import Any

import torch
from pytorch_forecasting import QuantileLoss, TemporalFusionTransformer
from pytorch_forecasting.utils import get_embedding_size
from torch import Tensor, nn

from cases import CATEGORIES
from peer import Peer, Places, Windows


class Tft(Peer):
    def build(self) -> nn.Module:
        model, data, levels = self.model, self.case.data, [0.5, *self.model.get("quantiles", [])]
        known = data.get("future", []) + self.time_features
        self.variables = {
            "static": ["target_level", "target_spread", "history_length", *data.get("static", [])],
            "past": ["target", "position", *data.get("past", []), *known],
            "future": ["position", *known],
        }
        everything = list(dict.fromkeys(name for names in self.variables.values() for name in names))
        groups = {
            "x_{}": everything,
            "static_{}": self.variables["static"],
            "time_varying_{}_encoder": self.variables["past"],
            "time_varying_{}_decoder": self.variables["future"],
        }
        roles = {
            key.format(kind): [name for name in names if (name in CATEGORIES) == (kind == "categoricals")]
            for key, names in groups.items()
            for kind in ("categoricals", "reals")
        }
        counts = {name: len(CATEGORIES[name]) for name in roles["x_categoricals"]}
        module = TemporalFusionTransformer(
            **roles,
            hidden_size=model["hidden_size"],
            lstm_layers=model["layers"],
            attention_head_size=model["attention_heads"],
            dropout=0.0,
            max_encoder_length=self.past,
            embedding_sizes={name: (count, get_embedding_size(count)) for name, count in counts.items()},
            output_size=len(levels),
            loss=QuantileLoss(levels),
            output_transformer=itemgetter("prediction"),
        )
        self.selections = {
            "static": module.static_variable_selection,
            "past": module.encoder_variable_selection,
            "future": module.decoder_variable_selection,
        }
        # The peer lists categories first. A selection interpolates across its inputs, so weights cannot reorder them.
        for role, selection in self.selections.items():
            selection.input_sizes = {name: selection.input_sizes[name] for name in self.variables[role]}
        return module

    def places(self) -> Places:
        module, attention = self.module, self.module.multihead_attn
        keys = {name: str(number) for number, name in enumerate(self.case.covariates + self.time_features)}
        places = self.linear("head", module.output_layer)
        for name, layer in module.prescalers.items():
            places |= self.linear(f"embedding.{keys.get(name, name)}", layer)
        for name, table in module.input_embeddings.embeddings.items():
            places |= self.embedding(f"embedding.{keys[name]}", table)
        for role, selection in self.selections.items():
            if selection.num_inputs > 1:
                places |= self.residual_network(f"select.{role}.shares", selection.flattened_grn)
            for name, network in selection.single_variable_grns.items():
                placed = self.resampled if name in CATEGORIES else self.residual_network
                places |= placed(f"select.{role}.{keys.get(name, name)}", network)
        for name, network in {
            "context.selection": module.static_context_variable_selection,
            "context.hidden": module.static_context_initial_hidden_lstm,
            "context.cell": module.static_context_initial_cell_lstm,
            "context.enrichment": module.static_context_enrichment,
            "enrichment": module.static_enrichment,
            "position_wise": module.pos_wise_ff,
        }.items():
            places |= self.residual_network(name, network)
        places |= self.lstm("encoder", module.lstm_encoder) | self.lstm("decoder", module.lstm_decoder)
        places |= self.gated_sum("local", module.post_lstm_gate_encoder, module.post_lstm_add_norm_encoder)
        for name, layer in {"attended": module.post_attn_gate_norm, "last": module.pre_output_gate_norm}.items():
            places |= self.gated_sum(name, layer.glu, layer.add_norm)
        places |= self.side_by_side("attention.queries", attention.q_layers)
        places |= self.side_by_side("attention.keys", attention.k_layers)
        # It would move all of a query's scores alike.
        del places["attention.keys.bias"]
        return (
            places | self.linear("attention.values", attention.v_layer) | self.linear("attention.output", attention.w_h)
        )

    def norm(self, name: str, norm: nn.LayerNorm) -> Places:
        return {f"{name}.norm.gains": self.at(norm.weight), f"{name}.norm.bias": self.at(norm.bias)}

    def resampled(self, name: str, layer: Any) -> Places:
        return {f"{name}.gates": self.at(layer.mask)} | self.norm(name, layer.norm)

    def gated_sum(self, name: str, gate: Any, total: Any) -> Places:
        return self.linear(f"{name}.gate", gate.fc) | self.norm(name, total.norm)

    def residual_network(self, name: str, network: Any) -> Places:
        places = self.linear(f"{name}.first", network.fc1) | self.linear(f"{name}.second", network.fc2)
        if hasattr(network, "context"):
            places |= self.linear(f"{name}.context", network.context)
        if hasattr(network, "resample_norm"):
            places |= self.resampled(f"{name}.skip", network.resample_norm)
        return places | self.gated_sum(name, network.gate_norm.glu, network.gate_norm.add_norm)

    def run(self, windows: Windows) -> Any:
        """The peer's output, in each window's scale. Its histories start at the first column, whatever their length."""
        scaled, level, spread = windows.scaled(self.model["scaling"])
        lengths, y = windows.before("present").sum(dim=1, keepdim=True), scaled.columns["y"]
        own = {
            "target": y,
            "position": torch.arange(-self.past, self.taught).double() / self.past,
            "target_level": level.abs().log1p(),
            "target_spread": spread.log(),
            "history_length": 2 * lengths / self.past - 1,
        }
        columns = windows.columns | {name: values.expand_as(y) for name, values in own.items()}
        steps = (torch.arange(self.past) - lengths.long()) % self.past
        batch = {
            "encoder_lengths": lengths[:, 0].long(),
            "decoder_lengths": windows.ahead("present").sum(dim=1).long(),
            "target_scale": None,
        }
        for kind, names in (("cont", self.module.hparams.x_reals), ("cat", self.module.hparams.x_categoricals)):
            values = Windows(columns, self.past).stack(names) if names else y.new_empty(*y.shape, 0)
            values = values.long() if kind == "cat" else values
            batch[f"encoder_{kind}"] = values.take_along_dim(steps[..., None], dim=1)
            batch[f"decoder_{kind}"] = values[:, self.past :]
        return self.module(batch)

    def loss(self, windows: Windows) -> Tensor:
        """The peer's is twice the pinball loss."""
        actual = windows.scaled(self.model["scaling"])[0].ahead("y")
        cells = self.module.loss.loss(self.run(windows).prediction, actual).sum(dim=-1) / 2
        return (cells * windows.ahead("observed")).mean()

    def outputs(self, windows: Windows) -> Tensor:
        _, level, spread = windows.scaled(self.model["scaling"])
        return level[..., None] + spread[..., None] * self.run(windows).prediction
