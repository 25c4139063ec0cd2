version: "3.1"
nlu:
  - intent: greet
    examples: |
      - hello
      - hello there
      - hello hello
  - intent: book
    examples: |
      - book a visit
      - book visit please
  - intent: ask_for_question
    examples: |
      - ask a question
      - ask another question
  - intent: fail
    examples: |
      - break down
      - break down now
  - intent: recap
    examples: |
      - recap
      - recap please
  - intent: ask_hours
    examples: |
      - opening hours
      - opening hours please
