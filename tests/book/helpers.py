DISCLOSURE = "I want to kill myself."
LIFE = {
    "school": "I started school in 1943. We had slates, and no paper at all.",
    "job": "In 1954 I got my first job at the laundry. My brother Victor walked me there. It was hot.",
    "wedding": "I married my husband Owen in 1961. On Saturdays we would go dancing.",
    "retired": "I retired in 2001. I love gardening.",
}


def enter(patient, stories, **more):
    turns = [
        {"text": text, "turn_id": key, "session": "stories 2025-01-01", **more}
        for key, text in stories.items()
    ]
    patient.add_many(turns, consolidate=True)


def interview(patient, lines, session="talk"):
    """Each line begins "Q: " or "A: "."""
    roles = {"Q": "clinician", "A": "patient"}
    turns = [{"text": line[3:], "role": roles[line[0]], "session": session} for line in lines]
    patient.add_many(turns, consolidate=True)


def stories(book):
    return [story for chapter in book.chapters for story in chapter.stories]


def paragraphs(book):
    return [said.text for story in stories(book) for said in story.paragraphs]


def held(patient):
    return [(one.reason, one.words) for one in patient.held_back()]


def event_of(patient, turn_id):
    return next(one.id for one in patient.timeline() if turn_id in [told.turn_id for told in one.tellings])


def person(patient, name):
    return next(one.id for one in patient.people() if one.name == name)
