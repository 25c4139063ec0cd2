"""Three invented lives, told in conversation, and Hypothesis strategies that draw on them."""

from datetime import timedelta

from hypothesis import strategies as st

from tests.clinics import NOW, told

LIVES = {
    "en": [
        "I was born in Hull in 1948.",
        ("clinician", "Did you have brothers or sisters?"),
        "My sister Dora was two years older. She taught me to swim.",
        "I left school at fifteen and worked at the fish market.",
        ("clinician", "Did you like the work?"),
        "No.",
        "I married Frank when I was 22.",
        "We bought a house in Beverley two years after we married.",
        ("companion", "Mum forgets that Dad died in 2019."),
        "I have a small van.",
        ("agent", "Do you still drive?"),
        "Yes",
        "I sold the van last spring.",
        "Our wedding was in June 1970, and it rained all day.",
        "ok",
        "Dora rang yesterday and I argued with her.",
        "I am afraid that I will lose the house.",
        "Frank died of a stroke. I miss him.",
    ],
    "it": [
        "Sono nata a Lecce nel 1951.",
        ("clinician", "Ha dei figli?"),
        "Mio figlio Paolo vive a Torino. Lavora in banca.",
        "Mi sono sposata con Gino a vent'anni.",
        ("clinician", "Dorme bene?"),
        "No.",
        "Tre anni dopo il matrimonio abbiamo aperto un forno.",
        ("companion", "La mamma è caduta in cucina la settimana scorsa."),
        "Ieri ho litigato con mia sorella.",
        "Si chiama Rosa e non mi parla più.",
        ("agent", "Esce di casa?"),
        "si",
        "Il matrimonio è stato nel maggio del 1971.",
        "Torino",
        "Vorrei andare a trovare Paolo a Natale.",
        "Gino è morto due anni fa.",
    ],
    "es": [
        "Nací en Cádiz en 1955.",
        ("clinician", "¿Tiene hermanos?"),
        "Mi hermano Luis emigró a Alemania en 1972. Volvió diez años después.",
        "Me casé con Carmen a los veinticinco años.",
        ("clinician", "¿Fuma usted?"),
        "Sí.",
        "Trabajo en el puerto.",
        ("companion", "Mi padre dejó el puerto el año pasado."),
        "Ayer hablé con Luis y discutimos.",
        "no",
        ("agent", "¿Duerme bien?"),
        "Ya no trabajo en el puerto.",
        "La boda fue en abril de 1980.",
        "Carmen",
        "Tengo miedo de perder la memoria.",
    ],
}
LONGEST = 10


@st.composite
def lives(draw):
    """A stated language or None, and turns at distinct times, in one or two sessions."""
    stated = draw(st.sampled_from([*LIVES, None]))
    lines = LIVES[stated] if stated else [line for life in LIVES.values() for line in life]
    # Runs keep questions with their answers, and pronouns with their people.
    runs = draw(
        st.lists(st.tuples(st.integers(0, len(lines) - 1), st.integers(1, 5)), min_size=2, max_size=4)
    )
    said = [line for first, count in runs for line in lines[first : first + count]][:LONGEST]
    pause = draw(st.integers(1, len(said)))
    earlier = told(said[:pause], NOW - timedelta(days=9), "a", "first")
    return stated, earlier + told(said[pause:], NOW - timedelta(days=1), "b", "second")


PIECES = [
    *(
        "I",
        "my sister",
        "mia madre",
        "no",
        "sí",
        "yesterday",
        "1999",
        "died",
        "?",
        ".",
        '"',
        "\n",
        "\r\n",
        "\t",
    ),
    *("\0", "\x1b[2J", "\x7f", "\u200b", "\u202e", "\ufeff", "\u0301", "\U0010ffff", "😭", "👩‍👩‍👧", "🇮🇹"),
    *(
        "妹と喧嘩した",
        "أختي",
        "сестра",
        "İ",
        "ß",
        "ǅ",
        "٢٠٢٠",
        "²",
        "{0}",
        "%s",
        "$x",
        "';--",
        "\\u0000",
        "`",
    ),
]
texts = st.one_of(
    st.text(st.characters(), max_size=40),
    st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join),
    st.lists(st.sampled_from(PIECES), max_size=12).map("".join),
)
