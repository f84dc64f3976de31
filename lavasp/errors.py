"""The errors that lavasp raises on purpose. Each message is complete without a traceback."""

import difflib
from collections.abc import Iterable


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


class OutOfRangeWarning(UserWarning):
    """Rows lie so far outside the training range that their outputs saturate."""
