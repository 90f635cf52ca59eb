# NKD's three variants and its two plain baselines, on the authors' film dialogues.
datasets: [nkd]
splits: [test]
preset: paper
seeds: [0, 1, 2]
rows:
  - {name: NKD-gated, settings: {model.variant: gated}}
  - {name: NKD-ori, settings: {model.variant: ori}}
  - {name: NKD-atte, settings: {model.variant: atte}}
  - {name: LSTM, settings: {model.variant: lstm}}
  - {name: HRED, settings: {model.variant: hred}}
