"""The commands that make and use models."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from semiparse.cli import options
from semiparse.cli.console import progress, say
from semiparse.core.errors import SemiparseError
from semiparse.core.files import check_writable, extension_of
from semiparse.core.formats import is_model, read
from semiparse.core.formats.base import Purpose
from semiparse.core.formats.converting import refuse_overwriting
from semiparse.induction import MODEL

if TYPE_CHECKING:
    from semiparse.core.model import Model


@click.command()
@click.argument("model")
@click.argument("files", metavar="FILE...", nargs=-1)
@options.model_file
@options.learner
@click.option("--dev", metavar="FILE", help="Trees to report accuracy on, and to choose a step by.")
@click.option("--report", metavar="FILE.html", help="Write a page that shows what was learned.")
@options.reading
@options.seed
@options.jobs
def train(
    model: str,
    files: tuple[str, ...],
    output: str,
    dev: str | None,
    report: str | None,
    reading: dict[str, Any],
    settings: dict[str, str],
    **arguments: Any,
) -> None:
    """Train a model. MODEL is a name, such as pcfg, or a model or grammar file to go on from."""
    from semiparse.core import training

    _check_outputs(model, [*files, dev], output, report, reading["format"])
    held_out = list(read(dev, **reading)) if dev else None
    with progress(read(files, **reading), "Reading") as examples:
        given = examples if files else None
        trained = training.train(
            model, given, dev=held_out, settings=settings, report=report, **arguments
        )
    _save(trained, output)
    if held_out:
        score = training.accuracy(trained, held_out, arguments["jobs"])
        say(f"{trained.metric} on {dev}: {score:.2f}")


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@options.model_file
@click.option(
    "--model",
    metavar="NAME",
    help=f"Or a model or grammar file to go on from.  [default: {MODEL}; with --learner, its own]",
)
@options.learner
@click.option(
    "--report",
    metavar="FILE.html",
    help="A page that shows what was learned.  [default: beside OUT, as NAME.report.html]",
)
@click.option("--no-report", is_flag=True, help="Write no report.")
@options.reading
@options.seed
@options.jobs
def induce(
    files: tuple[str, ...],
    output: str,
    model: str | None,
    report: str | None,
    no_report: bool,
    reading: dict[str, Any],
    settings: dict[str, str],
    **arguments: Any,
) -> None:
    """Learn a parser from tagged text. Of a treebank, only the words and tags are read."""
    from semiparse import induction
    from semiparse.core.training_report import report_beside

    if report and no_report:
        raise click.UsageError("--report cannot be used with --no-report")
    _check_outputs(model or MODEL, files, output, report, reading["format"])
    report = None if no_report else report or report_beside(output)
    with progress(read(files, purpose="tags", **reading), "Reading") as sentences:
        induced = induction.induce(
            sentences, model=model, settings=settings, report=report, **arguments
        )
    _save(induced, output)


def _check_outputs(
    model: str, files: Sequence[str | None], output: str, report: str | None, format: str | None
) -> None:
    from semiparse.core.model import check_model_name
    from semiparse.core.modelfile import looks_like_one

    check_model_name(output)
    check_writable(output)
    # A model file may grow in place, but a grammar file may be someone's own writing.
    written = [model] if is_model(model) and not looks_like_one(model) else []
    for path in filter(None, [output, report]):
        refuse_overwriting(filter(None, [*files, *written]), path, format)
    if report and Path(report).resolve() in (Path(output).resolve(), Path(model).resolve()):
        raise click.UsageError("the model and the report need two different files")


def _save(model: Model, output: str) -> None:
    from semiparse.core.modelfile import EXTENSION

    try:
        model.save(output)
    except SemiparseError:
        # Only now is it known whether the grammar's own notation can hold what was learned.
        spare = Path(output + EXTENSION)
        if extension_of(output) == model.grammar.extension and not spare.exists():
            model.save(spare)
            say(f"Wrote {spare} instead.")
        raise
    say(f"Wrote {output}.")


@click.command()
@click.argument("model_file")
@click.argument("input")
@options.output
@options.output_format
@click.option("--parser", metavar="NAME", help="How to parse.  [default: the model's own]")
@click.option("--given-tags", is_flag=True, help="Keep to the input's tags.")
@click.option("--given-parts", is_flag=True, help="Keep to the input's brackets or arcs.")
@click.option(
    "--k-best",
    type=click.IntRange(1, 100_000),
    metavar="K",
    help="Write the K most probable trees of each sentence.",
)
@click.option("--json", "as_json", is_flag=True, help="Write JSON lines, with probabilities.")
@click.option("--derivations", is_flag=True, help="Write derivation trees, as CoNLL-U.")
@options.reading
@options.seed
@options.jobs
def parse(
    model_file: str,
    input: str,
    output: str,
    to: str | None,
    parser: str | None,
    reading: dict[str, Any],
    settings: dict[str, str],
    seed: int,
    **arguments: Any,
) -> None:
    """Parse sentences with a model, a grammar file, or a baseline such as right.

    Of a treebank, only the words are read, and the tags if the model needs them.
    """
    from semiparse.core.model import is_name, load
    from semiparse.core.output import write_parses

    inputs = [input] if is_name(model_file) else [model_file, input]
    refuse_overwriting(inputs, output, reading["format"])
    unseeded = click.get_current_context().get_parameter_source("seed") is ParameterSource.DEFAULT
    model = load(model_file, settings, parser=parser, seed=None if unseeded else seed)
    purpose: Purpose = "trees" if arguments["given_parts"] else "words"
    with progress(read(input, purpose=purpose, **reading), "Parsing", output) as sentences:
        write_parses(model, sentences, output, format=to, **arguments)
