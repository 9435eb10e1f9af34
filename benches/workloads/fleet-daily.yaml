# `fleet_tables.py daily`, with --holdout 28: a model for each of 1,000 series of 1,461 days.
model:
  horizon: 28
train:
  per_series: true
