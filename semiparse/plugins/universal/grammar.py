"""The ``universal`` Grammar."""

from __future__ import annotations

import itertools
from typing import ClassVar

import attrs

from semiparse.core.chart.projective import Tables
from semiparse.core.options import option
from semiparse.core.parse import lazy
from semiparse.plugins.dmv.conventions import CUES, ROLES
from semiparse.plugins.dmv.grammar import Dmv


@attrs.frozen(eq=False, slots=False)
class Universal(Dmv):
    """A dmv whose parses also heed punctuation, coordination and copulas, and have UD labels."""

    default_parser: ClassVar[str] = "cued"

    trust: float = option(0.6, "The power of the dmv's weights beside the cues.", least=0, most=2)

    @lazy
    def tempered(self) -> Tables:
        """The weights that it parses with."""
        return self.tables**self.trust

    @lazy
    def cues(self) -> dict[str, float]:
        """The weight of every cue."""
        return dict.fromkeys(CUES, 0.0) | self.trained.conventions.cues

    @lazy
    def roles(self) -> dict[str | None, int]:
        """Each tag's roles, as bits."""
        conventions, roles = self.trained.conventions, dict[str | None, int]()
        for bit, role in enumerate(ROLES):
            for tag in conventions.roles.get(role, []):
                roles[tag] = roles.get(tag, 0) | 1 << bit
        return roles

    @lazy
    def labels(self) -> dict[tuple[str | None, ...], str]:
        """The label of a dependent's tag, or of a head's and a dependent's."""
        conventions = self.trained.conventions
        return {
            tags: label
            for label, patterns in conventions.labels.items()
            for pattern in patterns
            for tags in itertools.product(*(conventions.members([n]) for n in pattern.split()))
        }
