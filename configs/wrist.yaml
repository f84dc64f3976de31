# The default classifier on the wrist EEG.
data:
  path: wrist
model:
  kind: spiking
  max_neurons: 256
seed: 0
