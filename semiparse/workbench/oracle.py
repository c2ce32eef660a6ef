"""The ``human`` Oracle: a loop's questions, put to a person on the workbench's page."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Literal

import attrs

from semiparse.core.annotation import identity
from semiparse.core.data import Sentence, Tree
from semiparse.core.errors import SetupError, Waiting, log
from semiparse.core.files import StrPath
from semiparse.core.interfaces import Oracle, Question
from semiparse.core.options import option


@attrs.define
class Human(Oracle):
    """A person, who corrects each proposal in the workbench."""

    answers_parts: ClassVar[bool] = False
    trial_settings: ClassVar[dict[str, str]] = {"page": "later"}

    page: Literal["auto", "now", "later"] = option(
        "auto",
        "Serve the page and wait, or stop until annotate is run. On a terminal, auto is now.",
    )
    port: int | None = option(None, "The page's port.", least=0, most=65535)
    browser: bool = option(True, "Open the page in a browser.")
    _run: Path = attrs.field(factory=Path, init=False, repr=False)

    @property
    def _folder(self) -> Path:
        return self._run / "workbench"

    def begin(self, pool: Sequence[Sentence], folder: StrPath | None) -> None:
        if not folder:
            raise SetupError("the oracle human needs a folder for the run, to keep its answers in")
        self._run = Path(folder)

    def digest(self, keys: Sequence[str]) -> str:
        from semiparse.workbench.questions import answers

        found = answers(self._folder)
        return hashlib.sha256(repr([found.get(key) for key in keys]).encode()).hexdigest()

    def trees(self, questions: Sequence[Question]) -> list[Tree | None]:
        from semiparse.workbench.questions import answers, pose
        from semiparse.workbench.server import annotate

        keys = [identity(question.sentence) for question in questions]
        if not keys:
            return []
        pose(self._folder, questions, sorted(self._run.glob("*.spm")))
        if missing := len(set(keys) - answers(self._folder).keys()):
            waiting = f"Waiting for {missing} tree{'s' * (missing > 1)}."
            if self.page == "now" or (self.page == "auto" and sys.stdin.isatty()):
                log.info("%s", waiting)
                done = lambda: answers(self._folder).keys() >= set(keys)  # noqa: E731
                annotate(self._folder, port=self.port, browser=self.browser, until=done)
            if not answers(self._folder).keys() >= set(keys):
                raise Waiting(
                    f"{waiting} Run semiparse annotate {self._folder}, and then the same "
                    "command again."
                )
        found = answers(self._folder)
        return [found[key] for key in keys]
