"""Rasa custom actions. Any action server loads them with `--actions graphcore.actions`."""
