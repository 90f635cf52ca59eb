"""What kgchat is measured against: the usual stack, untrained. Needs the `bench` extra.

Run as a script, it answers one question from a text file, as `kgchat ask` does.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
WRITER = "google/flan-t5-small"
RERANKED = 12


@cache
def embedder() -> SentenceTransformer:
    return SentenceTransformer(EMBEDDER, device="cpu")


@cache
def reranker() -> CrossEncoder:
    return CrossEncoder(RERANKER, device="cpu")


@cache
def writer() -> tuple:
    return (
        AutoTokenizer.from_pretrained(WRITER),
        AutoModelForSeq2SeqLM.from_pretrained(WRITER),
    )


class Retriever:
    def __init__(self, sentences: list[str]) -> None:
        self.sentences = sentences
        self._vectors = embedder().encode(sentences, normalize_embeddings=True)

    def nearest(self, query: str) -> np.ndarray:
        return np.argsort(-self._vectors @ embedder().encode(query))[:RERANKED]

    def reranked(self, query: str, nearest: np.ndarray) -> tuple[int, float]:
        """The best sentence, and its logit."""
        logits = reranker().predict([(query, self.sentences[number]) for number in nearest])
        return int(nearest[logits.argmax()]), float(logits.max())

    def answer(self, question: str, tokens: int) -> list[str]:
        """Three replies. The untrained model would stop after a word, so their length is given."""
        best, _ = self.reranked(question, self.nearest(question))
        tokenizer, model = writer()
        prompt = tokenizer(
            f"question: {question} fact: {self.sentences[best]}", return_tensors="pt"
        )
        lengths = {"min_new_tokens": tokens, "max_new_tokens": tokens}
        replies = model.generate(**prompt, **lengths, do_sample=True, num_return_sequences=3)
        return tokenizer.batch_decode(replies, skip_special_tokens=True)


if __name__ == "__main__":
    print(Retriever(Path(sys.argv[1]).read_text("utf-8").splitlines()).answer(sys.argv[2], 12))
