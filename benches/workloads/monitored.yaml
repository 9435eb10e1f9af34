# hospital.yaml with validation each epoch, both logs and checkpoints. Validation makes an epoch shorter, so the
# length of the fit is given in steps.
model:
  lags: 72
  horizon: 24
train:
  solver: gradient
  steps: 7320
  batch_size: 64
  learning_rate: 0.01
  validation: 876
  log: monitored.jsonl
  tensorboard: monitored
  checkpoint: monitored.checkpoint
  checkpoint_steps: 1000
