"""Scoring parses against gold trees."""

from semiparse.core.evaluation.bootstrap import Comparison
from semiparse.core.evaluation.matching import sentence_score
from semiparse.core.evaluation.parameters import Parameters
from semiparse.core.evaluation.scores import Counts, Scores
from semiparse.core.evaluation.scoring import compare, evaluate

__all__ = ["Comparison", "Counts", "Parameters", "Scores", "compare", "evaluate", "sentence_score"]
