"""The life-story book, the "About me" page, and what to ask next. Nothing here loads a model.

contents.py makes the book: pieces.py cuts the turns into stories, held_back.py finds what must not be
printed, chapters.py places the stories, and speech.py tidies what was spoken. exporters/ lays it out.
"""
