"""Parses to units, entities, relations and tellings."""
