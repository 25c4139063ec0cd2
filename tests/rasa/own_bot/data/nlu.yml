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
  - intent: chitchat
    examples: |
      - my boss shouted at me today
      - I argued with my sister
  - intent: ask_for_question
    examples: |
      - ask a question
      - ask another question
  - intent: recap
    examples: |
      - recap
      - recap please
  - intent: ask_hours
    examples: |
      - opening hours
      - opening hours please
