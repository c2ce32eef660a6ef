"""Corrected co-training: an oracle reviews what one parser would teach the other."""

from __future__ import annotations

from typing import ClassVar

import attrs

from semiparse.core.options import option
from semiparse.plugins.cotraining.recipes import Teaching
from semiparse.plugins.recipes import Annotating


@attrs.frozen(slots=False)
class CorrectedCoTraining(Teaching, Annotating):
    """Two parsers choose trees for each other, and an oracle corrects them."""

    models: ClassVar[int] = 2
    takes_more: ClassVar[bool] = True
    scorer: ClassVar[str] = "cprob"
    selector: ClassVar[str] = "intersection"
    batch: ClassVar[int] = 100
    candidates: ClassVar[int] = 500
    rounds: ClassVar[int] = 10

    one_sided: bool = option(False, "Review only the trees that are chosen for the first model.")

    def reviews(self, student: int) -> bool:
        return not (self.one_sided and student)
