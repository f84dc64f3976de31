# SpikingPCA on UCI's pen-based digits (Alpaydin and Alimoglu): a folder with pendigits.tra and
# pendigits.tes, the official split.
# Put it beside this file, or pass --data.
data:
  path: pendigits
model:
  kind: pca
  n_components: 3
  scaling: range
search:
  enabled: false
seed: 0
