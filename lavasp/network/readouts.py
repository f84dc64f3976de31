"""Readouts, which turn a trial's spikes into a decision. All but `OutputLayer` run on the host."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lavasp.network import loihi
from lavasp.network.fields import Array, Part

MOST_CLASSES = 1000
MOST_WINDOWS = 64


@dataclass(frozen=True, eq=False)
class ClassReadout(Part):
    """A readout that picks one of `classes`."""

    classes: Array

    def __post_init__(self) -> None:
        # Through a list, so that pandas' object arrays of text can be stored without pickle.
        classes = np.array(self.classes.tolist() if self.classes.dtype == object else self.classes)
        self.require(classes.ndim == 1 and len(classes) >= 2, "there must be at least two classes")
        self.require(classes.dtype.kind in "biufUS", "classes must be numbers or text")
        self.store_read_only("classes", classes)


@dataclass(frozen=True, eq=False)
class DesnnReadout(ClassReadout):
    """deSNN (Kasabov et al. 2013). A neuron with n > 0 spikes in T steps, the first at step t1, weighs

        modulation^rank + ((n - 1) * drift_up - (T - t1 - n) * drift_down) * trial_steps / T

    and a silent one 0. Ranks count from 0 and neurons that first fire in the same step share one.
    A trial takes the class of the nearest of `prototypes`, which are the training trials' weights.
    `trial_steps` is their median length: the last factor keeps a trial's length from deciding its class.
    """

    prototypes: Array
    prototype_class: Array
    modulation: float
    drift_up: float
    drift_down: float
    trial_steps: int

    n_windows = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_array("prototypes", np.float64, (None, None))
        self.require(len(self.prototypes), "there must be a prototype")
        self.check_array("prototype_class", np.int64, self.prototypes.shape[:1], 0, len(self.classes) - 1)
        self.check_number("modulation", float, 0, 1)
        self.check_number("drift_up", float, 0)
        self.check_number("drift_down", float, 0)
        self.check_number("trial_steps", int, 1, 1 << 31)

    @property
    def n_neurons(self) -> int:
        return int(self.prototypes.shape[1])

    @cached_property
    def is_blank(self) -> bool:
        """Whether it was fitted on silence, and so gives one class whatever it sees."""
        return not self.prototypes.any()


@dataclass(frozen=True, eq=False)
class LinearReadout(ClassReadout):
    """Each class's logit is `intercept` plus a weighted sum of the square roots of firing rates.

    `weights` is (1 + windows, neurons, classes): rates are spikes per step over the whole trial, then over
    each of its equal windows. The last three fields are what fitting it again needs.
    """

    weights: Array
    intercept: Array
    class_weights: Array
    penalty: float
    temperature: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_array("weights", np.float64, (None, None, len(self.classes)))
        self.require(1 <= self.n_windows <= MOST_WINDOWS, f"there must be 1 to {MOST_WINDOWS} windows")
        self.check_array("intercept", np.float64, self.classes.shape)
        self.check_array("class_weights", np.float64, self.classes.shape, 1e-300)
        self.check_number("penalty", float, 1e-12)
        self.check_number("temperature", float, 0)

    @property
    def n_windows(self) -> int:
        return len(self.weights) - 1

    @property
    def n_neurons(self) -> int:
        return int(self.weights.shape[1])

    @cached_property
    def is_blank(self) -> bool:
        """Whether it was fitted on neurons that were the same in every trial, and so gives one class."""
        return not self.weights.any()


@dataclass(frozen=True, eq=False)
class RateReadout(Part):
    """Each neuron's output is `offset` + `gain` * `drive_of_count`[its spikes], the inverse of its rate curve.

    A count of 0, or one past the table, says only that the drive was out of range.
    """

    drive_of_count: Array
    gain: Array
    offset: Array

    n_windows = 1

    def __post_init__(self) -> None:
        self.check_array("drive_of_count", np.float64, (None,))
        self.require(len(self.drive_of_count) > 1, "the rate curve needs two points")
        self.check_array("gain", np.float64, (None,))
        self.check_array("offset", np.float64, self.gain.shape)

    @property
    def n_neurons(self) -> int:
        return len(self.gain)


Readout = DesnnReadout | LinearReadout | RateReadout


@dataclass(frozen=True, eq=False)
class OutputLayer(Part):
    """A neuron for each class, which neither leaks nor fires. The highest voltage at a trial's end wins.

    Each step, v += 32 * (the hidden spikes' `weights`) + bias_mantissa * 2^bias_exponent.
    """

    weights: Array  # (hidden neurons, classes)
    bias_mantissa: Array
    bias_exponent: int
    most_voltage: int

    weight_exponent = -1  # halving even mantissas is exact, and leaves room for trials twice as long
    state_per_mantissa = 1 << loihi.MANTISSA_SHIFT + weight_exponent

    def __post_init__(self) -> None:
        self.check_array("weights", np.int32, (None, None), loihi.WEIGHT_MIN, loihi.WEIGHT_MAX)
        self.require(not (self.weights % loihi.WEIGHT_GRID).any(), "weights must be even")
        most_bias = loihi.BIAS_MANTISSA_MAX
        self.check_array("bias_mantissa", np.int32, self.weights.shape[1:], -most_bias, most_bias)
        self.check_number("bias_exponent", int, 0, loihi.BIAS_EXPONENT_MAX)
        self.check_number("most_voltage", int, 1, loihi.THRESHOLD_MANTISSA_MAX << loihi.MANTISSA_SHIFT)

    def __len__(self) -> int:
        return len(self.bias_mantissa)

    def check_fit(self, readout: Readout) -> None:
        fits = isinstance(readout, LinearReadout) and self.weights.shape == readout.weights.shape[1:]
        self.require(fits, "it belongs to another network")

    @staticmethod
    def decide(readout: ClassReadout, voltages: Array) -> Array:
        return np.asarray(readout.classes[voltages.argmax(axis=1)])
