"""The scikit-learn estimators. Fitting any of them yields a `Network`."""
