# price_ercot_dam.csv with --holdout 2554: hidden layers, quantiles, a past covariate and holidays, 7,160 steps of 128.
data:
  past: [temp_celsius_houston]
model:
  lags: 168
  horizon: 24
  ar_layers: [64, 64]
  quantiles: [0.1, 0.9]
  covariates:
    - {name: temp_celsius_houston, lags: 24}
  holidays: [US]
train:
  solver: gradient
  epochs: 40
  batch_size: 128
  learning_rate: 0.01
