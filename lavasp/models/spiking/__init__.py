"""`SpikingClassifier` and the steps of fitting it: filters, signals, growth and pruning."""
