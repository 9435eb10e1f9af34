# ett.parquet from benches/peers/tables.py, with --holdout 2880: 1,000 steps of 256, 92,352 parameters.
# The weights leave out the four months between training and test, which the peer does not see either.
data:
  weight: weight
model:
  kind: dlinear
  lags: 480
  horizon: 96
  normalization: off
  scaling: none
train:
  steps: 1000
  batch_size: 256
  learning_rate: 0.001
  loss: mae
  recent_weight: 1
