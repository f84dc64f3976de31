"""Neuron populations. `lavasp.engine.neurons` holds the code that steps them."""

from dataclasses import dataclass

import numpy as np

from lavasp.network import loihi
from lavasp.network.fields import FLOAT32_MAX, Array, Part

MOST_NEURONS = 1_000_000


@dataclass(frozen=True, eq=False)
class Lif(Part):
    """Leaky integrate-and-fire neurons in float32. Each step, with the summed weights `drive`:

    v = v * (1 - decay) + drive + bias
    if v > threshold: spike, v = 0, and v stays 0 for the next `dead_steps` steps
    """

    decay: Array
    bias: Array
    threshold: float
    dead_steps: int = 0

    def __post_init__(self) -> None:
        self.check_array("decay", np.float32, (None,), 0, 1)
        self.check_array("bias", np.float32, self.decay.shape, -FLOAT32_MAX, FLOAT32_MAX)
        self.check_number("threshold", float, 0, FLOAT32_MAX)
        self.check_number("dead_steps", int, 0, 1_000_000)

    def __len__(self) -> int:
        return len(self.decay)


@dataclass(frozen=True, eq=False)
class FixedLif(Part):
    """`Lif` in Loihi's integers, with no memory in the current (Lava's du = 4095):

    v = trunc(v * (4096 - decay) / 4096) + 64 * floor(drive * 2^weight_exponent)
        + bias_mantissa * 2^bias_exponent, saturating at +-(2^23 - 1)
    if v > 64 * threshold_mantissa: spike, v = 0, and v stays 0 for the next `dead_steps` steps
    """

    decay: Array
    bias_mantissa: Array
    threshold_mantissa: int
    dead_steps: int = 0
    bias_exponent: int = 0
    weight_exponent: int = 0

    def __post_init__(self) -> None:
        most_bias, most_exponent = loihi.BIAS_MANTISSA_MAX, loihi.WEIGHT_EXPONENT_MAX
        self.check_array("decay", np.int32, (None,), 0, loihi.DECAY_ONE - 1)
        self.check_array("bias_mantissa", np.int32, self.decay.shape, -most_bias, most_bias)
        self.check_number("threshold_mantissa", int, 0, loihi.THRESHOLD_MANTISSA_MAX)
        self.check_number("dead_steps", int, 0, loihi.DEAD_STEPS_MAX)
        self.check_number("bias_exponent", int, 0, loihi.BIAS_EXPONENT_MAX)
        self.check_number("weight_exponent", int, -most_exponent, most_exponent)

    def __len__(self) -> int:
        return len(self.decay)


Neurons = Lif | FixedLif
FixedNeurons = FixedLif
