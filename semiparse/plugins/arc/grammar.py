"""The ``arc`` Grammar."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.arc_loss import Labels
from semiparse.core.chart.tree_crf import Layout
from semiparse.core.classes import WordClasses
from semiparse.core.data import Formalism, Sentence
from semiparse.core.interfaces import Grammar
from semiparse.core.modelfile import filed, unfiled
from semiparse.core.options import learned, once_trained, option
from semiparse.core.stored import names
from semiparse.core.tagging import Tagger
from semiparse.core.tagging.features import clues_of
from semiparse.plugins.arc import hashed
from semiparse.plugins.arc.blend import Blend
from semiparse.plugins.arc.history import History
from semiparse.plugins.arc.linear import Linear
from semiparse.plugins.arc.network import Network
from semiparse.plugins.arc.words import Words, atoms_of, guesses_from

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

MAX_LENGTH = 1000


class Parameters(NamedTuple):
    """All that an `ArcGrammar` has learned."""

    tags: tuple[str, ...]
    """The tagger's, if there is one."""
    tagger: Tagger | None
    classes: WordClasses | None
    labels: Labels
    network: Network
    linear: Linear
    blend: Blend
    history: History


@attrs.frozen(eq=False)
class ArcGrammar(Grammar):
    """Labelled dependencies with their probabilities, from few, partial or weighted trees."""

    formalism: ClassVar[Formalism] = "dependency"
    default_parser: ClassVar[str] = "graph"
    default_learner: ClassVar[str] = "likelihood"
    offers: ClassVar[frozenset[str]] = frozenset({"arc_gradients"})

    tags: Literal["predicted", "given"] = option(
        "predicted", "Whether it tags for itself, or needs tags in training and in parsing."
    )
    delexicalised: bool = option(False, "See no words, but only their given tags and any classes.")
    classes: str | None = option(None, "A file of word<TAB>class lines, for further features.")
    width: Literal[32, 64, 96, 128, 192, 256] = option(64, "The size of each LSTM.")
    parameters: Parameters | None = learned()

    @property
    def needs_tags(self) -> bool:
        """Whether it has no tagger, by choice."""
        return self.delexicalised or self.tags == "given"

    @property
    def trained(self) -> Parameters:
        """The parameters."""
        return once_trained(self.parameters)

    def words_of(
        self, sentences: Sequence[Sentence], guesses: NDArray[np.uint16] | None = None
    ) -> tuple[Words, NDArray[np.uint16]]:
        """Sentences as the scorers see them, and the tags that they see, which may be handed in."""
        own, layout = self.trained, Layout([len(sentence.words) for sentence in sentences])
        words = list(itertools.chain.from_iterable([s.words for s in sentences]))
        clues = None if self.delexicalised else clues_of(words)
        if guesses is None:
            guesses = np.zeros((len(words), 3), np.uint16)
            if own.tagger and clues is not None:
                guesses = guesses_from(own.tagger.marginals_of(clues, layout.starts))
            if any(given := list(itertools.chain.from_iterable([s.tags for s in sentences]))):
                number: dict[str | None, int] = {tag: n for n, tag in enumerate(own.tags, 1)}
                numbers = np.array([number.get(tag, 0) for tag in given], np.uint16)
                guesses[numbers > 0] = 0
                guesses[:, 0] += numbers
        return Words(layout, atoms_of(words, clues, own.classes, own.tags, guesses)), guesses

    def dump(self) -> tuple[dict[str, Any], Arrays]:
        own = self.trained
        data: dict[str, Any] = {
            "tags": own.tags,
            "classes": None if own.classes is None else own.classes.dump(),
            "labels": own.labels.dump(),
            "blend": own.blend,
        }
        arrays = own.network.dump()
        arrays |= filed("linear", own.linear._asdict()) | filed("history", own.history._asdict())
        if own.tagger:
            arrays |= filed("tagger", own.tagger.dump()[1])
        return data, arrays

    def restore(self, data: dict[str, Any], arrays: Arrays) -> Self:
        tags, labels = tuple(names(data["tags"])), Labels.restore(data["labels"])
        if len(labels.names) > hashed.MOST_LABELS:
            raise ValueError("it has too many labels")
        parameters = Parameters(
            tags,
            Tagger.restore({"tags": tags}, unfiled("tagger", arrays))
            if tags and not self.needs_tags
            else None,
            None if data["classes"] is None else WordClasses.restore(data["classes"]),
            labels,
            Network.restore(self.width, len(labels.names), arrays),
            Linear(**unfiled("linear", arrays)).checked(),
            Blend(*map(float, data["blend"])).checked(),
            History(**unfiled("history", arrays)).checked(len(tags)),
        )
        return attrs.evolve(self, parameters=parameters)
