"""Lag-Llama, from the copy of its authors' code that sktime carries."""

from typing import Any
from unittest import mock

import torch
from gluonts.time_feature import time_features_from_frequency_str
from gluonts.torch.distributions import StudentTOutput
from sktime.libs.lag_llama.gluon.estimator import LagLlamaEstimator
from sktime.libs.lag_llama.gluon.lightning_module import LagLlamaLightningModule
from torch import Tensor, nn

from peer import Peer, Places, Windows

PUBLISHED = {"lags": 32, "hidden_size": 144, "attention_heads": 9, "layers": 8}


class LagLlama(Peer):
    def build(self) -> nn.Module:
        model = self.model = PUBLISHED | self.model
        # The peer counts lags from the newest value that a token holds, and we from the one that it forecasts.
        lags = [step - 1 for step in model.get("lag_steps", [])] or LagLlamaEstimator(1, model["lags"]).lags_seq
        self.past, self.taught = model["lags"] + max(lags), 1
        self.time_features = [feature.__name__ for feature in time_features_from_frequency_str("s")]
        stretch = model.get("rotary_scaling")
        arguments = {
            "context_length": model["lags"],
            "max_context_length": 2048,
            "scaling": "robust",
            "input_size": 1,
            "time_feat": True,
            "n_layer": model["layers"],
            "n_embd_per_head": model["hidden_size"] // model["attention_heads"],
            "n_head": model["attention_heads"],
            "lags_seq": lags,
            "distr_output": StudentTOutput(),
            "rope_scaling": stretch and {"type": "linear", "factor": stretch},
        }
        return LagLlamaLightningModule(arguments, model["lags"], 1, aug_prob=0.0)

    def places(self) -> Places:
        transformer, (freedom, level, spread) = self.module.model.transformer, self.module.model.param_proj.proj
        places = self.linear("embedding", transformer.wte) | self.side_by_side("head", [level, spread, freedom])
        for number, block in enumerate(transformer.h):
            keys, values = self.at(block.attn.kv_proj.weight).T.chunk(2, dim=1)
            own = {
                "attention_norm.gains": self.at(block.rms_1.scale),
                **self.linear("queries", block.attn.q_proj),
                "keys.weights": keys,
                "values.weights": values,
                **self.linear("attention_output", block.attn.c_proj),
                "perceptron_norm.gains": self.at(block.rms_2.scale),
                **self.side_by_side("gate", [block.mlp.c_fc1, block.mlp.c_fc2]),
                **self.linear("perceptron_output", block.mlp.c_proj),
            }
            places |= {f"block.{number}.{name}": matrix for name, matrix in own.items()}
        return places | {"norm.gains": self.at(transformer.ln_f.scale)}

    def inputs(self, windows: Windows, future_target: Tensor) -> dict[str, Tensor]:
        clock = windows.stack(self.time_features)
        return {
            "past_target": windows.before("y"),
            "past_observed_values": windows.before("observed"),
            "past_time_feat": clock[:, : self.past],
            "future_time_feat": clock[:, self.past : self.past + future_target.shape[1]],
            "future_target": future_target,
        }

    def loss(self, windows: Windows) -> Tensor:
        batch = self.inputs(windows, windows.ahead("y")) | {"future_observed_values": windows.ahead("observed")}
        return self.module._compute_loss(batch, do_not_average=True).mean()

    def outputs(self, windows: Windows) -> Tensor:
        """With no cache, and so with every token's attention held to the context that a cache would keep."""
        attend, context = nn.functional.scaled_dot_product_attention, self.model["lags"]

        def within_context(queries: Tensor, keys: Tensor, values: Tensor, **_: Any) -> Tensor:
            seen = torch.ones(keys.shape[-2], keys.shape[-2], dtype=torch.bool).tril().triu(1 - context)
            return attend(queries, keys, values, attn_mask=seen)

        with mock.patch.object(nn.functional, "scaled_dot_product_attention", within_context):
            return self.path(windows, cached=False)

    def path(self, windows: Windows, *, cached: bool) -> Tensor:
        """Feeds each step's median back. That leaves the history's scale as it is, where the peer's loop renews it."""
        path = windows.ahead("y").clone()
        for step in range(path.shape[1]):
            inputs = self.inputs(windows, path[:, : step + 1])
            (_, median, _), level, spread = self.module.model(**inputs, use_kv_cache=cached)
            path[:, step] = (level + spread * median)[:, -1]
        self.module.model.reset_cache()
        return path[..., None]
