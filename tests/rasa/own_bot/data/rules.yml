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
  - rule: Ask whichever question fits best
    steps:
      - intent: ask_for_question
      - action: action_lifeweave_select
  - rule: Fail
    steps:
      - intent: fail
      - action: action_fail
  - rule: Recap in a crisis
    condition:
      - slot_was_set:
          - lifeweave_risk
    steps:
      - intent: recap
      - action: utter_nurse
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
