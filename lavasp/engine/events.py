"""Binary input spikes as one bit per line, which is how the dense layer's kernels read them."""

from typing import NamedTuple

import numpy as np

from lavasp.engine.compiling import kernel
from lavasp.engine.lanes import round_up
from lavasp.engine.layout import row_span
from lavasp.network.fields import Array
from lavasp.network.trials import Trials

WORD_BITS = 32


class Events(NamedTuple):
    trial_starts: Array  # trial k covers steps trial_starts[k]..trial_starts[k + 1]
    words: Array  # (steps, words) uint32; line i is bit i % 32 of word i // 32

    @classmethod
    def of(cls, spikes: Trials) -> "Events":
        """From trials whose lines spike at most once a step."""
        words = np.zeros((spikes.total_steps, round_up(spikes.n_rows, WORD_BITS) // WORD_BITS), np.uint32)
        _pack(spikes.values, spikes.starts, spikes.n_rows, np.empty(spikes.lengths.max(), np.uint32), words)
        return cls(spikes.starts, words)

    def count_spikes(self, n_steps: int) -> int:
        """Spikes on all lines in the first `n_steps` steps."""
        return int(_count_bits(self.words[:n_steps].ravel()))


@kernel
def _pack(spikes: Array, starts: Array, n_lines: int, packed: Array, words: Array) -> None:
    for trial in range(len(starts) - 1):
        n_steps = starts[trial + 1] - starts[trial]
        for word in range(words.shape[1]):
            packed[:n_steps] = 0
            for bit in range(min(WORD_BITS, n_lines - word * WORD_BITS)):
                line = spikes[row_span(starts, n_lines, trial, word * WORD_BITS + bit)]
                for step in range(n_steps):
                    packed[step] |= np.uint32(line[step]) << np.uint32(bit)
            for step in range(n_steps):
                words[starts[trial] + step, word] = packed[step]


@kernel
def _count_bits(words: Array) -> int:
    count = 0
    for word in words:
        while word:  # LLVM makes one instruction of this loop
            word, count = word & (word - 1), count + 1
    return count
