# ett.parquet from benches/peers/tables.py, with --holdout 24: 50 steps of 64 at the published size of 2,449,299
# parameters. That measures a step, and is far too few to train the model.
model:
  kind: lag_llama
  lags: 32
  horizon: 24
  hidden_size: 144
  layers: 8
  attention_heads: 9
  samples: 100
train:
  steps: 50
  batch_size: 64
