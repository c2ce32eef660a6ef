"""The ``distillation`` loop."""

from __future__ import annotations

from typing import ClassVar

import attrs

from semiparse.core.options import option
from semiparse.plugins.cotraining.recipes import SelfTraining


@attrs.frozen(slots=False)
class Distillation(SelfTraining):
    """The first parser learns from all the trees of the second, which is better and stays fixed."""

    models: ClassVar[int] = 2
    selector: ClassVar[str] = "random"
    batch: ClassVar[int] = 20_000
    candidates: ClassVar[int] = 20_000

    fixed: str | None = option("2", "Models that only teach: names or numbers, with commas.")
    weight: float = option(
        1.0, "How much a machine tree counts; a person's is 1.", least=0, most=100
    )
    hold_out: float = option(
        0.0,
        "With no dev trees, the share of the seed that decides what is kept.",
        least=0,
        most=0.5,
    )
