"""The ``semiparse`` command. A command's module is imported only when that command runs."""

from __future__ import annotations

import importlib
import os
from typing import Any

import click

from semiparse import __version__

# name: (module, summary)
COMMANDS = {
    "demo": ("demo", "Watch sample selection work on a small bundled treebank."),
    "fetch": ("fetch", "Download CRAFT or a UD treebank."),
    "train": ("models", "Train a model."),
    "induce": ("models", "Learn a parser from tagged text, with no trees."),
    "transfer": ("transfer", "Learn a parser from the trees of other languages."),
    "classes": ("classes", "Sort the words of raw text into classes."),
    "parse": ("models", "Parse sentences with a model."),
    "eval": ("evaluation", "Score parses against gold trees."),
    "select": ("learning", "Choose the sentences most worth annotating."),
    "learn": ("learning", "Grow a training set round by round."),
    "run": ("experiments", "Compare strategies over several seeds."),
    "init": ("workbench", "Make a workbench from raw text or a treebank."),
    "annotate": ("workbench", "Annotate in a browser, while the parser learns."),
    "status": ("workbench", "Say how far a workbench has come."),
    "export": ("workbench", "Write a workbench's treebank and model."),
    "convert": ("treebanks", "Write a file in another format."),
    "check": ("treebanks", "Find the faults in files, and count what they hold."),
    "show": ("treebanks", "Draw trees in the terminal or as SVG."),
    "list-plugins": ("plugins", "List the components and their options."),
    "new-plugin": ("new_plugin", "Write a plugin package to start from."),
}


class _Commands(click.Group):
    def main(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return super().main(*arguments, **keywords)
        except (OSError, MemoryError, SystemExit) as error:
            from semiparse.cli.console import last_words

            raise last_words(error) from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            if ctx.resilient_parsing:
                return None
            from semiparse.core.errors import unknown

            ctx.fail(str(unknown("command", cmd_name, COMMANDS)))
        module = importlib.import_module(f"{__name__}.{COMMANDS[cmd_name][0]}")
        commands = (c for c in vars(module).values() if isinstance(c, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        from semiparse.cli.console import messages
        from semiparse.cli.interrupts import stopping_promptly

        # Our own threads use the cores; those that NumPy would start only spin.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Ctrl-C is how the workbench's server is meant to end, and it must close its database.
        with stopping_promptly(lambda: ctx.invoked_subcommand != "annotate"), messages():
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="semiparse")
def main() -> None:
    """Good syntactic parsers from few trees or none."""
