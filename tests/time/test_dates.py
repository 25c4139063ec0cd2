"""Dates as written and as spoken, said on Wednesday 11 June 2025."""

from datetime import date

import pytest

from tests.time.sentences import days, found, parse_of, when_of

YEARS = {
    1962: ["en in '62", "en in 62", "en in nineteen sixty-two", "en It was 1962", "en 1962.",
           "es en el sesenta y dos", "es en el año 62"],
    1968: ["it nel sessantotto", "it nel '68", "it nel ’68", "it NEL 1968"],
    1978: ["it nel millenovecento settantotto", "it nel millenovecentosettantotto",
           "es en mil novecientos setenta y ocho"],
    1980: ["it nel millenovecentottanta", "it nell'80", "en in nineteen hundred and eighty"],
    1905: ["en in nineteen oh five"],
    2005: ["en in two thousand and five", "it nel duemila e cinque", "es en el dos mil cinco", "en in '05"],
    2019: ["en in twenty nineteen", "en in 2019 two friends came"],
    2024: ["en last year", "it l'anno scorso", "it lanno scorso", "it lo scorso anno", "es el ano pasado"],
}  # fmt: skip


@pytest.mark.parametrize(
    ("year", "said"), [(year, said) for year, all_said in YEARS.items() for said in all_said]
)
def test_years(year, said):
    assert days(when_of(said[3:], said[:2])) == f"{year}-01-01 {year}-12-31"


def table(text):
    return [tuple(cell.strip() for cell in line.split("|")) for line in text.strip().splitlines()]


@pytest.mark.parametrize(
    ("language", "tense", "text", "expected"),
    table("""
    en | past    | I quit last Friday             | 2025-06-06
    it | past    | venerdi scorso                 | 2025-06-06
    es | past    | el viernes pasado              | 2025-06-06
    en | past    | on Monday                      | 2025-06-09
    en | present | on Monday                      | 2025-06-16
    en | past    | on Wednesday                   | 2025-06-04
    it | future  | lunedì                         | 2025-06-16
    es | past    | el domingo                     | 2025-06-08
    en | past    | Friday last week               | 2025-06-06
    en | future  | a week on Friday               | 2025-06-20
    en | past    | the day before yesterday       | 2025-06-09
    it | past    | l'altro ieri                   | 2025-06-09
    es | past    | anoche                         | 2025-06-10
    es | past    | ayer por la tarde              | 2025-06-10
    en | past    | at 5 this morning              | 2025-06-11
    es | past    | esta mañana                    | 2025-06-11
    en | future  | tonight                        | 2025-06-11
    it | past    | stanotte                       | 2025-06-10 2025-06-11
    es | present | manana por la manana           | 2025-06-12
    es | present | pasado mañana                  | 2025-06-13
    en | past    | at the weekend                 | 2025-06-07 2025-06-08
    it | past    | nel fine settimana             | 2025-06-07 2025-06-08
    es | future  | este finde                     | 2025-06-14 2025-06-15
    en | past    | the week before last           | 2025-05-26 2025-06-01
    en | future  | next month                     | 2025-07-01 2025-07-31
    es | present | la semana que viene            | 2025-06-16 2025-06-22
    en | future  | at the end of the month        | 2025-06-20 2025-06-30
    en | past    | a couple of weeks ago          | 2025-05-25 2025-05-31
    es | past    | hace tres años                 | 2022-01-16 2022-11-04
    it | past    | un anno e mezzo fa             | 2023-07-18 2024-05-05
    it | past    | qualche giorno fa              | 2025-06-06 2025-06-09
    en | past    | two hours ago                  | 2025-06-11
    en | future  | in three weeks                 | 2025-06-29 2025-07-05
    it | present | fra tre settimane              | 2025-06-29 2025-07-05
    es | present | dentro de tres semanas         | 2025-06-29 2025-07-05
    it | present | da due anni                    | 2023-06-11 -
    es | present | llevo dos años                 | 2023-06-11 -
    es | present | hace dos años que no la veo    | 2023-06-11 -
    en | past    | I have/AUX been ill for two years     | 2023-06-11 -
    en | present | I have/AUX not slept in three days    | 2025-06-08 -
    es | present | desde hace dos años            | 2023-06-11 -
    es | present | desde marzo                    | 2025-03-01 -
    en | past    | in the last three months       | 2025-03-11 2025-06-11
    en | past    | from 1970 to 1975              | 1970-01-01 1975-12-31
    it | past    | dal '70 al '75                 | 1970-01-01 1975-12-31
    en | past    | 1970-75                        | 1970-01-01 1975-12-31
    en | past    | in 1970 or 71                  | 1970-01-01 1971-12-31
    en | past    | from May to July 1975          | 1975-05-01 1975-07-31
    es | past    | del 3 al 5 de mayo de 1980     | 1980-05-03 1980-05-05
    en | past    | before 1980                    | - 1979-12-31
    it | past    | dopo il 1980                   | 1981-01-01 -
    es | past    | hasta 1980                     | - 1980-12-31
    en | past    | around 1970                    | 1969-01-01 1971-12-31
    en | past    | in the early eighties          | 1980-01-01 1982-12-31
    en | past    | in the mid-1970s               | 1973-01-01 1976-12-31
    en | past    | in the twenties                | 1920-01-01 1929-12-31
    it | past    | negli anni '60                 | 1960-01-01 1969-12-31
    es | past    | a finales de los 70            | 1977-01-01 1979-12-31
    es | past    | en los 80                      | 1980-01-01 1989-12-31
    es | past    | el 29 de junio de 1679         | 1679-06-29
    en | past    | I was interested in 1970       | 1970-01-01 1970-12-31
    es | past    | el verano del 75               | 1975-06-01 1975-08-31
    en | past    | in the winter of '63           | 1962-12-01 1963-02-28
    it | past    | l'estate scorsa                | 2024-06-01 2024-08-31
    es | past    | en julio                       | 2024-07-01 2024-07-31
    en | past    | In May I moved                 | 2025-05-01 2025-05-31
    en | past    | May 3rd, 1982                  | 1982-05-03
    en | past    | the twenty-first of June nineteen eighty | 1980-06-21
    it | past    | il primo maggio del 68         | 1968-05-01
    en | past    | on 29 February                 | 2024-02-29
    en | past    | the last Sunday in June 1980   | 1980-06-29
    en | past    | in 1975 we went to Rome in June | 1975-06-01 1975-06-30
    en | past    | on 31 February 1975            | 1975-01-01 1975-12-31
    en | past    | last Christmas                 | 2024-12-24 2024-12-26
    it | past    | a Pasqua del 1975              | 1975-03-30
    es | past    | en Semana Santa                | 2025-04-13 2025-04-20
    es | past    | las navidades del 75           | 1975-12-22 1976-01-06
    en | future  | at Thanksgiving                | 2025-11-27
    """),
)
def test_intervals(language, tense, text, expected):
    assert days(when_of(text, language, tense)) == expected


@pytest.mark.parametrize(
    ("language", "country", "text", "expected"),
    [
        ("en", "GB", "on 3/4/2020", "2020-04-03"),
        ("en", "us", "on 3/4/2020", "2020-03-04"),
        ("en", None, "on 3/4/2020", "2020-03-04 2020-04-03"),
        ("en", "CA", "on 3/4/2020", "2020-03-04 2020-04-03"),
        ("es", "US", "el 3/4/2020", "2020-03-04 2020-04-03"),
        ("en", None, "on 13/4/20", "2020-04-13"),
        ("en", "GB", "on 4/13/2020", "2020-04-13"),
        ("it", None, "il 3.4.2020", "2020-04-03"),
        ("it", None, "il 22/04", "2025-04-22"),
        ("en", "US", "on 2020-03-04", "2020-03-04"),
        ("en", "GB", "on Mother's Day", "2025-03-30"),
        ("en", "US", "on mothers day", "2025-05-11"),
        ("es", "MX", "el día de la madre", "2025-05-10"),
        ("es", "AR", "el verano pasado", "2024-12-01 2025-02-28"),
        ("es", "CL", "el día de la independencia", None),
    ],
)
def test_the_country_settles_figures_holidays_and_seasons(language, country, text, expected):
    assert days(when_of(text, language, country=country)) == expected


def test_relative_times_count_from_the_day_of_speaking():
    assert days(when_of("I fainted yesterday", "en", today=date(2024, 3, 12))) == "2024-03-11"


@pytest.mark.parametrize(
    "said",
    [
        "es Fui al mar con Julio", "es el hermano de Julio", "es pienso en Julio", "es llamé a Domingo",
        "es vi a los dos", "es pagué 2000 euros", "en May I ask", "en this may be wrong",
        "en we joined in the march", "en in 2000 euros", "en I have 3 children", "en wait a second",
        "en on the second floor", "en the spring broke", "en I hate Christmas", "en room 2010", "en in 99999",
        "en Sunday/compound school/NOUN", "en at 19/nummod Baker/PROPN Street", "en a letter from June",
        "en in 40 countries/NOUN/Number=Plur", "it sei stanco", "it il nove per cento", "it Babbo Natale",
        "it unosei",
        "es un mar agitado",
    ],
)  # fmt: skip
def test_what_is_not_a_time(said):
    assert found(said[3:], said[:2]) == []


def test_a_person_called_june_is_no_month():
    assert when_of("after June/PROPN/nsubj left/VERB", "en") is None


@pytest.mark.parametrize(
    "said",
    [
        "en at 7", "en at half past three", "en at 10:30", "en for 3 hours", "en in two weeks",
        "en years ago", "en on 31/2/2020", "en from 1975 to 1970", "it alle otto e mezza", "it per due anni",
        "es por la mañana", "es a las 7 de la mañana", "es de la noche a la mañana",
        "en on a Sunday", "es un domingo", "en within a week",
    ],
)  # fmt: skip
def test_clock_times_durations_and_impossible_dates_are_found_but_date_nothing(said):
    [expression] = found(said[3:], said[:2])
    assert (expression.start, expression.end) == (0, len(parse_of(said[3:], said[:2]).words))
    assert when_of(said[3:], said[:2]) is None


@pytest.mark.parametrize(
    "said",
    [
        "en every Sunday", "en twice a week", "en on Sundays", "it il lunedì", "it tutte le sere",
        "it due volte al mese", "it a Natale andavamo/VERB/Tense=Imp", "es los domingos", "es cada mañana",
        "es una vez al mes",
    ],
)  # fmt: skip
def test_habits_have_no_date(said):
    assert [expression.habitual for expression in found(said[3:], said[:2])] == [True]
    assert when_of(said[3:], said[:2]) is None


def test_an_expression_keeps_its_preposition_and_its_words():
    [expression] = found("Ci siamo sposati nell'estate del '62 a Roma", "it")
    assert (expression.start, expression.end, expression.words) == (3, 6, "nell'estate del '62")
