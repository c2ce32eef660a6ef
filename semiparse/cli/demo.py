"""The command that shows sample selection at work."""

from __future__ import annotations

from pathlib import Path

import click

from semiparse.cli import options
from semiparse.cli.console import rounds_shown, say
from semiparse.core.errors import SetupError
from semiparse.core.toy_treebank import generate

_SEED, _TEST, _POOL = 10, 1000, 3000
_ROUNDS, _BATCH, _CANDIDATES = 10, 10, 1000
_SENTENCE = "the old keeper said that the storm moved a boat of sailors ."


@click.command()
@click.option(
    "-o", "--output", default="semiparse-demo", metavar="DIR", help="[default: semiparse-demo]"
)
@options.seed
@options.jobs
def demo(output: str, seed: int, jobs: int | None) -> None:
    """Watch sample selection work on a small generated treebank."""
    from semiparse.core import runs
    from semiparse.core.drawing import to_text
    from semiparse.core.report import write_report

    folder = Path(output)
    report = folder / runs.REPORT
    if output == "-" or (report.exists() and not any(folder.glob("tree-entropy-seed-*"))):
        raise SetupError(f"the demo needs a folder with no other {runs.REPORT}; give -o DIR")
    trees = list(generate(_SEED + _TEST + _POOL))
    say(f"A PCFG starts from {_SEED} generated trees, and asks for {_BATCH} more in each round.")
    loops = {}
    for name, selector in {"tree-entropy": "top", "random": "random"}.items():
        say(f"\nChoosing by {name}:" if selector == "top" else "\nChoosing at random:")
        with rounds_shown(_ROUNDS) as on_round:
            loops[name] = runs.learn(
                "sample-selection",
                "pcfg",
                labelled=trees[:_SEED],
                test=trees[_SEED : _SEED + _TEST],
                pool=trees[_SEED + _TEST :],
                selector=selector,
                rounds=_ROUNDS,
                batch=_BATCH,
                candidates=_CANDIDATES,
                folder=folder / f"{name}-seed-{seed}",
                on_round=on_round,
                seed=seed,
                jobs=jobs,
            )
    curves = {name: loop.curve for name, loop in loops.items()}
    facts = {"treebank": "generated for this demo; real ones give other figures", "seed": seed}
    write_report(report, curves, title="Sample selection against random", metric="F1", facts=facts)

    parse = next(loops["tree-entropy"].students[0].kept.parse([_SENTENCE]))
    click.echo(f"\n{to_text(parse.tree)}\n")
    click.echo(f"{'sentences labelled':>18}" + "".join(f"{name + ' F1':>18}" for name in curves))
    for rows in list(zip(*curves.values(), strict=True))[::2]:
        click.echo(f"{rows[0].sentences:>18}" + "".join(f"{row.score:>18.1f}" for row in rows))
    click.echo(f"\nThe report is {report}")
