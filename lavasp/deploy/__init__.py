"""From a trained network to a chip's integers, and the proof that Lava computes the same spikes."""

from lavasp.deploy.chip import QuantisedNetwork
from lavasp.deploy.proof import Proof
from lavasp.deploy.quantisation import quantise

__all__ = ["Proof", "QuantisedNetwork", "quantise"]
