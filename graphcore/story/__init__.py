"""Tellings to events, topics, the tree and the timeline."""
