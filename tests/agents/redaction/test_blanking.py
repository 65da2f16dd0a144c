import pytest

from agents.redaction import Blanker, Quotations, Secrets, blank_field, could_have_been, texts_in

RECORD = "Jane Roe lives at 12 Elm Street in Leeds and earns 85,000 a year.\nShe has asthma."


def blanker(*removed, named=(), kept="", known=()):
    texts = list(texts_in(list(removed)))
    quotations = Quotations(texts)
    quotations.spare(kept)
    return Blanker(Secrets(named, texts, known), quotations)


def gone(text, by, name=""):
    """The characters that were blanked, without spaces."""
    now = by.text(text, name)
    assert (len(now), [len(word) for word in now.split()]) == (len(text), [len(w) for w in text.split()])
    return "".join(was for was, character in zip(text, now, strict=True) if was != character)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We saw that **jane roe** LIVES at\n12 Elm Street, so yes.", "janeroe**LIVESat12ElmStreet"),
        ("It is known. She has asthma [e1]. Go on.", "Shehasasthma"),
        ("Found “in Leeds and earns” there.", "inLeedsandearns"),
        ("The office in Leeds and its staff earn more a year.", ""),
    ],
)
def test_a_long_run_or_a_whole_sentence_is_a_quotation_and_a_few_shared_words_are_not(text, expected):
    assert gone(text, blanker(RECORD)) == expected


def test_words_that_other_evidence_still_shows_are_left():
    assert gone("She has asthma.", blanker(RECORD, kept="Notes: she has asthma")) == ""


def test_chinese_is_found_without_spaces_and_out_of_escapes():
    said = "张伟住在北京市朝阳区建国路八十八号"
    escaped = said.encode("unicode_escape").decode()
    assert gone(f"据查{said}附近，他在北京市工作", blanker(f'{{"note": "{escaped}"}}')) == said


@pytest.mark.parametrize(
    ("removed", "quoted"),
    [
        ("DB_PASSWORD=tr0ub4dor&3", "tr0ub4dor&3"),
        ('{"password": "open sesame"}', "open sesame"),
        ({"arguments": {"password": "swordfish"}}, "swordfish"),
        ("postgres://app:swordfish@db/main", "swordfish"),
        ("Authorization: Bearer x9Kq2mVb7LpR4tYw", "x9Kq2mVb7LpR4tYw"),
        ("Write to Jane.Roe@example.com.", "jane.roe@example.com"),
        ("card 4111 1111 1111 1111", "4111-1111-1111-1111"),
        ("SSN 078-05-1120", "078051120"),
    ],
)
def test_what_looks_like_a_secret_is_found_alone(removed, quoted):
    assert gone(f"I used {quoted} there", blanker(removed)) == quoted.replace(" ", "")


@pytest.mark.parametrize(
    "plain",
    ["incorrect", "4096", "2026-05-15 10", "test_refresh_after_expiry_2", "9f2c1ab34d56", "1234567.25"],
)
def test_words_dates_figures_and_the_runs_own_names_are_no_secrets(plain):
    log = f"password: incorrect; token: 4096; at 2026-05-15 10:30; with {plain}."
    assert gone(f"I saw {plain} there", blanker(log, known=["9f2c1ab34d56e7f8"])) == ""


@pytest.mark.parametrize(
    "form", ['p"w d&é', 'P"W\nD&É', r"p\"w d&\u00e9", "p%22w%20d%26%C3%A9", "p&quot;w d&amp;é"]
)
def test_a_named_string_is_found_however_it_was_written(form):
    assert gone(f"a={form};", blanker(named=['p"w d&é'])) == "".join(form.split())


def test_a_short_name_is_a_whole_word_and_overlapping_names_both_go():
    assert gone("Ann met the planner", blanker(named=["ann"])) == "Ann"
    assert gone("Jane Roe Smith", blanker(named=["Jane Roe", "Roe Smith"])) == "JaneRoeSmith"


def test_a_secret_that_was_cut_short_is_found():
    assert gone("From “it is correct-hor…”", blanker(named=["correct-horse"])) == "correct-hor"


def test_a_reason_loses_the_values_that_it_cites():
    reason = "The claim says 90,000; the evidence says 85,000, of “Roe”, in 12 places."
    assert gone(reason, blanker(RECORD), "reason") == "85,000Roe"


def test_names_stay_whatever_the_admin_names_but_nothing_in_a_tools_arguments_is_one():
    by = blanker(named=["failed", "4111111111111111", "aa@x.io", "bb@x.io"])
    names = {"outcome": "failed", "keys": ["failed"], "links": [{"evidence": "failed"}]}
    arguments = {"key": "failed", "card": 4111111111111111, "n": 1, "to": {"aa@x.io": 1, "bb@x.io": 2}}

    assert blank_field("data", names | {"added_later": ["failed"], "arguments": arguments}, by) == names | {
        "added_later": ["██████"],
        "arguments": {"key": "██████", "card": "█" * 16, "n": 1, "to": {"█" * 7: 1, "█" * 8: 2}},
    }


def test_a_call_with_blanked_arguments_is_still_known_when_it_is_repeated():
    stored = {"card": "████", "to": "Dear ███ Roe"}
    assert could_have_been(stored, {"card": 4111, "to": "Dear Ann Roe"})
    assert not could_have_been(stored, {"card": 4111, "to": "Dear Ann Poe"})


def test_each_of_many_passwords_is_found_whole():
    by = blanker("\n".join(f"password=Hunter{number}" for number in range(2000)))
    assert gone("hunter1999, Hunter7 and hunters", by) == "hunter1999Hunter7"
