"""`SpikingClassifier` and the steps of fitting it: sources, signals, growth and pruning."""
