"""Builds the conjugation tables, the vocabularies, the language detector and the parser."""
