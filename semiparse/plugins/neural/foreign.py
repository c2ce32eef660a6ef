"""Runs any other encoder through transformers, as data and never as code."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor
from transformers.utils import logging

from semiparse.plugins.neural.pieces import Window, by_word


@contextlib.contextmanager
def _safely() -> Iterator[dict[str, Any]]:
    """Keywords that load safely. Reports of unused weights are kept quiet."""
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield {"local_files_only": True, "trust_remote_code": False}
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]


def configuration(folder: Path) -> Any:
    """That of the encoder in a folder, with the usual names for its sizes."""
    with _safely() as safely:
        config = transformers.AutoConfig.from_pretrained(folder, **safely)
    if config.is_encoder_decoder:
        raise ValueError("it must be an encoder alone, such as BERT")
    return config


def tokenizer(folder: Path) -> Any:
    """The `tokenizers.Tokenizer` of a folder that has it in some older form."""
    with _safely() as safely:
        return transformers.AutoTokenizer.from_pretrained(folder, **safely).backend_tokenizer


class Foreign:
    """The first layers, all of which see subwords."""

    def __init__(self, folder: Path, depth: int, device: str) -> None:
        config = configuration(folder)
        config.num_hidden_layers = depth
        with _safely() as safely:
            model, report = transformers.AutoModel.from_pretrained(
                folder,
                config=config,
                use_safetensors=True,
                attn_implementation="eager",  # a configuration may name one that is downloaded
                dtype=torch.float32,
                output_loading_info=True,
                **safely,
            )
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise ValueError(f"it has no weights for {missing[0]}")
        self._model, self._device = model.eval().requires_grad_(False).to(device), device
        self.vocabulary: int = model.get_input_embeddings().num_embeddings
        positions = getattr(config, "max_position_embeddings", None) or -1
        self.positions: int | None = positions if positions > 0 else None

    def tunable(self) -> dict[str, Tensor]:
        table, named = self._model.get_input_embeddings().weight, self._model.named_parameters()
        return {name: w for name, w in named if w is not table and "pooler" not in name}

    def start_learning(self) -> None:
        self._model.train()

    def states(self, windows: Sequence[Window]) -> Iterator[Tensor]:
        ids = (torch.tensor([window.ids], device=self._device) for window in windows)
        found = [self._model(one, output_hidden_states=True).hidden_states[1:] for one in ids]
        return (by_word(torch.cat(x, 1)[0], windows) for x in zip(*found, strict=True))
