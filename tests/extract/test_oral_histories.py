"""The text that the labels of the oral histories point into."""

from training import oral_histories
from training.oral_histories import Turns, excerpt

TEI = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body>
<u who="#A">Dove abitava?</u>
<u who="#B"><vocal><desc>ehm...</desc></vocal>vicino all'<placeName>Arno</placeName>,<pause/>con
  <del>mia</del>mia <choice><sic>sorela</sic><corr>sorella</corr></choice></u>
<u who="#A"><vocal><desc>tossisce</desc></vocal></u>
<u who="b"><kinesic><desc>sorride</desc></kinesic> <supplied>e</supplied> facevo la sarta.</u>
</body></text></TEI>"""


def test_a_testimony_keeps_what_was_said_and_drops_what_the_editors_added() -> None:
    assert oral_histories.testimony(TEI) == [
        ("clinician", "Dove abitava?"),
        ("patient", "ehm vicino all'Arno, con mia mia sorela facevo la sarta."),
    ]


def test_an_excerpt_may_start_and_end_inside_a_turn() -> None:
    turns: Turns = [("patient", "One. Two. Three."), ("clinician", "Then?"), ("patient", "Four. Five.")]
    assert excerpt(turns, (0, 10), (2, 5)) == [
        ("patient", "Three."),
        ("clinician", "Then?"),
        ("patient", "Four."),
    ]
    assert excerpt(turns, (0, 5), (0, 9)) == [("patient", "Two.")]
