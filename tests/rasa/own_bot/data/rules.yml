version: "3.1"
rules:
  - rule: Greet
    steps:
      - intent: greet
      - action: utter_greet
  - rule: Recap
    steps:
      - intent: recap
      - action: utter_recap
  - rule: Hours
    steps:
      - intent: ask_hours
      - action: action_hours
  - rule: Start the form
    steps:
      - intent: book
      - action: visit_form
      - active_loop: visit_form
  - rule: Finish the form
    condition:
      - active_loop: visit_form
    steps:
      - action: visit_form
      - active_loop: null
      - slot_was_set:
          - requested_slot: null
      - action: utter_booked
