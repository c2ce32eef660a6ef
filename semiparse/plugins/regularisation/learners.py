"""The ``pr`` and ``pr-vb`` Learners."""

from __future__ import annotations

from typing import Any, Self

import attrs

from semiparse.core import registry
from semiparse.core.errors import SetupError
from semiparse.core.options import naming, option
from semiparse.core.penalties import Constraint
from semiparse.plugins.learners.em import Em, Sharpened
from semiparse.plugins.learners.loop import Stage
from semiparse.plugins.learners.steps import EStep
from semiparse.plugins.learners.vb import Vb
from semiparse.plugins.regularisation.constraints import MOST_AMBIGUITY


@attrs.frozen(slots=False)
class Pr(Em):
    """Posterior regularisation (Ganchev and others 2010): EM whose trees keep to constraints."""

    constraints: str = naming("constraint", "rules", "Their names, with commas between.")
    steps: int = option(10, "The most steps on the dual in one iteration.", least=1)

    def _chosen(self, grammar: Any) -> dict[str, Constraint]:
        chosen = registry.create_all("constraint", self.constraints)
        for name, constraint in chosen.items():
            if missing := ", ".join(sorted(constraint.needs - grammar.offers)):
                fit = [
                    e.name for e, c in registry.working("constraint") if c.needs <= grammar.offers
                ]
                raise SetupError(
                    f"the constraint {name!r} needs {missing}, which this grammar does not offer. "
                    f"These would work as constraints: {', '.join(fit) or 'none'}."
                )
        if not 0 <= sum(c.ambiguity for c in chosen.values()) <= MOST_AMBIGUITY:
            raise SetupError(f"the prices of entropy must sum to between 0 and {MOST_AMBIGUITY}")
        return chosen

    def suited_to(self, grammar: Any) -> Self:
        self._chosen(grammar)
        return self

    def e_step(self, stage: Stage) -> EStep:
        from semiparse.plugins.regularisation.features import Features, arcs_of
        from semiparse.plugins.regularisation.projection import Projected

        chosen = self._chosen(stage.start)
        ambiguity = sum(constraint.ambiguity for constraint in chosen.values())
        if on_arcs := {name: c for name, c in chosen.items() if "valence" in c.needs}:
            arcs = arcs_of(stage.start.numbered(stage.examples))
            if penalties := {name: p for name, c in on_arcs.items() if (p := c.penalty(arcs))}:
                features = Features.of(penalties, len(arcs.head))
                return Projected(stage, features, ambiguity, self.steps, self.tolerance)
        return Sharpened(stage, ambiguity)


@attrs.frozen(slots=False)
class PrVb(Vb, Pr):
    """The E-step of pr with the M-step of vb."""
