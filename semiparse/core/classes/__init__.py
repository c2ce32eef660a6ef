"""Word classes: read from a file, or induced from raw text."""

from semiparse.core.classes.table import WordClasses, read_classes

__all__ = ["WordClasses", "read_classes"]
