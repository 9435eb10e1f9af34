# m3.parquet from benches/peers/tables.py, with --holdout 18: 1,000 steps of 1,024, at neuralforecast's size.
model:
  kind: nhits
  lags: 36
  horizon: 18
  hidden_size: 512
  layers: 3
  scaling: robust
train:
  steps: 1000
  batch_size: 1024
  learning_rate: 0.001
  loss: mae
