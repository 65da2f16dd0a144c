import base64

from tests.support.processes import ROOT
from tests.support.work import SOURCES, goal, laptops, states, verdict

FILES = [
    {"name": file.name, "base64": base64.b64encode(file.read_bytes()).decode()}
    for file in sorted((ROOT / "tests/samples").iterdir())
]


def quoted_sources(run, key):
    titles = {item["key"]: item["title"] for item in run["evidence"]}
    return [
        titles[e] for criterion in run["criteria"] if criterion["key"] == key for e in criterion["evidence"]
    ]


def test_it_brings_cited_quotations_from_real_files_to_a_reviewer(reviewer):
    wanted = goal(
        price="Prices are compared", weight="Weight is stated", warranty="Birch's warranty is stated"
    )
    run = reviewer.start(wanted, sources=FILES)

    text = run["conclusion"]["text"]
    assert (run["status"], run["conclusion"]["author"]) == ("needs_review", "the quoting agent")
    assert "- “Aster costs $1,299 with 16 GB of memory.” [e1]" in text
    assert "| Birch | 307 | 1.2 | [e3] |" in text
    assert quoted_sources(run, "warranty") == ["birch.md"]
    assert [step["criteria"] for step in run["plan"]["steps"]] == [["price"], ["weight"], ["warranty"]]
    assert {(claim["label"], len(claim["links"])) for claim in run["conclusion"]["claims"]} == {
        ("supported", 1)
    }


def test_it_says_where_it_found_nothing(reviewer):
    run = reviewer.start(goal(price="Prices are compared", drop="Aster's drop rating is 1 m"), sources=FILES)

    assert states(run) == {"price": "unconfirmed", "drop": "missing"}
    assert run["conclusion"]["text"].endswith("I could not find anything on this in the sources.")
    assert (run["status"], verdict(run)) == ("needs_review", ("REOPEN", "rules"))


def test_on_revise_it_drops_what_it_is_asked_to_or_says_that_it_cannot(reviewer):
    run = reviewer.verdict(reviewer.start(laptops(), sources=SOURCES), "REVISE", "Be more persuasive.")
    assert run["conclusion"]["text"].endswith("so the quotations are unchanged.")

    run = reviewer.verdict(run, "REVISE", 'Drop "9 hours". Remove the line about Birch\'s price.')
    text = run["conclusion"]["text"]
    assert [words in text for words in ("9 hours", "$899", "14 hours", "$1,299")] == [
        False,
        False,
        True,
        True,
    ]
    assert (run["usage"]["tool_calls"], "unchanged" in text) == (2, False)


def test_on_reopen_it_leaves_a_rejected_source_and_follows_the_reviewers_words(reviewer):
    pro = {"name": "pro.md", "text": "Beech Pro has a range of 12 metres.\nIts range is the longest."}
    plain = {"name": "plain.md", "text": "Beech reads from a distance of 3 metres.\nAlder costs $90."}
    wanted = goal(range="The range is stated", price="The price is stated")
    run = reviewer.start(wanted, sources=[pro, plain])
    assert quoted_sources(run, "range") == ["pro.md"]

    lists = {"reject_evidence": ["e1"], "criteria": ["range"], "confirm": ["price"]}
    run = reviewer.verdict(run, "REOPEN", "Wrong product. Try distance.", **lists)

    assert (states(run), quoted_sources(run, "range")) == (
        {"range": "unconfirmed", "price": "met"},
        ["plain.md"],
    )
    assert "12 metres" not in run["conclusion"]["text"]


def test_a_sources_markup_stays_text_and_raises_no_false_alarm(reviewer):
    text = "The *price* is <b>$5</b> [ref9] | see `x_y` ![i](http://example.invalid/i.png)"
    run = reviewer.start(goal(price="The price is stated"), sources=[{"name": "a_b.txt", "text": text}])

    assert (run["conclusion"]["revision"], run["findings"]) == (1, [])
    assert (
        "The *price* is &lt;b&gt;$5&lt;/b&gt; [ref9] | see `x_y`" in reviewer.browser().get(run["url"]).text
    )


def test_it_searches_chinese(reviewer):
    source = {"name": "规格.txt", "text": "星辰笔记本售价8999元。电池续航为9小时。"}
    run = reviewer.start(goal(battery="说明电池续航"), sources=[source])
    assert "“电池续航为9小时。” [e1]" in run["conclusion"]["text"]
    assert "8999" not in run["conclusion"]["text"]


def test_a_quotation_names_its_page_or_its_record(reviewer):
    pdf = {"name": "sheet.pdf", "text": "Cover.\n\fThe warranty is 3 years.\n\f"}
    records = {"name": "all.json", "text": '[{"name": "Aster", "warranty_years": 1}]'}
    run = reviewer.start(goal(warranty="The warranty is stated"), sources=[pdf, records])

    assert "From sheet.pdf, page 2:\n\n- “The warranty is 3 years.” [e1]" in run["conclusion"]["text"]
    assert "From all.json, under Aster:" in run["conclusion"]["text"]
    assert run["findings"] == []
