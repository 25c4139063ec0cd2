"""The Rasa project. It runs on Rasa's Python 3.10 and imports only Rasa and the standard library."""
