# SF_hospital_load.csv with --holdout 876: auto-regression, 7,320 steps of 64.
model:
  lags: 72
  horizon: 24
train:
  solver: gradient
  epochs: 60
  batch_size: 64
  learning_rate: 0.01
