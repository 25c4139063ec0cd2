"""Who speaks in a transcript, and which of them is the patient."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import permutations

from graphcore.clinic.translations import Problem
from graphcore.errors import InputError
from graphcore.extract.lexicon.transcripts import (
    first_names,
    is_capitalised,
    is_person_word,
    layout_words,
    names_a_relative,
    role_named,
    split_aside,
    words_of,
)
from graphcore.importers.lines import LONGEST_LABEL_WORDS
from graphcore.importers.transcript import UNNAMED, ImportOptions, Transcript, Utterance
from graphcore.model.transcript import Doubt, DoubtCode
from graphcore.model.truth import SCREENED_ROLES, Role
from graphcore.model.validation import LONGEST_NAME

MOST_LISTED = 8
LONGEST_INITIALS = 3
FEWEST_QUESTIONS = 5
QUESTION_SHARE = 0.04
WHO_SPEAKS = (
    'but nothing says who speaks: write "Name:" before each speaker\'s words, '
    "or give --plain if all the words are the patient's."
)
NUMBERED_TURN = re.compile(r"([^\W\d]+) ?\d+")
NO_NAMES = "line {line} marks a change of speaker, " + WHO_SPEAKS


def is_called(speaker: str, name: str) -> bool:
    """Whether the label and the name mean one person.

    Either may be part of the other: "Anna", "Anna Rossi".
    """
    one, other = set(words_of(speaker)), set(words_of(name))
    if not (one and other and (one <= other or other <= one)):
        return False
    # "Anna's mother" and "Madre di Anna" are not Anna.
    return not (_is_possessive(one ^ other) and names_a_relative(" ".join(one ^ other)))


def _is_possessive(words: Collection[str]) -> bool:
    return not layout_words().possessives.isdisjoint(words)


def merge_variants(transcript: Transcript) -> None:
    """Give the words of "Anna (crying)" to Anna.

    "Anna (mother)" and "Anna (Rossi)" may be others, and stay.
    """
    labels = dict.fromkeys(said.speaker for said in transcript.utterances if said.speaker)
    bare = {words_of(label): label for label in labels if not split_aside(label)[1]}
    variants = {
        label: speaker
        for label in labels
        if _has_remark(label) and (speaker := bare.get(words_of(split_aside(label)[0])))
    }
    for said in transcript.utterances:
        if said.speaker in variants:
            transcript.doubts.append(_doubt(said, "same_speaker"))
            said.speaker = variants[said.speaker]


def without_turn_numbers(speakers: Mapping[int, str]) -> Mapping[int, str]:
    """Remove numbers that count turns ("T1, C1, T2, C2"), but not those that tell speakers apart."""
    names = {line: match[1] for line, label in speakers.items() if (match := NUMBERED_TURN.fullmatch(label))}
    is_counted = len(set(speakers.values())) == len(speakers) == len(names)
    return names if is_counted and 1 < len(set(names.values())) <= len(names) / 2 else speakers


def doubt_inner_labels(transcript: Transcript) -> None:
    """Mark as doubtful each turn that has another speaker's label inside it, as a table's cell may."""
    turns = Counter(said.speaker for said in transcript.utterances)
    names = [re.escape(one) for one, _ in turns.most_common(MOST_LISTED) if one and words_of(one)]
    label = re.compile(rf"(?<!\w)({'|'.join(names)})(?: ?[(\[][^()\[\]]{{1,40}}[)\]])?:\s")
    for said in transcript.utterances if names else ():
        text = " ".join(said.parts)
        if ":" in text and any(match[1] != said.speaker for match in label.finditer(text)):
            said.is_doubtful = True
            whole = " ".join([f"{said.speaker}:", *text.split()])
            transcript.doubts.append(Doubt(said.line, whole, "kept_as_words"))


def _has_remark(label: str) -> bool:
    aside = split_aside(label)[1]
    words = words_of(aside)
    if not words or layout_words().addressing.intersection(words[:1]):
        return bool(words)
    is_other_person = any(word.isdigit() or word in first_names() or is_person_word(word) for word in words)
    is_surname = aside.istitle() and "(" in label
    return not (is_other_person or is_surname or (aside.isupper() and len(aside) <= LONGEST_INITIALS))


def report_rare_speakers(transcript: Transcript, unknown: Collection[str | None]) -> None:
    """Report each unknown speaker who has only one turn: the label may be a word that was read aloud."""
    turns = Counter(said.speaker for said in transcript.utterances)
    if max(turns.values()) > 1:
        transcript.doubts += [
            _doubt(said, "new_speaker")
            for said in transcript.utterances
            if said.speaker in unknown and said.speaker != UNNAMED and turns[said.speaker] == 1
        ]


def _doubt(said: Utterance, code: DoubtCode) -> Doubt:
    return Doubt(said.line, f"{said.speaker}: {next(filter(None, said.parts), '')}", code)


def name_every_utterance(transcript: Transcript) -> None:
    """Give each name one spelling, and give words with no name to whoever spoke last."""
    spellings: dict[object, str] = {}
    speaker = UNNAMED if any(said.speaker for said in transcript.utterances) else None
    for said in transcript.utterances:
        if tidy := unicodedata.normalize("NFC", " ".join((said.speaker or "").split())):
            if len(tidy) > LONGEST_NAME:
                raise Problem("long_speaker", longest=LONGEST_NAME)
            speaker = spellings.setdefault(words_of(tidy) or tidy, tidy)
            if said.speaker in transcript.cast:
                transcript.cast[speaker] = transcript.cast[said.speaker]
        said.speaker = speaker


def chosen_conversation(owners: Sequence[str], patient_id: str, options: ImportOptions) -> str:
    """Which of a file's conversations to import.

    If there are several, one must match `--transcript` or the patient's id, so that people are never mixed.
    """
    wanted, distinct = options.transcript or patient_id, {words_of(one): one for one in dict.fromkeys(owners)}
    if chosen := wanted if wanted in owners else distinct.get(words_of(wanted)):
        return chosen
    if options.transcript or len(distinct) > 1:
        raise InputError(
            f"it holds the conversations of {_listed(distinct.values())}: give --transcript with one of them."
        ).shown_as("several_conversations", names=_listed(distinct.values()))
    return owners[0]


def roles_of(transcript: Transcript, patient_id: str, options: ImportOptions) -> dict[str | None, Role]:
    """Each speaker's role. One that nobody states is `unknown`: screened for risk, but no source of facts."""
    speakers = list(dict.fromkeys(said.speaker for said in transcript.utterances if said.speaker))
    if options.plain:
        return dict.fromkeys((None, *speakers), "patient")
    if not speakers:
        if options.speakers:
            raise InputError(
                'it names no speakers, as no line starts with "Name:". If all the words are the '
                "patient's, leave out --speaker and import it again."
            ).shown_as("speaker_not_needed")
        if _is_an_interview(transcript):
            raise InputError(
                f"it has many questions to another person, so it looks like an interview, {WHO_SPEAKS}"
            ).shown_as("no_speakers")
        return {None: "patient"}
    companions = [one for name in options.companions for one in _called(name, speakers, "--companion")]
    companions += [one for one in speakers if transcript.cast.get(one) == "companion"]
    stated = {one: transcript.cast.get(one) or role_named(one) for one in speakers if one not in companions}
    clinicians = [one for name in options.clinicians for one in _called(name, speakers, "--clinician")]
    if both := [one for one in clinicians if one in companions]:
        raise InputError(f"{_listed(both)} cannot be both --clinician and --companion.").shown_as(
            "two_roles", names=_listed(both)
        )
    stated |= _by_initials(transcript, stated) | dict.fromkeys(clinicians, "clinician")
    if options.speakers:
        patients = _named(options.speakers, speakers)
    elif companions and all(role in ("clinician", "agent") for role in stated.values()):
        patients = []
    else:
        patients = [_evident_patient(stated, patient_id, transcript)]
    for option, others in (("--companion", companions), ("--clinician", clinicians)):
        if both := [one for one in patients if one in others]:
            raise InputError(f"{_listed(both)} cannot be both --speaker and {option}.").shown_as(
                "two_roles", names=_listed(both)
            )
    roles: dict[str | None, Role] = dict.fromkeys(speakers, "unknown")
    roles.update({one: role for one, role in stated.items() if role in ("clinician", "agent")})
    roles.update(dict.fromkeys(companions, "companion"))
    roles.update(dict.fromkeys(patients, "patient"))
    return roles


def presumed_clinician(transcript: Transcript, roles: Mapping[str | None, Role]) -> str | None:
    """The second of two speakers, if they have a personal name. They are probably the clinician.

    Their words are still screened. In a messaging app, or with a label such as "Mum" or "Speaker 1", they
    could be anybody, and the result is None.
    """
    if transcript.is_messaging or sorted(roles.values()) != ["patient", "unknown"]:
        return None
    other = next(speaker or "" for speaker, role in roles.items() if role == "unknown")
    name = split_aside(other)[0]
    is_anybody = names_a_relative(other) or not layout_words().anonymous.isdisjoint(words_of(name))
    return other if _is_plain_name(name.replace(".", " ")) and words_of(name) and not is_anybody else None


def minor_clinicians(
    transcript: Transcript, roles: Mapping[str | None, Role], options: ImportOptions
) -> set[str]:
    """The clinicians known only by a title who appear after another speaker with at least as many turns.

    Their lines may be a letter or a quarrel that the patient is quoting, so they are screened.
    """
    turns = Counter(said.speaker for said in transcript.utterances if roles[said.speaker] != "patient")
    minor, most = set(), 0
    for speaker, count in turns.items():
        if speaker and roles[speaker] == "clinician" and count <= most and speaker not in transcript.cast:
            minor.add(speaker)
        most = max(most, count)
    return {one for one in minor if not any(is_called(one, name) for name in options.clinicians)}


def _is_an_interview(transcript: Transcript) -> bool:
    """Whether a text with no names has so many questions to "you" that somebody else must be asking them."""
    text = " ".join(part for said in transcript.utterances for part in said.parts)
    if text.count("?") < FEWEST_QUESTIONS:
        return False
    sentences = re.findall(r"[^.!?]+[.!?]?", text)
    addressed = layout_words().second_person
    questions = sum(one.endswith("?") and not addressed.isdisjoint(words_of(one)) for one in sentences)
    return questions >= max(FEWEST_QUESTIONS, QUESTION_SHARE * len(sentences))


def role_of(said: Utterance, roles: Mapping[str | None, Role]) -> Role:
    """The utterance's role. A doubtful one gets a role that is screened, as it may hold a patient's words."""
    role = roles[said.speaker]
    return "unknown" if said.is_doubtful and role not in SCREENED_ROLES else role


def _by_initials(transcript: Transcript, stated: Mapping[str, Role | None]) -> dict[str, Role]:
    """With speakers such as "T" and "C", rule T out as the patient if T asks the questions.

    T gets the role `unknown` and is screened, since it might still stand for Tom.
    """
    known, labels = layout_words(), {" ".join(words_of(one)): one for one, role in stated.items() if not role}
    if len(labels) != 2 or len(stated) != 2:
        return {}
    asked = Counter(said.speaker for said in transcript.utterances if any("?" in part for part in said.parts))
    for staff, other in permutations(labels):
        is_usual = staff in known.clinician_initials and other in known.patient_initials
        if is_usual and asked[labels[staff]] > 2 * asked[labels[other]]:
            return {labels[staff]: "unknown"}
    return {}


def _named(names: Sequence[str], speakers: Sequence[str]) -> list[str]:
    patients = [one for name in names for one in _called(name, speakers, "--speaker")]
    if not patients:
        raise InputError(
            f"nobody is called {_listed(names)} in this file: give --speaker with one of {_listed(speakers)}."
        ).shown_as("no_such_speaker", names=_listed(names), speakers=_listed(speakers))
    return patients


def _called(name: str, speakers: Sequence[str], option: str) -> list[str]:
    """The speaker with this name, if any.

    Finding none is no error: one set of options serves many files, and a companion may miss a session.
    """
    exact = [one for one in speakers if words_of(one) == words_of(name)]
    found = exact or [one for one in speakers if is_called(one, name)]
    if len(found) > 1:
        raise InputError(
            f"{_listed([name])} may be any of {_listed(found)}: give {option} with the full name."
        ).shown_as("which_speaker", name=_listed([name]), speakers=_listed(found))
    return found


def _evident_patient(stated: dict[str, Role | None], patient_id: str, transcript: Transcript) -> str:
    """The one speaker with the patient's name or title, or else the only one who could be the patient."""
    others = [one for one, role in stated.items() if role is None and words_of(one)]
    named = [one for one in others if _has_id(one, patient_id)]
    if any(words_of(one) == words_of(patient_id) for one in named):
        # Beside Anna herself, "Anna's iPad" or "Anna & Tom" is not the patient. "Anna Rossi" may be.
        turns = Counter(said.speaker for said in transcript.utterances)
        most = max(turns[one] for one in named)
        named = [one for one in named if turns[one] == most or _is_plain_name(one)]
    candidates = [one for one, role in stated.items() if role == "patient"] + named
    if not candidates and len(others) == 1 and not _is_somebody_else(others[0], transcript.names):
        candidates = others
    if len(candidates) != 1:
        raise InputError(
            f"it is not clear who the patient is among {_listed(candidates or others or stated)}: "
            "give --speaker NAME, or --plain if all the words are the patient's."
        ).shown_as("which_patient", speakers=_listed(candidates or others or stated))
    return candidates[0]


def _is_plain_name(label: str) -> bool:
    return is_capitalised(label) and all(word.isalpha() for word in label.replace("-", " ").split())


def _is_somebody_else(speaker: str, names: Sequence[str]) -> bool:
    """Whether the label is a relative's, or a first name that the header does not give the patient."""
    has_other_name = words_of(speaker)[0] in first_names() and not any(
        is_called(speaker, one) for one in names
    )
    return names_a_relative(speaker) or (bool(names) and has_other_name)


def _has_id(speaker: str, patient_id: str) -> bool:
    """Whether the label matches the patient's id. The "a" of "case-a" does not match the speaker "A"."""
    words = words_of(speaker)
    return words == words_of(patient_id) or (
        is_called(speaker, patient_id) and words[0] == words_of(patient_id)[0]
    )


def _listed(names: Collection[str]) -> str:
    more = f" (+{len(names) - MOST_LISTED})" if len(names) > MOST_LISTED else ""
    return ", ".join(f'"{_as_a_name(name)}"' for name in list(names)[:MOST_LISTED]) + more


def _as_a_name(name: str) -> str:
    """The name as an error may show it. A long one may be a patient's sentence, and is hidden."""
    return name[:LONGEST_NAME] if len(name.split()) <= LONGEST_LABEL_WORDS else "…"
