format: 1
kind: nkd
model:
  encoder: sentence-transformers/all-MiniLM-L6-v2
  language: en
  adapter_rank: 16
  width: 128
  relation_names: 2500
  variant: gated
  vocabulary_size: 600
  context_turns: 3
  reply_tokens: 64
  answer_above: 0.45
