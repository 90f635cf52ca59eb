# Section 4.1 of the CoLV paper. "Ours" marks what the paper leaves open. It needs a GPU.
seed: 0

model:
  encoder: google-bert/bert-base-uncased  # its width and vocabulary are the decoder's too
  tokenizer: google-bert/bert-base-uncased
  embedding_size: 300  # of the decoder's words
  decoder_layers: 5  # ours
  dropout: 0.1  # ours
  latent_size: 64  # of z_r; ours
  context_tokens: 64
  context_turns: 8  # ours
  knowledge_tokens: 512  # for each candidate
  reply_tokens: 64  # ours
  # The ablations of Tables 5 and 7.
  knowledge_latent: true
  response_latent: true
  heuristic_matching: true
  knowledge: true  # false: the Transformer baseline, which has none of the three

data:
  max_dialogues: {}  # by data set name, e.g. {wow: 1000}
  validation_turns: 4000  # of each data set
  candidates: 32  # the gold and random others in a training step, as in Kim et al. 2020; null: all

joint:
  epochs: 30
  mix: {}
  batch_size: 64
  examples_at_once: 8
  learning_rate: 0.001
  pretrained_learning_rate: 0.00002  # BERT's, as in Kim et al. 2020; null: the rate above
  schedule: constant
  betas: [0.9, 0.998]
  weight_decay: 0
  max_gradient_norm: 0.4
  validations: 30
  patience: null
  kl_annealing: 0  # with free_nats, against the collapse of z_r; 0 and 0 are the plain ELBO
  free_nats: 0
