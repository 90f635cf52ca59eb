format: 1
kind: colv
model:
  embedder: sentence-transformers/all-MiniLM-L6-v2
  reader: deepset/tinyroberta-squad2
  writer: google/flan-t5-small
  adapter_rank: 16
  shortlist_size: 10
  shortlist_width: 64
  window_tokens: 288
  context_turns: 3
  latent_size: 16
  reply_tokens: 64
  abstain_above: 0.36
