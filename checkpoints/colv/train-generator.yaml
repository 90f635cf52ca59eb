# The second of the runs in README.md, over the default preset.
data:
  validation_turns: 150
  supported_replies_only: true
shortlist:
  epochs: 0
knowledge:
  epochs: 0
response:
  epochs: 3
  mix: {pragmaticqa: 0.5}
