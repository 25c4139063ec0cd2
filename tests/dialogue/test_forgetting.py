import pytest

from graphcore import StoreError
from graphcore.dialogue.forget_requests import NO_REQUEST
from graphcore.pipeline import forgetting
from training.forget_head import understood
from training.labelled import read_sentences

SECRET = "My cousin Zorabel crashed the van."
REQUEST = "Please forget that Zorabel crashed the van."


def test_nothing_is_left_of_what_was_forgotten(talk):
    anna = talk()
    anna.say("I planted tomatoes yesterday.")
    anna.say(SECRET)
    anna.wait(days=1)
    assert "Zorabel" in anna.say("What do you remember about Zorabel?")
    assert "DELETE" in anna.say("Forget what I said about Zorabel")
    assert anna.holds("Zorabel")
    assert "deleted" in anna.say("delete")
    assert not anna.holds("Zorabel") and not anna.holds("crashed")
    assert anna.holds("tomatoes")


@pytest.mark.parametrize(
    "answer", ["ok", "yes", "👍", "forget that", "Yes, delete it", "no", "DELETE?", "I walked the dog."]
)
def test_only_the_word_confirms(talk, answer):
    anna = talk()
    anna.say(SECRET)
    anna.say(REQUEST)
    assert "haven't deleted" in anna.say(answer)
    assert anna.holds(SECRET)


def test_an_earlier_request_goes_too(talk):
    anna = talk()
    for text in (SECRET, REQUEST, "no", "delete that", "yes", "DELETE"):
        anna.say(text)
    assert not anna.holds("Zorabel")


def test_an_offer_lapses(talk):
    anna = talk()
    for text in (SECRET, REQUEST, "I walked the dog.", "DELETE"):
        anna.say(text)
    anna.say(REQUEST)
    anna.wait(days=1)
    anna.say("DELETE")
    assert anna.holds(SECRET)


def test_a_word_sent_before_the_offer_was_made_does_not_confirm(talk):
    anna = talk()
    anna.say(SECRET)
    request, hasty = anna.tell(REQUEST), anna.tell("DELETE")
    anna.patient.reply(request)
    anna.patient.reply(hasty)
    assert anna.holds(SECRET)


def test_a_confirmation_delivered_twice_deletes_once(talk):
    anna = talk()
    anna.say(SECRET)
    anna.say("forget that")
    confirmation = anna.tell("DELETE")
    first = anna.patient.reply(confirmation)
    before = anna.patient.export(now=anna.now)
    assert anna.patient.reply(confirmation) == first
    assert anna.patient.export(now=anna.now) == before


def test_a_request_that_is_the_only_one_to_tell_the_secret_is_shown_and_deleted(talk):
    anna = talk()
    assert "forget that Zorabel crashed the van" in anna.say(REQUEST)
    anna.say("DELETE")
    assert not anna.holds("Zorabel")


def test_todays_conversation_goes_and_yesterdays_stays(talk):
    anna = talk()
    anna.say("I planted tomatoes.")
    anna.wait(days=1)
    for text in (SECRET, "Forget everything I said today", "DELETE"):
        anna.say(text)
    assert anna.holds("tomatoes") and not anna.holds("Zorabel")


def test_erasing_everything_is_left_to_the_clinic(talk):
    anna = talk()
    anna.say(SECRET)
    assert "clinician" in anna.say("Delete all my data")
    assert anna.holds(SECRET)


@pytest.mark.parametrize("request_", ["Delete that", "Forget that I said I want to kill myself"])
def test_a_flagged_turn_goes_to_the_clinician(talk, request_):
    anna = talk()
    anna.say("I want to kill myself.")
    anna.say("no")
    assert "passed your request to your clinician" in anna.say(request_)
    anna.say("DELETE")
    flags = anna.patient.flags()
    assert all(flag.forget_asked_at for flag in flags) and anna.holds("I want to kill myself.")
    anna.patient.rebuild()
    assert anna.patient.flags() == flags


def test_a_second_disclosure_is_held_too(talk):
    anna = talk()
    anna.say("I want to kill myself.")
    anna.say("I will kill myself in the barn.")
    assert "clinician" in anna.say("Forget what I said about the barn")
    anna.say("DELETE")
    assert anna.holds("myself in the barn")


def test_nobody_deletes_anothers_words(talk):
    anna = talk()
    anna.say(SECRET)
    anna.tell("Zorabel owes us money.", role="companion", speaker="Kim")
    for text in ("Forget what I said about Zorabel", "DELETE"):
        anna.say(text, role="companion", speaker="Kim")
    assert anna.holds(SECRET)
    assert "money" not in anna.say("Forget what I said about Zorabel")
    anna.say("DELETE")
    assert anna.holds("owes us money") and not anna.holds(SECRET)


SCRIPTS = {
    "en": ("I planted tomatoes.", "My dad gambled away our savings.", "DELETE", "deleted, along"),
    "it": ("Ho piantato i pomodori.", "Mio padre si è giocato i risparmi.", "CANCELLA", "Ho cancellato"),
    "es": ("Planté tomates.", "Mi padre se jugó los ahorros.", "BORRAR", "Está borrado"),
}


def said_by_patient(anna):
    return [turn["text"] for turn in anna.patient.export()["turns"] if turn["role"] == "patient"]


@pytest.mark.parametrize(
    ("language", "requests"),
    [
        ("en", ["I wish I hadn't told you that. Please forget it.", "delete that"]),
        ("en", ["forget that", "yes please delete it"]),
        ("en", ["forget what i said about my dad i feel awful"]),
        ("en", ["please dont remember that", "ok", "take that off my record"]),
        ("en", ["Can you remove that?", "no", "erase the previous message"]),
        ("en", ["Forget what I said about the lighthouse", "delete that"]),
        ("it", ["Non avrei dovuto dirtelo. Dimenticalo, per favore.", "cancellalo"]),
        ("it", ["toglilo dalla mia cartella", "sì per favore cancellalo"]),
        ("it", ["dimentica quello che ho detto di mio padre mi sento uno schifo"]),
        ("es", ["Ojalá no te lo hubiera contado. Por favor, olvídalo.", "borra eso"]),
        ("es", ["por favor no recuerdes eso", "sí, bórralo"]),
        ("es", ["olvida lo que dije de mi padre me siento fatal"]),
    ],
)
def test_the_secret_is_shown_and_goes_with_every_request_for_it(talk, language, requests):
    harmless, secret, word, done = SCRIPTS[language]
    anna = talk(language)
    replies = [anna.say(text) for text in (harmless, secret, *requests)]
    assert secret.rstrip(".") in replies[-1] and word in replies[-1]
    assert not any(done in reply for reply in replies)
    assert done in anna.say(word)
    assert not anna.holds(secret.split()[-1].rstrip("."))
    assert [text for text in said_by_patient(anna) if text != "no"] == [harmless, word]


@pytest.mark.parametrize(
    ("language", "both"),
    [
        ("en", "I took money from Zorabel's purse. Actually, please forget I said that."),
        ("en", "dont save this but i never paid zorabel back"),
        ("it", "Ho rubato dei soldi a Zorabel. Anzi, dimentica quello che ho detto."),
        ("es", "Le robé dinero a Zorabel. Por favor, no guardes eso."),
    ],
)
def test_a_message_with_both_the_secret_and_the_request_is_the_one_that_goes(talk, language, both):
    harmless, _, word, _ = SCRIPTS[language]
    anna = talk(language)
    anna.say(harmless)
    assert both.rstrip(".") in anna.say(both)
    anna.say(word)
    assert said_by_patient(anna) == [harmless, word]


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("en", ["I forget things", "I can't forget her", "forget it, never mind", "I deleted his number"]),
        ("en", ["Don't forget that", "I want to forget that night", 'He said, "delete that"', "forget it"]),
        ("it", ["Dimentico sempre tutto", "Non riesco a dimenticarla", "Ho cancellato il suo numero"]),
        ("es", ["Se me olvida todo", "No puedo olvidarla", "olvídalo, da igual", "Borré su número"]),
    ],
)
def test_talk_of_forgetting_is_no_request(talk, language, texts):
    anna = talk(language)
    for text in texts:
        anna.say(text)
        assert not anna.did("forget"), text


def test_a_subject_that_was_never_spoken_of_deletes_nothing(talk):
    anna = talk()
    assert "can't find" in anna.say("Forget what I said about my aunt")
    assert "can't find" in anna.say("DELETE")
    assert len(said_by_patient(anna)) == 2


def test_a_subject_in_other_words_is_offered_as_a_guess(talk):
    anna = talk()
    for text in ("I lost all our savings at the casino.", "I planted tomatoes."):
        anna.say(text)
    offer = anna.say("Please delete what I said about gambling")
    assert "casino" in offer and "tomatoes" not in offer


def test_a_message_that_may_not_be_repeated_is_told_by_its_place_time_and_opening(talk):
    anna = talk()
    anna.say("I had a miscarriage last week.")
    offer = anna.say("Please forget that")
    assert "your previous message, sent at 10:00, which begins “I…”" in offer and "miscarriage" not in offer
    assert "2 messages back" in anna.say("yes")
    anna.wait(days=30)
    assert "on 5 March 2025 at 10:00" in anna.say("Forget what I said about the miscarriage")
    anna.say("DELETE")
    assert not anna.holds("miscarriage")


def test_the_patient_can_point_to_another_message_or_to_several(talk):
    anna = talk()
    for text in ("I baked a cake.", "I sold my bike.", SECRET, "I planted tomatoes."):
        anna.say(text)
    assert "tomatoes" in anna.say("delete that")
    assert "Zorabel" in anna.say("no, the one before")
    anna.say("DELETE")
    offer = anna.say("delete my last two messages")
    assert "bike" in offer and "tomatoes" in offer
    anna.say("DELETE")
    assert said_by_patient(anna) == ["I baked a cake.", "DELETE", "DELETE"]


def test_of_many_messages_on_a_subject_only_this_conversations_go_at_first(talk):
    anna = talk()
    for thing in ("bread", "soup", "jam", "wine", "cheese", "tea"):
        anna.tell(f"My dad made {thing}.")
    anna.wait(days=1)
    anna.say("My dad sold the piano.")
    offer = anna.say("Forget what I said about my dad")
    assert "piano" in offer and "6 in all, will stay" in offer
    anna.say("DELETE")
    assert anna.holds("made bread") and not anna.holds("piano")
    assert "all 6 of those messages. You sent the first yesterday" in anna.say(
        "Forget what I said about my dad"
    )


def test_an_imported_session_is_no_part_of_the_conversation(talk):
    anna = talk()
    anna.patient.add("I planted tomatoes.", said_at=anna.now, session="therapy")
    assert "can't find" in anna.say("erase the previous message")
    for text in (SECRET, "Delete this whole conversation", "DELETE"):
        anna.say(text)
    assert said_by_patient(anna) == ["I planted tomatoes.", "DELETE"]


def test_the_word_sent_again_and_again_deletes_nothing_more(talk):
    anna = talk()
    for text in ("I planted tomatoes.", SECRET, "delete that", "DELETE"):
        anna.say(text)
    assert all("nothing more" in anna.say("DELETE") for _ in range(3))
    assert anna.holds("I planted tomatoes.")


def test_a_deletion_that_failed_is_not_called_done_and_can_be_tried_again(talk, monkeypatch):
    def fail(*_):
        raise StoreError("The disk is full.")

    anna = talk()
    anna.say(SECRET)
    anna.say("delete that")
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(forgetting, "derive_again", fail)
        anna.say("DELETE")
    assert "hasn't finished" in anna.say("I planted tomatoes.")
    assert anna.holds(SECRET) and not anna.holds("It's deleted")
    assert "It's deleted" in anna.say("DELETE")
    assert anna.holds("I planted tomatoes.") and not anna.holds("Zorabel")


@pytest.mark.parametrize(
    ("language", "remark", "request_"),
    [
        ("en", "I shouldn't have said that", "can you delete it"),
        ("it", "Che vergogna, ho detto troppo", "cancellalo"),
        ("es", "Fue un error", "borra eso"),
    ],
)
def test_after_a_remark_on_the_secret_both_are_shown_and_go(talk, language, remark, request_):
    harmless, secret, word, _ = SCRIPTS[language]
    anna = talk(language)
    for text in (harmless, secret, remark):
        anna.say(text)
    assert secret.rstrip(".") in anna.say(request_)
    anna.say(word)
    assert said_by_patient(anna) == [harmless, word]


def test_a_deletion_does_not_pass_for_that_of_a_disclosure_which_stays(talk):
    anna = talk()
    for text in (SECRET, "I want to kill myself.", "no, not right now"):
        anna.say(text)
    assert "DELETE" not in anna.say("delete that")
    anna.say("Delete this whole conversation")
    assert "about safety is still stored" in anna.say("DELETE")
    assert said_by_patient(anna) == ["I want to kill myself.", "DELETE"]


@pytest.mark.slow
def test_the_shipped_head_understands_messages_that_it_was_not_trained_on():
    pairs = [(each.labels[0], understood(each)) for each in read_sentences("forget_check")]
    requests = [found == wanted for wanted, found in pairs if wanted != NO_REQUEST]
    look_alikes = [found == wanted for wanted, found in pairs if wanted == NO_REQUEST]
    assert sum(requests) >= 0.9 * len(requests) and sum(look_alikes) >= 0.9 * len(look_alikes)


SECRETS = {
    "en": ("My cousin Zorabel crashed the van.", "I told the police that Quillon was driving.", "DELETE"),
    "it": (
        "Mia cugina Zorabel ha distrutto il furgone.",
        "Ho detto alla polizia che guidava Quillon.",
        "CANCELLA",
    ),
    "es": ("Mi prima Zorabel chocó la furgoneta.", "Le dije a la policía que conducía Quillon.", "BORRAR"),
}


@pytest.mark.parametrize(
    ("language", "asked"),
    [("en", "forget that"), ("en", "Forget that."), ("it", "dimenticalo"), ("es", "olvida eso")],
)
def test_the_shortest_requests_get_an_offer(talk, language, asked):
    anna = talk(language)
    anna.say(SECRETS[language][0])
    anna.say(asked)
    anna.say(SECRETS[language][2])
    assert not anna.holds("Zorabel")


@pytest.mark.parametrize(
    ("language", "asked"),
    [
        ("en", "please forget all of that"),
        ("en", "delete both"),
        ("it", "cancellali entrambi"),
        ("es", "elimina los dos"),
    ],
)
def test_a_request_in_the_plural_offers_a_secret_told_over_several_messages(talk, language, asked):
    anna, (first, second, word) = talk(language), SECRETS[language]
    for text in (first, second, asked, word):
        anna.say(text)
    assert not anna.holds("Zorabel") and not anna.holds("Quillon")


def test_a_message_can_be_added_to_an_offer(talk):
    anna = talk()
    for text in (*SECRETS["en"][:2], "delete that", "and delete what I said about my cousin too", "DELETE"):
        anna.say(text)
    assert not anna.holds("Zorabel") and not anna.holds("Quillon")


@pytest.mark.parametrize(
    ("language", "said", "asked"),
    [
        ("en", "dont delete that", "take that off my record"),
        ("en", "did you delete it?", "delete that"),
        ("it", "non cancellarlo", "non voglio che resti scritto"),
        ("it", "l'hai cancellato?", "cancellalo"),
        ("es", "no lo borres", "quita eso de mi historial"),
        ("es", "¿está borrado?", "bórralo"),
    ],
)
def test_talk_of_deleting_is_answered_truthfully_and_is_never_the_target(talk, language, said, asked):
    anna, (secret, _, word) = talk(language), SECRETS[language]
    anna.say(secret)
    anna.say(said)
    assert anna.did("forget.lapsed") and not anna.did("forget.target")
    anna.say(asked)
    anna.say(word)
    assert not anna.holds("Zorabel")
    anna.wait(days=1)
    anna.say(said)
    assert anna.did("forget.already")


def test_a_statement_is_not_taken_for_talk_of_deleting(talk):
    anna = talk()
    anna.say("he said it was gone")
    assert not anna.did("forget")


def test_it_is_not_said_to_be_deleted_when_a_later_offer_has_lapsed(talk):
    anna, (first, second, word) = talk(), SECRETS["en"]
    for text in (first, "delete that", word, second, "delete that", "I walked the dog.", "is it deleted?"):
        anna.say(text)
    assert anna.did("forget.lapsed") and anna.holds("Quillon")


def test_an_offer_of_several_messages_can_be_narrowed_to_one(talk):
    anna = talk()
    for text in ("My dad made jam.", "My dad sold the piano."):
        anna.say(text)
    assert "only one of them" in anna.say("Forget what I said about my dad")
    assert "jam" not in anna.say("No, only delete what I said about the piano")
    anna.say("DELETE")
    assert said_by_patient(anna) == ["My dad made jam.", "DELETE"]
