"""The public names of the chart kernels."""

from semiparse.core.chart.arc_loss import Labels
from semiparse.core.chart.arc_parses import ArcParse, FailedParse
from semiparse.core.chart.arcs import allowed_arcs
from semiparse.core.chart.forest import Forest
from semiparse.core.chart.labelled_parses import Scored
from semiparse.core.chart.parses import ForestParse
from semiparse.core.chart.plain import OFFERS, arc_parses, rule_parse
from semiparse.core.chart.projective import Batch, Tables
from semiparse.core.chart.rules import NONE, Rules
from semiparse.core.chart.search import Emissions, Search
from semiparse.core.chart.tree_crf import Layout, TreeCrf

__all__ = [
    "NONE",
    "OFFERS",
    "ArcParse",
    "Batch",
    "Emissions",
    "FailedParse",
    "Forest",
    "ForestParse",
    "Labels",
    "Layout",
    "Rules",
    "Scored",
    "Search",
    "Tables",
    "TreeCrf",
    "allowed_arcs",
    "arc_parses",
    "rule_parse",
]
