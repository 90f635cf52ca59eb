"""NKD as its paper describes it, and the paper's LSTM and HRED baselines.

    message -> h^K -> r^f, C^f -> r^e, C^s -> R -----------> decoder
            -> h^C -> context RNN over [h^C, C^f, C^s] -> C -^

HRED leaves out the first line, and LSTM the context RNN too.

Shapes: B dialogues of up to L messages, M messages in all, S tokens in a message.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from kgchat.models.paper.nkd_decoder import Brief, Decoder
from kgchat.models.paper.nkd_lexicon import Lexicon
from kgchat.models.paper.nkd_retriever import KnowledgeRetriever, Retrieval
from kgchat.models.paper.nkd_symbols import UNKNOWN

Memory = tuple[Tensor, Tensor] | None  # the context RNN's state


class Heard(NamedTuple):
    brief: Brief  # for the reply to each of the M messages
    retrieval: Retrieval | None
    memory: Memory  # after the L-th message


class Encoder(nn.Module):
    def __init__(self, size: int, hidden: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(size, hidden, batch_first=True, bidirectional=True)

    def forward(self, words: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """(M, S, D) -> every state (M, S, 2 H), and the last of both directions (M, 2 H)."""
        lengths = present.sum(1).cpu()
        packed = pack_padded_sequence(words, lengths, batch_first=True, enforce_sorted=False)
        packed, (last, _) = self.lstm(packed)
        states, _ = pad_packed_sequence(packed, batch_first=True, total_length=words.shape[1])
        return states.float(), last.transpose(0, 1).flatten(1).float()


class PaperNkd(nn.Module):
    def __init__(self, lexicon: Lexicon) -> None:
        super().__init__()
        self.config = config = lexicon.config
        symbols = lexicon.symbols
        size, hidden = config.embedding_size, config.hidden_size
        self.embedding = nn.Embedding(symbols.size, size)  # words, entities and relations
        self.dropout = nn.Dropout(config.dropout)
        self.context_encoder = Encoder(size, hidden)
        context, knowledge = 2 * hidden, 2 * size if config.retrieves else 0
        if config.retrieves:
            self.knowledge_encoder = Encoder(size, hidden)
            self.retriever = KnowledgeRetriever(config, symbols)
        if config.variant != "lstm":
            self.context_rnn = nn.LSTM(context + knowledge, config.context_size, batch_first=True)
            context = config.context_size
        self.decoder = Decoder(lexicon, context + knowledge)

    def forward(
        self, tokens: Tensor, facts: Tensor, mentioned: Tensor, memory: Memory = None
    ) -> Heard:
        """The messages (B, L, S), their candidate facts (B, L, F, 3), and the entities named up to
        each (B, L, any number). All are tokens, padded with UNKNOWN."""
        said = tokens[..., 0] != UNKNOWN  # (B, L)
        words, present = self.dropout(self.embedding(tokens[said])), tokens[said] != UNKNOWN
        states, h_c = self.context_encoder(words, present)
        if self.config.retrieves:
            _, h_k = self.knowledge_encoder(words, present)
            retrieval = self.retriever(self.embedding.weight, h_k, facts[said], mentioned[said])
            knowledge = retrieval.knowledge
            items = (retrieval.names, retrieval.items, retrieval.relevance)
        else:  # no columns of knowledge, and no items
            retrieval, knowledge = None, h_c[:, :0]
            items = (tokens[said][:, :0], words[:, :0], knowledge)

        h_t = h_c
        if self.config.variant != "lstm":
            turns = torch.cat([h_c, knowledge], 1)
            by_dialogue = turns.new_zeros(*said.shape, turns.shape[1]).index_put((said,), turns)
            h_t, memory = self.context_rnn(self.dropout(by_dialogue), memory)
            h_t = h_t[said].float()
        context = self.dropout(torch.cat([h_t, knowledge], 1))
        return Heard(Brief(context, states, present, *items), retrieval, memory)
