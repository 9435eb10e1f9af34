"""Train pytorch-forecasting's TFT under Lightning on ferrocast's loader. Needs `pip install 'ferrocast[torch]'`."""

import lightning.pytorch as pl
import numpy as np
import pandas as pd
from pytorch_forecasting import MAE, Baseline, GroupNormalizer, TemporalFusionTransformer, TimeSeriesDataSet

from ferrocast.torch import to_dataloader

STORES, DAYS, HORIZON = 30, 160, 7

# Each store has its own level, sells more at weekends, and sells more again on promotion.
rng = np.random.default_rng(0)
sales = pd.MultiIndex.from_product([range(STORES), range(DAYS)], names=["store", "day"]).to_frame(index=False)
sales["promotion"] = rng.binomial(1, 0.15, len(sales)).astype(float)
level = rng.uniform(20, 100, STORES)[sales.store] * np.where(sales.day % 7 >= 5, 1.4, 1.0)
sales["units"] = rng.poisson(level * (1 + 0.5 * sales.promotion)).astype(float)
sales["store"], sales["weekday"] = sales.store.astype(str), (sales.day % 7).astype(str)

training = TimeSeriesDataSet(
    sales[sales.day < DAYS - HORIZON],
    time_idx="day",
    target="units",
    group_ids=["store"],
    min_encoder_length=14,
    max_encoder_length=28,
    max_prediction_length=HORIZON,
    static_categoricals=["store"],
    time_varying_known_categoricals=["weekday"],
    time_varying_known_reals=["promotion"],
    time_varying_unknown_reals=["units"],
    target_normalizer=GroupNormalizer(groups=["store"], transformation="softplus"),
    add_relative_time_idx=True,
    add_target_scales=True,
)
validation = TimeSeriesDataSet.from_dataset(training, sales, predict=True)

# These two lines were `training.to_dataloader(...)` and `validation.to_dataloader(...)`. Nothing else changes.
train_loader = to_dataloader(training, train=True, batch_size=128)
validation_loader = to_dataloader(validation, train=False, batch_size=128)

pl.seed_everything(0)
model = TemporalFusionTransformer.from_dataset(training, learning_rate=0.03, hidden_size=16)
trainer = pl.Trainer(max_epochs=2, gradient_clip_val=0.1, logger=False, enable_checkpointing=False)
trainer.fit(model, train_loader, validation_loader)

for name, forecaster in [("the last value", Baseline()), ("the TFT", model)]:
    forecast = forecaster.predict(validation_loader, return_y=True, trainer_kwargs={"logger": False})
    print(f"MAE of {name}: {MAE()(forecast.output, forecast.y):.2f}")
