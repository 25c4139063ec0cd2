# Rasa expands a variable only where it is not quoted.
action_endpoint:
  url: ${LIFEWEAVE_ACTIONS_URL}
  headers:
    X-Lifeweave-Secret: ${LIFEWEAVE_SECRET}

tracker_store:
  type: agent.tracker_store.ForgetfulTrackerStore
