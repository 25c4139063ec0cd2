"""The list of corrections shows what each one replaced, for as long as that leaks no forgotten words."""

import html
import re


def changes(visitor):
    page = visitor.open("/patients/ruth/corrections")
    lines = re.findall(r"</strong>(.*?)<small>", page, re.DOTALL)
    return [" ".join(html.unescape(re.sub("<.*?>", "", line)).split()) for line in reversed(lines)]


def person(patient, name):
    return next(one.id for one in patient.people() if name in one.name)


def test_each_correction_shows_the_old_value_and_the_new(visitor, ruth):
    helen, nell = person(ruth, "Helen"), person(ruth, "Nell")
    event = next(one for one in ruth.timeline() if one.time == "1990")
    for kind, targets, fields in [
        ("merge", [helen, nell], {}),
        ("rename", [helen], {"name": "Ellen"}),
        ("rename", [helen], {"name": "Elena"}),
        ("role", [helen], {"name": "cousin"}),
        ("redate", [event.id], {"year": 1991, "month": 2}),
        ("retheme", [event.id], {"name": "Family"}),
        ("retheme", [event.id], {"name": "Leaving home"}),
    ]:
        visitor.send_form("/patients/ruth/corrections", kind=kind, targets=targets, **fields)
    shown = [line.rpartition(" · ")[2] for line in changes(visitor)]
    assert re.fullmatch(r"(?!Family).+ → Family", shown.pop(5))
    assert shown == [
        "Helen + Nell → Helen",
        "Helen → Ellen",
        "Ellen → Elena",
        "sister → cousin",
        "1990 → February 1991",
        "Family → Leaving home",
    ]


def test_an_old_value_goes_with_the_words_that_gave_it(visitor, ruth):
    ruth.add("My brother rang.", turn_id="first")
    ruth.add("My brother Zorabel is a baker.", turn_id="named")
    ruth.correct({"kind": "rename", "targets": [person(ruth, "Zorabel")], "name": "Sam"})
    assert changes(visitor) == ["Zorabel → Sam"]
    ruth.forget("named")
    assert changes(visitor) == ["My brother rang. → Sam"]
    assert "Zorabel" not in repr(ruth.export())
