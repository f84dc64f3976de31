# SpikingPCA on a reduction of UCI's twin gas sensor arrays (Fonollosa et al. 2016): a folder with the table
# and its labels.
# Put it beside this file, or pass --data.
data:
  path: twin_gas_reduced
  channels: [41, 42, 43, 44, 45, 46, 47, 48]   # the eight sensors at the sixth time point, in steady state
model:
  kind: pca
  n_components: 3
  scaling: range
search:
  enabled: false
seed: 0
