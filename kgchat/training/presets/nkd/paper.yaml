# NKD as in Liu et al. (2018), trained end to end. A value marked "paper" is theirs.
seed: 0

model:
  variant: gated  # ori, gated or atte; or a baseline with no knowledge, lstm or hred
  embedding_size: 512  # paper: of words, entities and relations
  hidden_size: 512  # paper: of each direction of the encoders. The decoder has it too
  context_size: 1024  # paper: of the context RNN
  mlp_size: 128  # the hidden layer of r^f and of r^e
  dropout: 0.2
  vocabulary_size: 8000  # the most SentencePiece pieces
  entity_words: 20000  # the most names that the decoder can say without retrieving them
  message_tokens: 64  # a longer message is cut
  candidate_facts: 256  # the most that r^f scores
  retrieved_facts: 16  # the best by r^f, which the decoder can point at
  retrieved_entities: 10  # N_e: the best by r^e

data:
  max_dialogues: {}  # by data set name, e.g. {nkd: 1000}
  validation_turns: 2000  # of each data set

joint:
  epochs: 150
  mix: {}
  batch_size: 80  # paper. An example is a whole dialogue
  examples_at_once: null  # lower it if the GPU runs out of memory
  learning_rate: 0.001
  schedule: constant
  betas: [0.9, 0.999]
  weight_decay: 0  # paper: Adam
  max_gradient_norm: 5  # paper
  validations: 150
  patience: 10
  retrieval_weight: 1  # of the direct losses on r^f and r^e
