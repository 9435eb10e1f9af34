# ett.parquet from benches/peers/tables.py, with --holdout 2880: 200 steps of 256, at neuralforecast's size.
# The weights leave out the four months between training and test, which the peer does not see either.
data:
  weight: weight
model:
  kind: nhits
  lags: 480
  horizon: 96
  hidden_size: 512
  layers: 3
  normalization: off
  scaling: none
train:
  steps: 200
  batch_size: 256
  learning_rate: 0.001
  loss: mae
  recent_weight: 1
