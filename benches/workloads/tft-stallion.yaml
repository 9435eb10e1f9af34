# stallion.parquet from benches/peers/tables.py, which adds columns to the public file, with --holdout 6:
# 500 steps of 128, with the variables, size and quantiles of pytorch-forecasting's tutorial.
data:
  time: date
  target: volume
  series: [agency, sku]
  static: [agency, sku, avg_population_2017, avg_yearly_household_income_2017]
  past: [log_volume, industry_volume, soda_volume, avg_max_temp, avg_volume_by_agency, avg_volume_by_sku]
  future: [special_days, month, time_idx, price_regular, discount_in_percent]
  categorical: [month]
model:
  kind: tft
  lags: 24
  min_lags: 12
  horizon: 6
  hidden_size: 16
  attention_heads: 2
  dropout: 0.1
  time_features: []
  lag_steps: []
  quantiles: [0.02, 0.1, 0.25, 0.75, 0.9, 0.98]
train:
  steps: 500
  batch_size: 128
  learning_rate: 0.03
  loss: pinball
