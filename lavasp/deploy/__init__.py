"""From a trained network to a chip's integers, its cores and other programs' formats, with the proof in Lava."""

from lavasp.deploy.chip import QuantisedNetwork
from lavasp.deploy.exports import FORMATS
from lavasp.deploy.placement import DoesNotFitError, PlacedNetwork
from lavasp.deploy.proof import Proof
from lavasp.deploy.quantisation import accuracy_against_bits, quantise
from lavasp.deploy.targets import Target, core_budget, load_target

__all__ = [
    "FORMATS",
    "DoesNotFitError",
    "PlacedNetwork",
    "Proof",
    "QuantisedNetwork",
    "Target",
    "accuracy_against_bits",
    "core_budget",
    "load_target",
    "quantise",
]
