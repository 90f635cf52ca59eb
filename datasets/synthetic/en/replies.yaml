# Model-written reply templates, by the decoder's forms. <items> is a list: "A, B and C".
# The first of each is used most. `bare` ones follow a sentence that named the subject, and `short`
# ones serve where the user did.
value:
  - "The <relation> of <subject> is <items>."
  - "For <subject>, the <relation> is <items>."
  - "<items> is the <relation> of <subject>."
  - "I have <items> as the <relation> of <subject>."
value_bare: ["The <relation> is <items>."]
values:
  - "The <relation> of <subject> are <items>."
  - "For <subject>, the <relation> are <items>."
  - "I have <items> as the <relation> of <subject>."
values_bare: ["The <relation> are <items>."]
short: ["<items>."]
predicate:
  - "<subject> <relation> <items>."
  - "According to my records, <subject> <relation> <items>."
  - "My records say that <subject> <relation> <items>."
labelled:
  - "For <subject>, I have <relation>: <items>."
  - "The entry for <subject> says <relation>: <items>."
  - "<subject> (<relation>: <items>)."
role:
  - "<subject> is <relation> <items>."
  - "I have <subject> listed as <relation> <items>."
  - "According to my records, <subject> is <relation> <items>."
holders:
  - "<items> <relation> <subject>."
  - "According to my records, <items> <relation> <subject>."
  - "My records say that <items> <relation> <subject>."
match:
  - "<items> matches (<scope>)."
  - "I found <items> (<scope>)."
  - "That would be <items> (<scope>)."
matches:
  - "<items> match (<scope>)."
  - "I found <items> (<scope>)."
  - "These fit (<scope>): <items>."
options:
  - "Under <relation> I have <items>."
  - "For <relation>, my records show <items>."
  - "I found these for <relation>: <items>."
count:
  - "I count <count> (<scope>)."
  - "The total is <count> (<scope>)."
  - "I found <count> (<scope>)."
none:
  - "None: I found no match (<scope>)."
  - "There are none (<scope>)."
  - "I have no such entry (<scope>)."
partial: ["There are <count> in all.", "That is only some of the <count>.", "The total is <count>."]
extreme:
  - "<items> has the <extreme> <relation>, <value> (<scope>)."
  - "The <extreme> <relation> is <value>, for <items> (<scope>)."
  - "That would be <items>, with the <extreme> <relation>: <value> (<scope>)."
extremes:
  - "<items> have the <extreme> <relation> (<scope>)."
  - "By <extreme> <relation> (<scope>): <items>."
  - "For the <extreme> <relation> (<scope>), I have <items>."
"yes": ["Yes.", "Yes, that's right.", "Yes, that is correct."]
"no": ["No.", "No, that's not right.", "No, that is not so."]
unlisted: ["No, not in my records.", "No, not as far as I know.", "Not according to my records."]
suggest:
  - "<first> (<why>). You might also like <rest>."
  - "Try <first> (<why>), or else <rest>."
  - "You might enjoy <first> (<why>). Then there is <rest>."
  - "I'd suggest <first> (<why>), and then <rest>."
which:
  - "Which one do you mean: <either>?"
  - "Do you mean <either>?"
  - "I have more than one. Did you mean <either>?"
greet: ["Hello! What would you like to know?", "Hi! Ask away.", "Hello! What can I help you with?"]
thanks: ["You're welcome!", "Glad to help.", "My pleasure."]
bye: ["Goodbye!", "Bye, take care.", "Bye, see you next time!"]
agree: ["Okay. Anything else?", "Sure. What else would you like to know?", "Okay. What's next?"]
help:
  - "I can look up facts in my knowledge base, filter and count them, and suggest similar things."
  - "Ask me about an entry in my knowledge base, or for a similar one."
  - "I answer questions from my knowledge base, and I can suggest things."
wellbeing:
  - "I'm fine, thanks. What would you like to know?"
  - "Doing well, thank you. What can I help with?"
  - "I'm good, and ready to help."
unknown: ["I don't know."]
