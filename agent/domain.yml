version: "3.1"

intents:
  - tell
  - goodbye

slots:
  # A custom mapping runs its action on every turn, whatever the intent.
  lifeweave_risk:
    type: text
    influence_conversation: false
    mappings:
      - type: custom
        action: action_lifeweave_remember

actions:
  - action_lifeweave_remember
  - action_lifeweave_reply
  - action_lifeweave_consolidate

# Lifeweave counts sessions itself, from the stored turns.
session_config:
  session_expiration_time: 0
  carry_over_slots_to_new_session: false
