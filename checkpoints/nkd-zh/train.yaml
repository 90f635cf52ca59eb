# The run in the model card, over the default preset.
model:
  vocabulary_size: 600
data:
  validation_turns: 1500
  supported_replies_only: true
linking:
  epochs: 0.8
  mix: {kdconv: 0.4}
matching:
  epochs: 2.5
  mix: {synthetic-zh: 0.8}
diffusion:
  epochs: 3
  mix: {kdconv: 0}
response:
  epochs: 12
  dialogues: 2000
  mix: {kdconv: 0}
