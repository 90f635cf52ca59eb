# One small pretrained sentence encoder. Only adapters, heads and the decoder are trained and stored.
seed: 0

model:
  # For Chinese data the first three become a multilingual encoder, zh and 3000.
  encoder: sentence-transformers/all-MiniLM-L6-v2
  language: en
  vocabulary_size: 2000  # the most SentencePiece pieces in the decoder
  adapter_rank: 16
  width: 128
  relation_names: 2500  # the most that are kept from training, to tell what a KB lacks
  variant: gated  # the decoder and tracker: ori, gated or atte
  context_turns: 3  # that the context RNN reads
  reply_tokens: 64
  answer_above: 0.45  # the r^f from which a fact counts as asked for

data:
  max_dialogues: {}  # by data set name, e.g. {metaqa: 1000}
  validation_turns: 1000  # of each data set
  supported_replies_only: false  # true: learn only the replies that pass the reply check

# The stages run in this order; one with 0 epochs is skipped. `mix` multiplies the epochs of single
# data sets, e.g. {redial: 0}.
linking:
  epochs: 1
  mix: {}
  batch_size: 32
  learning_rate: 0.002
  validations: 4

matching:
  epochs: 3
  mix: {}
  batch_size: 32
  learning_rate: 0.002
  validations: 6

diffusion:
  epochs: 8
  mix: {}
  batch_size: 32
  learning_rate: 0.003
  validations: 8

response:
  epochs: 8
  mix: {}
  batch_size: 64
  learning_rate: 0.005
  validations: 4
  dialogues: 3000  # the most of each data set; every turn of them is answered to make its example
