"""Iterated reranking."""
