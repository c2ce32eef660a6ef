"""Encoders with random weights and a window of a few words."""

import string

import tokenizers
import torch
import transformers

WINDOW = 26


def build(folder, words, kind="bert", seed=0):
    letters = string.ascii_lowercase + "_"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *letters, *(f"##{c}" for c in letters)]
    pieces += sorted({word.lower() for word in words}.difference(pieces))
    model = tokenizers.models.WordPiece({p: n for n, p in enumerate(pieces)}, unk_token="[UNK]")
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.normalizer = tokenizers.normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.add_special_tokens(pieces[:4])
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=4,
        num_attention_heads=2,
        intermediate_size=48,
        max_position_embeddings=WINDOW,
        pad_token_id=0,
        initializer_range=0.1,
    )
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        model = transformers.AutoModel.from_config(config)
    model.get_input_embeddings().weight.data *= 10  # so that words stand out from their places
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder
