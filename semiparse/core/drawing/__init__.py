"""Pictures of sentences and trees, for a terminal or as SVG."""

from semiparse.core.drawing.svg import to_svg
from semiparse.core.drawing.terminal import to_text

__all__ = ["to_svg", "to_text"]
