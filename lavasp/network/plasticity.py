"""The settings of STDP. `lavasp.engine.stdp` states and applies the rule."""

from dataclasses import dataclass

from lavasp.network.fields import Part

# Integer weights learn in 256ths of a Loihi weight mantissa, since one pairing moves them by less than one.
WEIGHT_FRACTION_BITS = 8


@dataclass(frozen=True, eq=False)
class StdpRule(Part):
    """Amounts are in the unit of the weights, and `target_rate` is in spikes per step."""

    potentiation: float = 0.001
    depression: float = 0.001
    weight_bound: float = 0.1
    tau_steps: float = 10.0
    pairing: str = "adjacent"
    homeostasis_gain: float = 0.0
    homeostasis_steps: int = 128
    target_rate: float = 0.02

    def __post_init__(self) -> None:
        for name in ("potentiation", "depression", "weight_bound", "homeostasis_gain"):
            self.check_number(name, float, 0)
        self.check_number("tau_steps", float, 0.1, 1000)
        self.check_number("homeostasis_steps", int, 1, 4096)
        self.check_number("target_rate", float, 0, 1)
        self.require(self.pairing in ("adjacent", "all"), f"pairing is 'adjacent' or 'all', not {self.pairing!r}")
