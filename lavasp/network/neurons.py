"""Neuron populations. `lavasp.engine.neurons` holds the code that steps them."""

from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from lavasp.network import loihi
from lavasp.network.fields import FLOAT32_MAX, Array, Part

MOST_NEURONS = 1_000_000
STATE_PER_MV = 1 << 15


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


@dataclass(frozen=True, eq=False)
class Izhikevich(Part):
    """Izhikevich's (2007) neuron in float32, by forward Euler. With x = V - V_rest, and both sides' old values:

        C dx/dt = k x (x - (V_threshold - V_rest)) - U + drive * drive_pa + bias_pa
        dU/dt = a (b x - U)
        if V > V_peak: spike, V = c and U += d

    The defaults are Table 2 of Enriquez-Gaytan et al. 2020. It omits k; 0.7 is Izhikevich's for this cell.
    """

    bias_pa: Array
    step_ms: float
    drive_pa: float = 1.0
    capacitance_pf: float = 100.0  # C
    gain_ns_per_mv: float = 0.7  # k
    rest_mv: float = -60.0
    threshold_mv: float = -40.0
    peak_mv: float = 35.0
    recovery_per_ms: float = 0.03  # a
    coupling_ns: float = -2.0  # b
    reset_mv: float = -50.0  # c
    jump_pa: float = 100.0  # d

    def __post_init__(self) -> None:
        self.check_array("bias_pa", np.float32, (None,), -FLOAT32_MAX, FLOAT32_MAX)
        for name in ("step_ms", "drive_pa", "capacitance_pf", "gain_ns_per_mv", "recovery_per_ms"):
            self.check_number(name, float, 1e-9, 1e12)
        for name in ("rest_mv", "threshold_mv", "peak_mv", "coupling_ns", "reset_mv", "jump_pa"):
            self.check_number(name, float, -1e6, 1e6)

    def __len__(self) -> int:
        return len(self.bias_pa)

    @property
    def mv_per_pa(self) -> float:
        """What a current adds to the voltage in one step."""
        return self.step_ms / self.capacitance_pf

    def step_constants(self) -> dict[str, float]:
        """The equations for one step, with U as the millivolts that it takes: see `FixedIzhikevich`."""
        return {
            "curvature": self.gain_ns_per_mv * self.mv_per_pa,
            "recovery_rate": self.recovery_per_ms * self.step_ms,
            "coupling": self.recovery_per_ms * self.step_ms * self.coupling_ns * self.mv_per_pa,
            "threshold": self.threshold_mv - self.rest_mv,
            "peak": self.peak_mv - self.rest_mv,
            "reset": self.reset_mv - self.rest_mv,
            "jump": self.jump_pa * self.mv_per_pa,
        }


@dataclass(frozen=True, eq=False)
class FixedIzhikevich(Part):
    """`Izhikevich` in 24-bit state, where x, u and the last four constants count 2^-15 mV. Loihi has no
    such stock neuron. With scale(a, b) = trunc(a * b / 4096), and saturation at +-(2^23 - 1):

        x' = x + scale((x >> 8) * ((x - threshold) >> 8) >> 6, curvature) - u
             + 64 * floor(drive * 2^weight_exponent) + bias
        u' = u + ((scale(x, coupling) >> 8) - scale(u, recovery_rate) + 8 >> 4)
        if x' > peak: spike, x' = reset and u' += jump
    """

    bias: Array
    curvature: int
    recovery_rate: int
    coupling: int
    threshold: int
    peak: int
    reset: int
    jump: int
    weight_exponent: int = 0

    # What each of `Izhikevich.step_constants` is multiplied by.
    UNITS = MappingProxyType(
        {"curvature": 1 << 19, "recovery_rate": 1 << 16, "coupling": 1 << 24}
        | dict.fromkeys(("threshold", "peak", "reset", "jump"), STATE_PER_MV)
    )

    def __post_init__(self) -> None:
        self.check_array("bias", np.int32, (None,), -loihi.STATE_MAX, loihi.STATE_MAX)
        # These bounds keep every product within 32 bits.
        self.check_number("curvature", int, 0, 1 << 14)
        self.check_number("recovery_rate", int, 0, 1 << 16)
        self.check_number("coupling", int, -(1 << 18), 1 << 18)
        for name in ("threshold", "peak", "reset", "jump"):
            self.check_number(name, int, -(1 << 22), 1 << 22)
        self.check_number("weight_exponent", int, -loihi.WEIGHT_EXPONENT_MAX, loihi.WEIGHT_EXPONENT_MAX)

    def __len__(self) -> int:
        return len(self.bias)


Neurons = Lif | FixedLif | Izhikevich | FixedIzhikevich
FixedNeurons = FixedLif | FixedIzhikevich
