"""The public names. ``semiparse`` reads these imports, and does each when it is first needed."""

from semiparse.core.annotation import agreement, identity
from semiparse.core.classes import WordClasses, read_classes
from semiparse.core.classes.clustering import induce_classes
from semiparse.core.data import (
    FALLBACK,
    Arc,
    ConstituencyTree,
    DependencyTree,
    Part,
    Sentence,
    Span,
    Tree,
)
from semiparse.core.errors import InputError, SemiparseError, SetupError, Waiting, log
from semiparse.core.estimation import (
    Counting,
    Expectation,
    Expecting,
    ExpectingParser,
    Multinomials,
    Parametric,
)
from semiparse.core.evaluation import compare, evaluate
from semiparse.core.experiments.running import run_experiment
from semiparse.core.fetching import Treebank, fetch, list_treebanks
from semiparse.core.formats import read, write
from semiparse.core.formats.brackets import from_brackets
from semiparse.core.formats.nltk_trees import from_nltk, to_nltk
from semiparse.core.heads import heads_for, to_dependencies
from semiparse.core.hookspecs import hookimpl
from semiparse.core.interfaces import (
    Answer,
    Candidates,
    Grammar,
    Learner,
    Oracle,
    Parser,
    Question,
    Recipe,
    Scorer,
    Selector,
    Step,
    Tokenizer,
    Training,
)
from semiparse.core.loop import Loop
from semiparse.core.model import Model, load
from semiparse.core.options import learned, option
from semiparse.core.output import write_parses
from semiparse.core.parallel import cluster
from semiparse.core.parse import QUESTIONS, Parse, lazy
from semiparse.core.penalties import Arcs, Constraint, Penalty
from semiparse.core.registry import create, find, list_plugins, register
from semiparse.core.runs import learn
from semiparse.core.tagging import Tagger
from semiparse.core.training import assess, train
from semiparse.induction import induce
from semiparse.selection import select
from semiparse.transfer.direct import transfer_direct
from semiparse.transfer.project import project_trees, transfer_project
from semiparse.workbench.exporting import export
from semiparse.workbench.progress import status
from semiparse.workbench.project import init
from semiparse.workbench.server import annotate

__all__ = [
    "FALLBACK",
    "QUESTIONS",
    "Answer",
    "Arc",
    "Arcs",
    "Candidates",
    "ConstituencyTree",
    "Constraint",
    "Counting",
    "DependencyTree",
    "Expectation",
    "Expecting",
    "ExpectingParser",
    "Grammar",
    "InputError",
    "Learner",
    "Loop",
    "Model",
    "Multinomials",
    "Oracle",
    "Parametric",
    "Parse",
    "Parser",
    "Part",
    "Penalty",
    "Question",
    "Recipe",
    "Scorer",
    "Selector",
    "SemiparseError",
    "Sentence",
    "SetupError",
    "Span",
    "Step",
    "Tagger",
    "Tokenizer",
    "Training",
    "Tree",
    "Treebank",
    "Waiting",
    "WordClasses",
    "agreement",
    "annotate",
    "assess",
    "cluster",
    "compare",
    "create",
    "evaluate",
    "export",
    "fetch",
    "find",
    "from_brackets",
    "from_nltk",
    "heads_for",
    "hookimpl",
    "identity",
    "induce",
    "induce_classes",
    "init",
    "lazy",
    "learn",
    "learned",
    "list_plugins",
    "list_treebanks",
    "load",
    "log",
    "option",
    "project_trees",
    "read",
    "read_classes",
    "register",
    "run_experiment",
    "select",
    "status",
    "to_dependencies",
    "to_nltk",
    "train",
    "transfer_direct",
    "transfer_project",
    "write",
    "write_parses",
]
