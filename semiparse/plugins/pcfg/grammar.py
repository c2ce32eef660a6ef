"""The ``pcfg`` Grammar."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import attrs
import numpy as np

from semiparse.core.chart.rules import Floats
from semiparse.core.data import ConstituencyTree, Formalism, Sentence, Tree
from semiparse.core.errors import InputError, Place, SemiparseError, SetupError
from semiparse.core.estimation import Counting, Multinomials, Parametric, unlabelled
from semiparse.core.files import StrPath
from semiparse.core.options import learned, once_trained, option, values_of
from semiparse.core.parallel import batches
from semiparse.core.sharing import shared
from semiparse.core.spelling import normal_form
from semiparse.core.stored import checked
from semiparse.plugins.pcfg.counts import Counts, count
from semiparse.plugins.pcfg.form import Form
from semiparse.plugins.pcfg.listed import Listed
from semiparse.plugins.pcfg.notation import read_productions, write_productions
from semiparse.plugins.pcfg.productions import Productions
from semiparse.plugins.pcfg.treebank import Treebank

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

_TREES_AT_ONCE = 4096


@attrs.frozen(eq=False)
class Pcfg(Counting, Parametric):
    """A probabilistic context-free grammar, from a treebank, a grammar file or EM."""

    formalism: ClassVar[Formalism] = "constituency"
    default_parser: ClassVar[str] = "cky"
    offers: ClassVar[frozenset[str]] = Counting.offers | Parametric.offers
    extension: ClassVar[str] = ".pcfg"

    vertical: int = option(3, "A phrase's label and ancestors that its rules see.", least=1, most=4)
    horizontal: int = option(2, "Earlier siblings that a child sees.", least=0, most=20)
    smoothing: float = option(8.0, "Strength of back-off; 0 is none.", least=0, most=1000)
    rare: float = option(30.0, "Contexts seen less often than this are merged.", least=0)
    function_tags: bool = option(False, "Keep function tags, as in NP-SBJ.")
    phrases: int = option(8, "Phrase labels of a random start for EM.", least=1, most=60)
    tags: int = option(16, "Tags of a random start for EM.", least=1, most=120)
    form: Form | None = learned()

    @property
    def default_learner(self) -> str:
        return "em" if isinstance(self.form, Listed) else "counts"

    @property
    def trained(self) -> Form:
        """The parameters."""
        return once_trained(self.form, "pcfg")

    def _estimated(self, counts: Counts) -> Self:
        return attrs.evolve(self, form=Treebank(counts, self.smoothing, self.rare))

    def add(self, trees: Iterable[Tree]) -> Self:
        if isinstance(self.form, Listed):
            raise SetupError("a listed grammar has no counts to add to; use the learner em")
        total = cast(Treebank, self.form).counts if self.form else None
        for batch in batches(cast(Iterable[ConstituencyTree], trees), _TREES_AT_ONCE):
            counts = count(batch, self.vertical - 1, self.horizontal, self.function_tags)
            total = total + counts if total else counts
        return self._estimated(total) if total else self

    def start(
        self, examples: Sequence[Sentence], rng: np.random.Generator
    ) -> tuple[Self, Sequence[Sentence]]:
        if isinstance(self.form, Listed):
            return self, examples
        whole = [isinstance(example, Tree) and example.complete for example in examples]
        grammar = self.add(cast(Tree, e) for e, w in zip(examples, whole, strict=True) if w)
        if grammar.form is None:
            words = (normal_form(word) for example in examples for word in example.words)
            form = Listed(Productions.random(words, self.phrases, self.tags, rng))
            return attrs.evolve(self, form=form), list(map(unlabelled, examples))
        return grammar, [example for example, w in zip(examples, whole, strict=True) if not w]

    def maximise(self, counts: Any) -> Self:
        return attrs.evolve(self, form=self.trained.maximised(counts))

    @property
    def adjustable(self) -> bool:
        return isinstance(self.form, Listed)

    @property
    def _productions(self) -> Productions:
        if not isinstance(self.trained, Listed):
            raise SetupError(
                "a treebank grammar smooths its own counts, so a learner cannot set its weights or "
                "give it an alpha; use em, viterbi-em or softmax-em, or start from a grammar file, "
                "or from random rules with brackets_only=true"
            )
        return self.trained.productions

    @property
    def multinomials(self) -> Multinomials:
        return self._productions.multinomials

    def reweighted(self, weights: Floats) -> Self:
        return attrs.evolve(self, form=Listed(attrs.evolve(self._productions, probability=weights)))

    def dump(self) -> tuple[dict[str, Any], Arrays]:
        data, arrays = self.trained.dump()
        return {"form": "listed" if isinstance(self.form, Listed) else "treebank", **data}, arrays

    def restore(self, data: dict[str, Any], arrays: Arrays) -> Self:
        if data["form"] == "treebank":
            inputs = repr((values_of(self), data)), *arrays.values()
            form = shared(lambda: self._treebank(data, arrays), *inputs)
            return attrs.evolve(self, form=form)
        productions = Productions(data["names"], data["words"], **arrays)
        checked(productions.probability, np.float64, len(productions.left))
        return attrs.evolve(self, form=Listed(productions))

    def _treebank(self, data: dict[str, Any], arrays: Arrays) -> Treebank:
        counts = Treebank.restored_counts(data, arrays, self.vertical - 1, self.horizontal)
        form = Treebank(counts, self.smoothing, self.rare)
        form.check()
        return form

    def read(self, path: StrPath) -> Self:
        productions = read_productions(path)
        try:
            return attrs.evolve(self, form=Listed(productions))
        except SemiparseError as error:
            raise InputError(str(error), Place(str(path))) from None

    def write(self, path: StrPath) -> None:
        if not isinstance(self.form, Listed):
            raise SetupError("a grammar file cannot hold a treebank's unknown words; save as .spm")
        write_productions(self.form.productions, path)
