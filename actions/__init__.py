"""The actions of this Rasa project, where Rasa's tools look for them."""
