"""Loihi's number formats, as Lava 0.10's bit-accurate models define them. Where sources differ, the narrower."""

DECAY_BITS = 12
DECAY_ONE = 1 << DECAY_BITS
MANTISSA_SHIFT = 6  # weights and thresholds are multiplied by 64 on their way into the state
STATE_MAX = (1 << 23) - 1
THRESHOLD_MANTISSA_MAX = (1 << 17) - 1
DRIVE_MAX = STATE_MAX >> MANTISSA_SHIFT  # a larger sum of weights in one step wraps the current
WEIGHT_MIN, WEIGHT_MAX, WEIGHT_GRID = -256, 254, 2  # the sign costs the lowest of the 8 bits
WEIGHT_EXPONENT_MAX = 7
BIAS_MANTISSA_MAX = 4095
BIAS_EXPONENT_MAX = 7
DELAY_STEPS_MAX = 62
DEAD_STEPS_MAX = 62
