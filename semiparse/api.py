"""The public names, which ``semiparse`` itself hands out on first use."""

from semiparse.core.classes import WordClasses, read_classes
from semiparse.core.classes.clustering import induce_classes
from semiparse.core.data import Arc, ConstituencyTree, DependencyTree, Sentence, Span, Tree
from semiparse.core.errors import InputError, SemiparseError, SetupError, Waiting
from semiparse.core.evaluation import compare, evaluate
from semiparse.core.experiments.running import run_experiment
from semiparse.core.formats import read, write
from semiparse.core.formats.brackets import from_brackets
from semiparse.core.formats.nltk_trees import from_nltk, to_nltk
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
    Tokenizer,
    Training,
)
from semiparse.core.loop import Loop
from semiparse.core.model import Model, load
from semiparse.core.options import learned, option
from semiparse.core.output import write_parses
from semiparse.core.parallel import cluster
from semiparse.core.parse import Parse, lazy
from semiparse.core.penalties import Arcs, Constraint, Penalty
from semiparse.core.registry import create, list_plugins, register
from semiparse.core.runs import learn
from semiparse.core.selection import select
from semiparse.core.training import assess, train
from semiparse.induction import induce
from semiparse.transfer.direct import transfer_direct
from semiparse.transfer.project import project_trees, transfer_project
from semiparse.workbench.exporting import export
from semiparse.workbench.progress import status
from semiparse.workbench.project import init
from semiparse.workbench.server import annotate

__all__ = [
    "Answer",
    "Arc",
    "Arcs",
    "Candidates",
    "ConstituencyTree",
    "Constraint",
    "DependencyTree",
    "Grammar",
    "InputError",
    "Learner",
    "Loop",
    "Model",
    "Oracle",
    "Parse",
    "Parser",
    "Penalty",
    "Question",
    "Recipe",
    "Scorer",
    "Selector",
    "SemiparseError",
    "Sentence",
    "SetupError",
    "Span",
    "Tokenizer",
    "Training",
    "Tree",
    "Waiting",
    "WordClasses",
    "annotate",
    "assess",
    "cluster",
    "compare",
    "create",
    "evaluate",
    "export",
    "from_brackets",
    "from_nltk",
    "hookimpl",
    "induce",
    "induce_classes",
    "init",
    "lazy",
    "learn",
    "learned",
    "list_plugins",
    "load",
    "option",
    "project_trees",
    "read",
    "read_classes",
    "register",
    "run_experiment",
    "select",
    "status",
    "to_nltk",
    "train",
    "transfer_direct",
    "transfer_project",
    "write",
    "write_parses",
]
