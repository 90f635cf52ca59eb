# CoLV's ablation at a size that a CPU can train: BERT-tiny, a two-layer decoder and three epochs.
datasets: [wow]
splits: [seen, unseen]
preset: paper
seeds: [0, 1, 2]
settings:
  model.encoder: google/bert_uncased_L-2_H-128_A-2
  model.tokenizer: sentence-transformers/all-MiniLM-L6-v2  # BERT's, in a smaller download
  model.embedding_size: 64
  model.decoder_layers: 2
  model.dropout: 0
  model.latent_size: 16
  model.knowledge_tokens: 128
  data.candidates: 8
  data.validation_turns: 200
  joint.epochs: 3
  joint.batch_size: 32
  joint.examples_at_once: null
  joint.learning_rate: 0.003
  joint.pretrained_learning_rate: 0.0003
  joint.schedule: linear
  joint.validations: 3
rows:
  - name: CoLV
  - name: no knowledge latent
    settings: {model.knowledge_latent: false}
  - name: no response latent
    settings: {model.response_latent: false}
  - name: no heuristic matching
    settings: {model.heuristic_matching: false}
  - name: none of the three
    settings:
      model.knowledge_latent: false
      model.response_latent: false
      model.heuristic_matching: false
  - name: Transformer
    settings: {model.knowledge: false}
  - name: CoLV, eased KL
    settings: {joint.kl_annealing: 0.5, joint.free_nats: 3}
  - {name: BM25, baseline: bm25}
  - {name: Dense, baseline: dense}
