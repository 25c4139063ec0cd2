version: "3.1"
intents: [greet, book, ask_for_question, recap, ask_hours, fail]
slots:
  day:
    type: text
    influence_conversation: false
    mappings:
      - type: from_text
        conditions:
          - {active_loop: visit_form, requested_slot: day}
  reason:
    type: text
    influence_conversation: false
    mappings:
      - type: from_text
        conditions:
          - {active_loop: visit_form, requested_slot: reason}
forms:
  visit_form:
    required_slots: [day, reason]
actions:
  - action_hours
  - action_fail
responses:
  utter_greet:
    - text: Lovely to see you!
  utter_nurse:
    - text: Our nurse is on extension 12.
      metadata: {after_crisis: true}
  utter_ask_day:
    - text: Which day suits you?
  utter_ask_reason:
    - text: What is the visit about?
  utter_booked:
    - text: Booked for {day}.
  utter_recap:
    - text: "Recent: {lifeweave_recent}. People: {lifeweave_people}."
