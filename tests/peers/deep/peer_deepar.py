"""DeepAR, as GluonTS has it."""

import torch
from gluonts.torch.distributions import NegativeBinomialOutput, NormalOutput, StudentTOutput
from gluonts.torch.model.deepar import DeepARModel
from pytorch_forecasting.utils import get_embedding_size
from torch import Tensor, nn

from cases import CATEGORIES
from peer import Peer, Places, Windows

# Each head, and its arguments in our order.
HEADS = {
    "student_t": (StudentTOutput, [1, 2, 0]),
    "normal": (NormalOutput, [0, 1]),
    "negative_binomial": (NegativeBinomialOutput, [0, 1]),
}


class DeepAr(Peer):
    """The peer always reads one static category and one static number. Where we have none, their weights are 0."""

    def build(self) -> nn.Module:
        model, regions = self.model, len(CATEGORIES["region"])
        self.past = model["lags"] + max(model["lag_steps"]) - 1
        self.dynamic = self.case.data.get("future", []) + self.time_features
        return DeepARModel(
            freq="h",
            context_length=model["lags"],
            prediction_length=model["horizon"],
            num_feat_dynamic_real=len(self.dynamic),
            cardinality=[regions],
            embedding_dimension=[get_embedding_size(regions)],
            num_layers=model["layers"],
            hidden_size=model["hidden_size"],
            dropout_rate=0.0,
            distr_output=HEADS[model["head"]][0](),
            lags_seq=model["lag_steps"],
            default_scale=1.0,
        )

    def places(self) -> Places:
        table, layers = self.module.embedder._embedders[0], self.module.param_proj.proj
        places = self.lstm("lstm", self.module.rnn)
        places |= self.side_by_side("head", [layers[argument] for argument in HEADS[self.model["head"]][1]])
        widths = [len(self.module.lags_seq), table.embedding_dim, 1, 1, len(self.dynamic)]
        lags, region, size, log_scale, dynamic = places["lstm.0.weights"].split(widths)
        statics = [{"region": region, "size": size}[name] for name in self.case.data.get("static", [])]
        places["lstm.0.weights"] = torch.cat([lags, log_scale, *statics, dynamic])
        return places | (self.embedding("embedding.0", table) if "region" in self.case.covariates else {})

    def inputs(self, windows: Windows) -> dict[str, Tensor]:
        dynamic = windows.stack(self.dynamic)
        return {
            "feat_static_cat": windows.before("region")[:, -1:].long(),
            "feat_static_real": windows.before("size")[:, -1:],
            "past_time_feat": dynamic[:, : self.past],
            "past_target": windows.before("y"),
            "past_observed_values": windows.before("observed"),
            "future_time_feat": dynamic[:, self.past :],
        }

    def loss(self, windows: Windows) -> Tensor:
        truth = {"future_target": windows.ahead("y"), "future_observed_values": windows.ahead("observed")}
        return self.module.loss(**self.inputs(windows), **truth).mean()

    def outputs(self, windows: Windows) -> Tensor:
        return self.paths(windows, 1)

    def paths(self, windows: Windows, count: int) -> Tensor:
        """Window, step ahead, path."""
        torch.manual_seed(0)
        return self.module(**self.inputs(windows), num_parallel_samples=count).mT
