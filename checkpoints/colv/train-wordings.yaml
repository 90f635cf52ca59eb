# The last of the runs in README.md, over the default preset.
seed: 1
data:
  validation_turns: 100
  supported_replies_only: true
shortlist:
  epochs: 0
knowledge:
  epochs: 0
response:
  epochs: 2
  mix: {helpdesk: 0.5, questions: 0.25, doc2dial: 0.5}
  kl_annealing: 0.2
  validations: 2
