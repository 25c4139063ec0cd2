"""Weighs the claims against each other, to say what holds on a day and what needs a clinician's review."""
