"""Inputs to trace each graph with. An axis that grows with `n` is one whose size may vary."""

import torch
from torch import Tensor

from kgchat.models.colv import signals
from kgchat.models.colv.generator import PromptEncoder
from kgchat.models.colv.model import Colv
from kgchat.models.nkd import candidates, neighbourhood
from kgchat.models.nkd.model import Nkd
from kgchat.models.nkd.statement import MAX_ITEMS, SLOTS
from kgchat.models.nkd.tokens import HINT_COUNT

Examples = dict[str, tuple[Tensor, ...]]


def colv_examples(model: Colv, n: int) -> Examples:
    size, generator = model.embedder.backbone.config.hidden_size, model.generator
    rows, tokens, words, new, old = range(n, n + 5)
    prompt = (_ids(1, tokens), _ids(1, tokens), _ids(words))
    mean, _, outputs, copy_keys, *memory = PromptEncoder(generator)(*prompt)
    heads, head_size = generator.decoder.heads, generator.decoder.head_size
    return {
        "embedder": (_ids(rows, tokens), _flags(rows, tokens)),
        "shortlist": (_reals(1, rows, signals.SIGNAL_COUNT), _reals(1, size), _flags(1, rows)),
        "selector": (
            *(_ids(1, tokens) for _ in range(3)),
            _reals(1, rows, model.config.shortlist_width),
            _reals(1, rows),
            _reals(1, size),
        ),
        "prompt_encoder": prompt,
        "decoder_step": (
            _ids(rows, new),
            _reals(rows, mean.shape[1]),
            *prompt[:2],
            *(tensor.detach().contiguous() for tensor in (outputs, copy_keys, *memory)),
            *(_reals(rows, heads, old, head_size) for _ in memory),
        ),
    }


def nkd_examples(model: Nkd, n: int) -> Examples:
    size, config = model.embedder.backbone.config.hidden_size, model.config
    rows, tokens, probes, words, facts = range(n, n + 5)
    return {
        "embedder": (_ids(rows, tokens), _flags(rows, tokens)),
        "context_encoder": (_ids(1, tokens), _flags(1, tokens), _reals(1, tokens, HINT_COUNT)),
        "matcher": (
            _ids(1, tokens),
            _flags(1, probes, tokens),
            _reals(1, words, size),
            _reals(1, size),
            _ids(1, facts),
            _reals(1, facts, size),
            _reals(1, facts, size),
            _reals(1, facts, candidates.SIGNAL_COUNT),
        ),
        "diffuser": (
            _reals(1, 3, size),
            _reals(1, words, size),
            _reals(1, rows, words),
            _reals(1, rows, neighbourhood.SIGNAL_COUNT),
            _flags(1, rows),
        ),
        "context_rnn": (
            _reals(rows, config.context_turns, 3 * size),
            _ids(rows),
            _reals(rows, len(SLOTS)),
        ),
        "decoder_step": (
            _ids(rows),
            *(_reals(rows, config.width) for _ in range(2)),
            *(_reals(rows, MAX_ITEMS) for _ in range(2)),
        ),
    }


def _ids(*shape: int) -> Tensor:
    return torch.ones(shape, dtype=torch.int64)


def _flags(*shape: int) -> Tensor:
    return torch.ones(shape, dtype=torch.bool)


def _reals(*shape: int) -> Tensor:
    return torch.ones(shape)
