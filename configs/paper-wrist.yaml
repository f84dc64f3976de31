# Experiment 1 of Weerasinghe et al. 2021 on the wrist EEG. docs/papers.md lists the departures.
# 30% of the trials are set aside first, so that an honest score stands beside the paper's fitness.
data:
  path: wrist
model:
  kind: stdp
search:
  method: de
  protocol: paper     # 10 networks x (5 folds + a test split); half the fitness is test accuracy
  population: 50
  generations: 100
  mutation: 0.1
  crossover: 0.8
  space:
    n_hidden: {low: 30, high: 200}
    threshold: {low: 0.01, high: 0.5, log: true}
    refractory_steps: {low: 2, high: 10}
    potentiation: {low: 0.001, high: 0.05, log: true}
    depression: {low: 0.001, high: 0.05, log: true}
    # The paper's Table 1 gives 0.001 to 0.05, but its own winners (Table 7) span 0.0005 to 1.05.
    drift_up: {low: 0.0005, high: 1.05, log: true}
    drift_down: {low: 0.0005, high: 0.05, log: true}
seed: 0
