"""Frozen descriptions of networks, and the model file. Nothing here simulates."""
