import pytest

from agents.gap import Document, check
from agents.gap.claims import find_claims
from agents.gap.quotes import locate

EVIDENCE = [
    Document(
        "aster.md", "Aster costs $1,299. Its battery lasts 9 hours. It weighs 1.46 kg and has 2 GB of cache."
    ),
    Document("birch.md", "Birch costs $899.\nBirch's battery lasts 14 hours.\n[INFO] shipped"),
    Document("lab.csv", "model,rank,build seconds\nAster,1,212\nBirch,2,307\n"),
    Document("zh", "星辰的电池续航为9小时。销量为3万台。"),
]


def only(text):
    (claim,) = check(text, EVIDENCE)
    return claim


def test_claims_are_sentences_items_and_rows_at_exact_offsets():
    text = (
        "# 😀 Title\r\n\r\nHere they are:\r\n\r\n"
        "- Dr. Lee paid $1.50 for it. [a] It works, e.g. on Linux.\r\n"
        "1. **Second** item\r\n   goes on.\r\n\r\n"
        "```\r\nCode. More code.\r\n```\r\n\r\n"
        "| a | b |\r\n|---|---|\r\n| Aster | 9 |\r\n\r\n"
        "> 第一句。第二句。\r\n\r\nI could not find the weight."
    )
    assert [text[start:end] for start, end in find_claims(text)] == [
        "Dr. Lee paid $1.50 for it. [a]",
        "It works, e.g. on Linux.",
        "**Second** item\r\n   goes on.",
        "Aster | 9",
        "第一句。",
        "第二句。",
    ]


def test_links_point_at_the_passages_that_explain_a_claim():
    texts = {document.key: document.text for document in EVIDENCE}
    links = only("Aster costs $1,299 and Birch costs $899.").links
    assert {texts[link.evidence][link.start : link.end] for link in links} == {
        "Aster costs $1,299.",
        "Birch costs $899.",
    }


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Birch's battery lasts 19 hours.", "The claim says 19 hours; the evidence says 14 hours."),
        ("Birch costs $799 [birch.md].", "The claim says $799; the evidence says $899."),
        ("Aster costs $1,300.50.", "The claim says $1,300.50; the evidence says $1,299."),
        ("星辰的电池续航为19小时。", "The claim says 19小时; the evidence says 9小时."),
    ],
)
def test_a_conflicting_number_is_proved(text, reason):
    claim = only(text)
    assert (claim.label, claim.basis, claim.reason) == ("contradicted", "proved", reason)


@pytest.mark.parametrize(
    "text",
    [
        "Aster costs $1299.00.",
        "Aster costs $1,300.",
        "Aster weighs 1.5 kg.",
        "Aster has 2,000 MB of cache.",
        "Aster's battery lasts 540 minutes.",
        "Birch's battery lasts over 12 hours.",
        "Birch costs $400 less than Aster.",
        "Birch's battery lasts 5 hours longer than Aster's battery.",
        "Aster's build is 31% shorter than Birch's.",
        "Aster's build took 212 seconds.",
        "销量为30000台。",
    ],
)
def test_the_same_value_rounding_and_arithmetic_raise_no_alarm(text):
    assert only(text).label == "supported"


def test_a_number_with_no_rival_is_only_flagged():
    claim = only("Birch has 6 ports.")
    assert (claim.label, claim.basis) == ("unsupported", "estimated")


@pytest.mark.parametrize("citation", ["[t9]", "[cedar.md]", "[ghost]", "[birch.md, t9]"])
def test_a_citation_of_absent_evidence_is_proved(citation):
    claim = only(f"Birch costs $899 {citation}.")
    assert (claim.label, claim.basis) == ("unsupported", "proved")


@pytest.mark.parametrize(
    "brackets",
    ["[birch.md]", "[aster.md; birch.md]", "[sic]", "[a link](x)", "`[t9]`", "a[i]", "[INFO]", r"\[t9\]"],
)
def test_other_brackets_are_not_absent_citations(brackets):
    assert only(f"Birch costs $899 {brackets}.").basis == "estimated"


def test_wording_alone_is_only_ever_an_estimate():
    claims = check(
        "Birch costs $899. Repairs are quick in most regions. Aster is better in every way.", EVIDENCE
    )
    assert [claim.label for claim in claims] == ["supported", "unsupported", "overclaim"]
    assert {claim.basis for claim in claims} == {"estimated"}
    assert claims[0].risk < min(claims[1].risk, claims[2].risk)


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("“birch's  battery lasts 19 hours.”", "Birch’s battery\nlasts 19 hours"),
        ("9 hours", None),
        ("costs $1", None),
        ("299", None),
        (" ", None),
    ],
)
def test_a_quote_may_differ_only_in_spacing_case_and_punctuation_style(quote, found):
    text = "Birch’s battery\nlasts 19 hours, and it costs $1,299."
    span = locate(quote, text)
    assert (span and text[span.start : span.end]) == found
