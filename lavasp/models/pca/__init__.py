"""`SpikingPCA`: the search for its conductances, its neurons' rate curve, and its figures of merit."""
