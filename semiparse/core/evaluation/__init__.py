"""Scoring parses against gold trees."""

from semiparse.core.evaluation.matching import NO_PARSE, sentence_score
from semiparse.core.evaluation.scores import Counts, Scores
from semiparse.core.evaluation.scoring import evaluate

__all__ = ["NO_PARSE", "Counts", "Scores", "evaluate", "sentence_score"]
