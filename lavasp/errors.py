"""The errors that lavasp raises on purpose. Each message is complete without a traceback."""

import difflib
from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """Data, a config, a parameter or a model file that lavasp cannot use."""


class LavaError(RuntimeError):
    """A Lava run crashed or hung."""


class LavaMissingError(LavaError):
    """Lava is not installed."""


class ProofError(RuntimeError):
    """Two simulations that must agree spike for spike did not."""


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> str:
    """The message for a name that does not exist, with the nearest one that does."""
    names = sorted(valid)
    nearest = difflib.get_close_matches(str(name), names, n=1, cutoff=0.0)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return f"Unknown {kind} '{name}'.{hint} Valid: {', '.join(names) or 'none'}."


def listed(items: Sequence[object], most: int = 10) -> str:
    """Items for a message, such as "3, 7 and 20 more"."""
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + rest


class SilentNetworkWarning(UserWarning):
    """No neuron fired on the training trials, so the network has learnt nothing."""


class OutOfRangeWarning(UserWarning):
    """Rows lie so far outside the training range that their outputs saturate."""
