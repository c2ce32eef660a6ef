"""The ``tsg`` Grammar and the ``fragments`` Parser."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import attrs
import numpy as np

from semiparse.core.chart.arcs import min_risk
from semiparse.core.chart.rules import Floats, Ints, floats, ints
from semiparse.core.interfaces import Grammar
from semiparse.core.options import learned, option
from semiparse.core.parse import lazy
from semiparse.plugins.dmv.extended import Choosing, Extended
from semiparse.plugins.dmv.grammar import fixed
from semiparse.plugins.dmv.parses import DmvParse
from semiparse.plugins.dmv.tsg.franchise import Franchise

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

_CHAINS, _WINDOW = 16, 8
"""How many chains parse a sentence, and how many words' heads a step draws again."""


class Derivations(NamedTuple):
    """Those of sentences of one length, as `Franchise` takes them."""

    kind: Ints
    heads: Ints
    seats: Ints


class Sample(NamedTuple):
    """A state of the sampler."""

    base: Floats
    """The weights of the dmv whose rules make new fragments."""
    cuts: Floats
    shares: Floats
    """Each kind's share of the words with its tag."""
    derivations: Sequence[Derivations]


@attrs.frozen(eq=False, slots=False)
class Tsg(Extended):
    """Fragments of dmv's derivations, under a Pitman-Yor prior (Blunsom and Cohn 2010).

    Its own dmv only proposes trees.
    """

    default_parser: ClassVar[str] = "fragments"
    default_inducer: ClassVar[str | None] = "tsg"
    offers: ClassVar[frozenset[str]] = frozenset({"fragments"})
    usual_length: ClassVar[int] = 10

    extended: bool = fixed(False)
    backoff: bool = fixed(False)

    discount: float = option(0.3, "The Pitman-Yor discount.", least=0, most=0.99)
    strength: float = option(10.0, "The Pitman-Yor concentration.", least=0.01, most=1e9)
    sample: Sample | None = learned()

    def rule_weights(self, weights: Floats, shares: Floats) -> Floats:
        """A dmv's weights as `Franchise` takes them: each rule chooses a word with its tag."""
        layout = self.trained.layout
        tables = layout.tables(weights)
        chosen = (
            table[..., layout.tag_of] * shares for table in (tables.root, tables.child[..., 0])
        )
        return np.concatenate([table.ravel() for table in (*chosen, tables.decide)])

    def seated(self, sample: Sample, spare: int = 1) -> Franchise:
        """The restaurants of a sample, with room for so many more nodes."""
        base, room = self.rule_weights(sample.base, sample.shares), spare
        room += sum(some.seats.size for some in sample.derivations)
        prior = sample.cuts, self.discount, self.strength
        franchise = Franchise(len(sample.shares), base, *prior, room)
        for some in sample.derivations:
            franchise.seat(*some)
        return franchise

    @lazy
    def _scorer(self) -> tuple[Franchise, Floats]:
        assert self.sample
        proposal = self.rule_weights(self.trained.weights, self.sample.shares)
        return self.seated(self.sample), np.log(proposal)

    def log_ratios(self, kind: Ints, heads: Ints) -> Floats:
        """How much more log probability each tree has than in the dmv that proposes."""
        franchise, proposal = self._scorer
        return franchise.score(kind, heads, proposal)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_scorer"}

    def dump(self) -> tuple[dict[str, Any], Arrays]:
        assert self.sample
        data, arrays = super().dump()
        more = self.sample._asdict()
        each = more.pop("derivations")
        more |= {f"{k}/{n}": a for n, some in enumerate(each) for k, a in some._asdict().items()}
        return {**data, "batches": len(each)}, {**arrays, **more}

    def restore(self, data: dict[str, Any], arrays: Arrays) -> Self:
        each = [
            Derivations(*(ints(arrays[f"{name}/{n}"]) for name in Derivations._fields))
            for n in range(data["batches"])
        ]
        base, cuts, shares = (floats(arrays[name]) for name in Sample._fields[:3])
        grammar = attrs.evolve(
            super().restore(data, arrays), sample=Sample(base, cuts, shares, each)
        )
        if not all(((a >= 0) & (a <= 1)).all() for a in (base, cuts, shares)) or not shares.all():
            raise ValueError("its chances are not between 0 and 1")
        grammar._scorer  # noqa: B018
        return grammar


@attrs.frozen(slots=False)
class Fragments(Choosing):
    """Samples trees of a tsg by Metropolis-Hastings, and takes the one with most of their arcs."""

    grammars: ClassVar[tuple[type[Grammar], ...]] = (Tsg,)

    passes: int = option(
        3, "How often each chain draws each word's head again.", least=1, most=1000
    )

    def choose(self, grammar: Tsg, parse: DmvParse) -> Ints:
        return min_risk(self.marginals(grammar, parse)[None])[0]  # type: ignore[no-any-return]

    def marginals(self, grammar: Tsg, parse: DmvParse) -> Floats:
        """How often each arc is met. A step has the dmv draw again the heads in a window."""
        n, rng = parse.batch.length, np.random.default_rng(0)
        chains = attrs.evolve(parse.batch, exact=False).rows([0] * _CHAINS)
        heads = chains.sample(grammar.tables, rng)[1]
        scores, arcs = grammar.log_ratios(chains.kind, heads), np.eye(n + 1)
        steps, total = self.passes * min(n // _WINDOW + 2, 10), np.zeros((n, n + 1))
        for step in range(steps):
            centres = rng.integers(n, size=(_CHAINS, 1, 1))
            free = abs(np.arange(n)[:, None] - centres) <= _WINDOW // 2
            proposed = chains.times(np.maximum(arcs[heads], free)).sample(grammar.tables, rng)[1]
            new = grammar.log_ratios(chains.kind, proposed)
            taken = new - scores > -rng.exponential(size=_CHAINS)
            heads[taken], scores[taken] = proposed[taken], new[taken]
            total += (step + 1) * arcs[heads].mean(0)
        return floats(total / total[0].sum())
