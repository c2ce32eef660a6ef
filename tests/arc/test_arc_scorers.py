"""The gradients of the two scorers, against finite differences."""

import zlib

import numpy as np
import pytest

from semiparse.core.chart.arc_loss import Loss
from semiparse.core.chart.tree_crf import Layout
from semiparse.core.tagging.features import clues_of
from semiparse.plugins.arc import hashed, linear, network
from semiparse.plugins.arc.network_training import Dropout, TracedPass
from semiparse.plugins.arc.words import Words, atoms_of


def batch(rng):
    """Words, some arcs, and the gradients of a loss that is linear in the scores."""
    layout = Layout([3, 1, 7, 2, 4])
    forms = [f"w{n}" for n in rng.integers(9, size=layout.words)]
    guesses = rng.integers([1, 1, 0], [4, 4, 120], (layout.words, 3)).astype(np.uint16)
    words = Words(layout, atoms_of(forms, clues_of(forms), None, "ABC", guesses))
    arcs = words.arcs(np.arange(layout.words), layout.position - 1)
    slopes = rng.normal(size=layout.rows[-1])
    slopes[layout.rows[:-1] + layout.position] = 0
    return words, arcs, Loss(0, slopes, rng.normal(size=(layout.words, 5)))


def test_the_network(kernel):
    rng = np.random.default_rng(0)
    words, arcs, loss = batch(rng)
    dense = network.Network.new(32, rng).widened(5).dense
    dense += rng.normal(0, 0.05, dense.shape)
    weights, slopes = (network.views(flat, 32, 5) for flat in (dense, np.zeros_like(dense)))
    embedded = rng.normal(size=(words.layout.words, len(weights["input0"]) - 1)).astype(np.float32)

    def forward():
        traced = TracedPass(weights, words, embedded, Dropout(np.random.default_rng(1)))
        return traced, traced.scores @ loss.arcs + (traced.labels(arcs, 5) * loss.labels).sum()

    slopes["embedded"] = forward()[0].back(arcs, loss, slopes, 0)
    for name, values in (weights | {"embedded": embedded}).items():
        way = (rng.normal(size=values.shape) + np.sign(slopes[name])) * 1e-4
        values += way
        above = forward()[1]
        values -= 2 * way
        below = forward()[1]
        values += way
        assert (above - below) / 2 == pytest.approx((way * slopes[name]).sum(), rel=0.02), name


def test_the_hashed_features():
    rng = np.random.default_rng(0)
    words, arcs, loss = batch(rng)
    table, squares = np.zeros(hashed.SIZE, np.float32), np.full(hashed.SIZE, 1e12, np.float32)

    def forward(table):
        scored = linear.LinearPass(table, words, np.random.default_rng(1))
        return scored, scored.scores @ loss.arcs + (scored.labels(arcs, 5) * loss.labels).sum()

    # With such squares, AdaGrad is plain descent, so the table becomes minus the gradient.
    scored, _ = forward(table)
    scored.for_arcs.arcs_back(table, squares, loss.arcs, 0, 1e6)
    scored.for_labels.labels_back(table, squares, arcs, loss.labels, 0, 1e6)
    way = rng.normal(size=hashed.SIZE).astype(np.float32)
    way[-16:] = 0
    assert forward(way)[1] == pytest.approx(-table.astype(float) @ way, rel=1e-3)


@pytest.mark.parametrize("word", ["", "a", "Éléphant-99", "ئۇيغۇر", "日本語", "𝔘x", "\ud800"])
def test_clues_are_the_checksums_that_stored_taggers_expect(word):
    lower = word.lower()
    clues = ["", word, lower, None, None, lower[:6]]
    clues += [lower[:n] for n in range(1, 5)] + [lower[-n:] for n in range(1, 6)]
    if word.startswith("É"):
        clues[3:5] = "Aa-0", "Aaaaaaaa"
    for clue, found in zip(clues, clues_of([word])[0], strict=True):
        assert clue is None or found == zlib.crc32(clue.encode(errors="surrogatepass"), 1)
