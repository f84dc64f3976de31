"""What runs on the host, in plain NumPy: the filters and encoder before the chip, and the readout after it."""

from typing import Any

import numpy as np


def accept(encoder: dict[str, Any], X: Any, is_preprocessed: bool) -> Any:
    """Trials of the training channels, in their order, unit and sampling rate: checked, and prepared as in training."""
    X, is_table, n_channels = np.asarray(X, float), "level_height" in encoder, int(encoder["n_channels"])
    if X.ndim != (2 if is_table else 3) or X.shape[1] != n_channels or not X.size or not np.isfinite(X).all():
        shape = f"(rows, {n_channels})" if is_table else f"(trials, {n_channels}, steps)"
        raise ValueError(
            f"expected finite numbers of shape {shape}, but the shape is {X.shape} or a value is not finite"
        )
    if is_table:
        return X
    import screening

    if "preprocessing_hz" in encoder and not is_preprocessed:
        from band_pass import filter_and_resample

        filtered = filter_and_resample(X, *encoder["preprocessing_hz"].tolist())
        if X.shape[2] == encoder["typical_steps"] != filtered.shape[2]:
            raise ValueError("these trials look resampled already. Pass them as recorded, or add --preprocessed")
        if encoder["band_pass_is_evident"] and filtered.shape == X.shape:
            is_done = screening.is_band_passed(X, encoder["spectrum"])
            filtered[is_done] = X[is_done]
        X = filtered
    expected = screening.Expectation(*(encoder[name][()] for name in screening.Expectation._fields))
    for complaint, is_bad in screening.faults(X, expected).items():
        raise ValueError(f"in trials {np.flatnonzero(is_bad)[:20].tolist()} (counted from 0): {complaint}")
    return X


def encode(encoder: dict[str, Any], X: Any) -> Any:
    """uint8 (trials, lines, steps) counts, from what `accept` gives."""
    X = np.asarray(X, float)
    if "level_height" in encoder:
        levels = np.round((X - encoder["centre"]) / encoder["level_height"])[:, :, None]
        return _interleaved(levels.clip(0, 255), (-levels).clip(0, 255))

    sources = np.concatenate([X, _filtered(encoder, X)], axis=1) if "mixing" in encoder else X
    x, lags = sources[:, encoder["source"]], encoder["lag_steps"][:, None]
    earlier = np.take_along_axis(x, np.maximum(np.arange(x.shape[2]) - lags, 0)[None], axis=2)
    signal = x - np.where(lags > 0, earlier, encoder["centre"][:, None])
    heights = [rung * encoder["rung_height"][:, None] for rung in range(1, int(encoder["n_rungs"]) + 1)]
    return _interleaved(sum(signal > height for height in heights), sum(signal < -height for height in heights))


def read_out(readout: dict[str, Any], raster: Any, voltages: Any) -> Any:
    """Each trial's label or row of components, from its (neurons, steps) spikes or its output voltages."""
    counts, n_steps = raster.sum(axis=2), raster.shape[2]
    if "output_weights" in readout:
        # A voltage past its range wraps or fires, and would give a wrong class without any other sign.
        sums = counts @ readout["output_weights"].astype(np.int64) << 6 + int(readout["output_weight_exponent"])
        sums += n_steps * (readout["output_bias_mantissa"].astype(np.int64) << int(readout["output_bias_exponent"]))
        if np.abs(sums).max() > readout["output_most_voltage"] or not np.array_equal(sums, voltages):
            raise ValueError("the output layer's voltages overflowed, or are not the sums of its input")
        return readout["classes"][voltages.argmax(axis=1)]
    if "drive_of_count" in readout:
        return readout["offset"] + readout["gain"] * readout["drive_of_count"].take(counts, mode="clip")
    if "prototypes" in readout:
        weights = [_desnn_weights(readout, spikes) for spikes in raster]
        nearest = [np.square(readout["prototypes"] - trial).sum(axis=1).argmin() for trial in weights]
        return readout["classes"][readout["prototype_class"][nearest]]
    n_windows = len(readout["weights"]) - 1
    windows = np.split(raster, n_steps * np.arange(1, n_windows) // n_windows, axis=2)
    rates = np.stack([counts, *(n_windows * window.sum(axis=2) for window in windows)], axis=1) / n_steps
    return readout["classes"][
        (np.tensordot(np.sqrt(rates), readout["weights"], 2) + readout["intercept"]).argmax(axis=1)
    ]


def _interleaved(up: Any, down: Any) -> Any:
    return np.stack([up, down], axis=2).reshape(len(up), -1, up.shape[2]).astype(np.uint8)


def _filtered(encoder: dict[str, Any], X: Any) -> Any:
    """The filters start as if each trial's first value had always been there."""
    from scipy.signal import sosfilt

    sources = []
    for mixing, sections in zip(encoder["mixing"], encoder["sections"], strict=True):
        mixed: Any = sum(weight * X[:, channel] for channel, weight in enumerate(mixing))
        dc_gain = (sections[:, :3].sum(axis=1) / sections[:, 3:].sum(axis=1)).prod()
        sources.append(sosfilt(sections, mixed - mixed[:, :1]) + mixed[:, :1] * dc_gain)
    return np.stack(sources, axis=1)


def _desnn_weights(readout: dict[str, Any], spikes: Any) -> Any:
    counts, first = spikes.sum(axis=1), spikes.argmax(axis=1)
    rank = np.searchsorted(np.unique(first[counts > 0]), first)
    drift = (counts - 1) * readout["drift_up"] - (spikes.shape[1] - first - counts) * readout["drift_down"]
    stretch = readout["trial_steps"] / spikes.shape[1]
    return np.where(counts > 0, readout["modulation"] ** rank + drift * stretch, 0)
