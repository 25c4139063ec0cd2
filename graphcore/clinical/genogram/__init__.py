"""The genogram: the patient's family in the notation of McGoldrick and Gerson.

`statements` reads what was said of two people, `family` places the relatives, and `build` adds what the
claims' resolver holds of each. `layout` gives them coordinates, and `drawing` and `legend` make the SVG.
"""
