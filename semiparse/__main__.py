"""``python -m semiparse``."""

from semiparse.cli import main

main(prog_name="semiparse")
