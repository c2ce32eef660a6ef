"""A discriminative part-of-speech tagger, for any model that needs tags."""

from semiparse.core.tagging.tagger import Tagger

__all__ = ["Tagger"]
