# The run in README.md, over the default preset.
model:
  vocabulary_size: 600
data:
  validation_turns: 1500
  supported_replies_only: true
linking:
  mix: {simplequestions: 0, similar-films: 0, redial: 0.4, metaqa: 0.8}
matching:
  mix: {redial: 0, metaqa: 0.4, simplequestions: 0.25}
diffusion:
  epochs: 5
  mix: {synthetic-en: 0.15, similar-films: 2, metaqa: 0, simplequestions: 0}
response:
  epochs: 12
  dialogues: 2000
  mix: {redial: 0, metaqa: 0, simplequestions: 0, similar-films: 0}
