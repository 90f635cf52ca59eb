# Small pretrained backbones, of which only adapters and heads are trained and stored.
seed: 0

model:
  embedder: sentence-transformers/all-MiniLM-L6-v2  # frozen; feeds the shortlist
  reader: deepset/tinyroberta-squad2  # the selector's encoder: a BERT or RoBERTa
  writer: google/flan-t5-small  # the generator's encoder and decoder: a T5
  adapter_rank: 16
  shortlist_size: 10  # the most sentences that the selector reads in a turn
  shortlist_width: 64
  window_tokens: 288  # the context and those sentences together
  context_turns: 3
  latent_size: 16  # of z_r
  reply_tokens: 64
  abstain_above: 0.3  # the probability of "unanswerable" from which a turn is `unknown`

data:
  max_dialogues: {}  # by data set name, e.g. {squad: 1000}
  withheld: {}  # by data set: the share of turns also taught without their evidence, as unanswerable
  validation_turns: 100  # of each data set
  supported_replies_only: false  # true: learn only the part of a reply that passes the reply check

# The stages run in this order; one with 0 epochs is skipped. `mix` multiplies the epochs of single
# data sets, e.g. {squad: 0.2}.
shortlist:
  epochs: 6
  mix: {}
  batch_size: 64
  learning_rate: 0.002
  validations: 6

knowledge:
  epochs: 1
  mix: {}
  batch_size: 16
  learning_rate: 0.0003
  validations: 5
  span_weight: 0.3  # 1 is the plain ELBO; data sets agree on sentences more than on span edges

response:
  epochs: 2
  mix: {}
  batch_size: 16
  learning_rate: 0.001
  validations: 5
  kl_annealing: 0.5  # the share of the stage over which z_r's KL weight rises from 0 to 1
  free_nats: 3.0  # z_r's mean KL is not pushed below this
