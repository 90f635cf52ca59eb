# The first of the runs in README.md, over the default preset.
data:
  max_dialogues: {squad: 420}
  validation_turns: 70
shortlist:
  epochs: 8
  mix: {pragmaticqa: 0.3, wow: 0.6, doqa: 0.6}
knowledge:
  mix: {helpdesk: 1.7, doc2dial: 1.7, quac: 1.8, doqa: 0.85, squad: 1.3, wow: 0.55, coqa: 0.9, pragmaticqa: 0.2}
response:
  epochs: 0
