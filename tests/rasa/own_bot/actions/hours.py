from rasa_sdk import Action


class Hours(Action):
    def name(self):
        return "action_hours"

    def run(self, dispatcher, tracker, domain):
        dispatcher.utter_message(text="We open at nine.")
        return []


class Fail(Action):
    def name(self):
        return "action_fail"

    def run(self, dispatcher, tracker, domain):
        raise RuntimeError
