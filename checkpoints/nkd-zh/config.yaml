format: 1
kind: nkd
model:
  encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  language: zh
  adapter_rank: 16
  width: 128
  relation_names: 2500
  variant: gated
  vocabulary_size: 600
  context_turns: 3
  reply_tokens: 64
  answer_above: 0.45
