# SpikingPCA on UCI's Wine Quality (Cortez et al. 2009): a folder with the red and the white file, which
# become the labels.
# Put it beside this file, or pass --data.
data:
  path: wine_quality
model:
  kind: pca
  n_components: 3
  scaling: range
search:
  enabled: false
seed: 0
