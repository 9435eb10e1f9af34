"""Stallion, as pytorch-forecasting's tutorial on demand forecasting prepares it."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

HORIZON = 6
SERIES = ["agency", "sku"]
AVERAGES = ["avg_volume_by_agency", "avg_volume_by_sku"]


def holidays(rows: pd.DataFrame) -> list[str]:
    return list(rows.loc[:, "easter_day":"music_fest"])


def table(path: Path | str) -> pd.DataFrame:
    """`special_days` has a category for each combination of holidays. The peer reads their own columns as a group."""
    rows = pd.read_parquet(path)
    days = holidays(rows)
    rows[days] = np.where(rows[days] > 0, days, "-")
    rows["special_days"] = ["+".join(sorted(set(names) - {"-"})) or "none" for names in rows[days].to_numpy()]
    rows["time_idx"] = rows.date.rank(method="dense").astype(int) - 1
    rows["month"] = rows.date.dt.month.astype(str)
    rows["log_volume"] = np.log(rows.volume + 1e-8)
    for key, name in zip(SERIES, AVERAGES, strict=True):
        rows[name] = rows.groupby(["time_idx", key], observed=True).volume.transform("mean")
    return rows


def training_set(rows: pd.DataFrame) -> Any:
    """All but the last horizon, as a `TimeSeriesDataSet`."""
    # Making the table needs no PyTorch, which takes seconds to import.
    from pytorch_forecasting import GroupNormalizer, TimeSeriesDataSet

    return TimeSeriesDataSet(
        rows[rows.time_idx <= rows.time_idx.max() - HORIZON].drop(columns="special_days"),
        "time_idx",
        "volume",
        SERIES,
        min_encoder_length=12,
        max_encoder_length=24,
        min_prediction_length=1,
        max_prediction_length=HORIZON,
        static_categoricals=SERIES,
        static_reals=["avg_population_2017", "avg_yearly_household_income_2017"],
        time_varying_known_categoricals=["special_days", "month"],
        variable_groups={"special_days": holidays(rows)},
        time_varying_known_reals=["time_idx", "price_regular", "discount_in_percent"],
        time_varying_unknown_reals=[
            "volume",
            "log_volume",
            "industry_volume",
            "soda_volume",
            "avg_max_temp",
            *AVERAGES,
        ],
        target_normalizer=GroupNormalizer(groups=SERIES, transformation="softplus"),
        add_relative_time_idx=True,
        add_target_scales=True,
        add_encoder_length=True,
    )
