# `fleet_tables.py M3-monthly`, with --holdout 18: a model for each of 1,428 series of 48 to 126 months.
model:
  horizon: 18
train:
  per_series: true
