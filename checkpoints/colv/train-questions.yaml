# The third of the runs in README.md, over the default preset.
seed: 1
data:
  max_dialogues: {helpdesk: 200, doqa: 620, squad: 200, wow: 480, coqa: 150}
  withheld: {questions: 0.15, helpdesk: 0.15}
  validation_turns: 110
shortlist:
  epochs: 0
knowledge:
  mix: {questions: 1.15, quac: 1.3}
  validations: 4
response:
  epochs: 0
