# m3.parquet from benches/peers/tables.py, with --holdout 18: 1,000 steps of 32, with GluonTS's size and monthly lags.
model:
  kind: deepar
  lags: 18
  horizon: 18
  hidden_size: 40
  layers: 2
  lag_steps: [1, 2, 3, 4, 5, 6, 7, 11, 12, 13, 23, 24, 25, 35, 36, 37]
  dropout: 0.1
  samples: 100
train:
  steps: 1000
  batch_size: 32
