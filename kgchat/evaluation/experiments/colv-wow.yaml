# CoLV on Wizard of Wikipedia: its rows of Tables 2 and 5.
datasets: [wow]
splits: [seen, unseen]
preset: paper
seeds: [0, 1, 2]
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
  - {name: BM25, baseline: bm25}
  - {name: Dense, baseline: dense}
