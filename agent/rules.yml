version: "3.1"

# An intent never decides what is stored or said, so a misread one costs nothing.
rules:
  - rule: Answer from the graph
    steps:
      - intent: tell
      - action: action_lifeweave_reply

  - rule: Answer, then settle the life story without waiting for the session to go quiet
    steps:
      - intent: goodbye
      - action: action_lifeweave_reply
      - action: action_lifeweave_consolidate
