# wp_log_peyton_manning.csv with --holdout 365: the model of peyton.yaml, by reweighted least squares.
model:
  horizon: 365
train:
  solver: direct
