# wp_log_peyton_manning.csv with --holdout 365: trend and seasons, 3,280 steps of 64.
model:
  horizon: 365
train:
  solver: gradient
  epochs: 80
  batch_size: 64
  learning_rate: 0.01
