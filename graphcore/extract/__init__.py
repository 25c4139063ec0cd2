"""Extracts units, entities, relations and tellings from a turn's parse.

Start at `extractor.extract`. Grammar gives the turn's `syntax`, and the `tagger` judges which words are
facts of the life. The clauses get their `participants` and their `stance` and become `statements`, of which
the `facts` are returned as `relations`. Then `episodes` and `tellings` cut the turn up for the life story.
"""
