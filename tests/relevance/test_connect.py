import csv
import json
import re

import networkx as nx
import pytest

from pytest_recjudge.relevance._connect.names import COMPANY, Names

from .reports import write_pdf

OPENING = "This is the annual report of Norvik Ltd, a maker of tiles."
OWNS = "We bought the Aldal plant in 2021."
RUNS_ON = "The Aldal Plant now draws its power from Storhei Wind."
REACHED = "Storhei Wind reached net zero last year."
WILL_JOIN = "Norvik intends to join the Green Pact."
WILL_FUND = "The Green Pact plans to fund Project Fir."
WILL_REACH = "Project Fir aims for net-zero by 2040."
PAGES = [
    [("About us", OPENING)],
    [("Plants", OWNS), ("Pledges", WILL_JOIN)],
    [("Power", RUNS_ON)],
    [("Partners", WILL_FUND)],
    [("Suppliers", REACHED), ("Forests", WILL_REACH)],
    [("Tax", "Tax is paid where profits are made.")],
]
#: What the stand-in says that each sentence links, and whether that was done.
LINKS = {
    OWNS: ("We", "bought", "the Aldal plant", True),
    RUNS_ON: ("Aldal Plant", "draws power from", "Storhei Wind", True),
    REACHED: ("Storhei Wind", "reached", "net zero", True),
    WILL_JOIN: ("Norvik", "intends to join", "the Green Pact", False),
    WILL_FUND: ("Green Pact", "plans to fund", "Project Fir", False),
    WILL_REACH: ("Project Fir", "aims for", "net-zero", False),
}
ENDS = ("--connect", "the company", "net zero")


@pytest.fixture
def reader(llm):
    """An LLM that gives `reader.links` for the sentences that it is shown."""

    def reply(call):
        if "whose report it is" in call.instructions:
            return {"names": ["Norvik Ltd", "Norvik"]}
        links = []
        for number, sentence in re.findall(r"^(\d+): (.*)$", call.evidence, re.MULTILINE):
            claim = llm.links.get(json.loads(sentence))
            if claim == "broken":
                return "I would rather not say."
            if claim:
                fields = dict(zip(("subject", "relation", "object", "done"), claim, strict=True))
                links.append({"sentence": int(number), **fields})
        return {"links": links}

    llm.reply, llm.links = reply, dict(LINKS)
    return llm


@pytest.fixture
def connect(project, reader, capsys):
    write_pdf(project.root / "report.pdf", PAGES)

    def run(*arguments, status=0):
        assert project.cli("scan", "report.pdf", "--json", "scan.json", *arguments) == status
        run.output = capsys.readouterr().out
        return json.loads((project.root / "scan.json").read_text(encoding="utf-8"))["connection"]

    return run


def quotes(path):
    return [(step["page"], step["quote"]) for step in path["steps"]]


def test_a_chain_of_facts_across_pages_ranks_above_a_chain_of_promises(connect, reader):
    found = connect(*ENDS)
    facts, promises = found["paths"]
    assert quotes(facts) == [(2, OWNS), (3, RUNS_ON), (5, REACHED)]
    assert quotes(promises) == [(2, WILL_JOIN), (4, WILL_FUND), (5, WILL_REACH)]
    assert (found["score"], facts["score"], promises["score"]) == (0.729, 0.729, 0.027)
    assert f"“{RUNS_ON}”" in connect.output
    assert "page 3, concrete evidence" in connect.output
    assert not any("Tax is paid" in call.evidence for call in reader.take()[1:])
    assert (connect(*ENDS), reader.calls) == (found, [])


def test_a_promise_stays_one_though_the_llm_says_that_it_was_done(connect, reader):
    reader.links[WILL_JOIN] = ("Norvik", "joined", "the Green Pact", True)
    [path] = connect("--connect", "the company", "the Green Pact", "--shortlist", "2")["paths"]
    assert [step["strength"] for step in path["steps"]] == ["commitment"]


def test_three_facts_rank_above_one_promise(connect):
    facts = connect(*ENDS)["score"]
    assert facts > connect("--connect", "Project Fir", "net zero")["score"]


@pytest.mark.parametrize(
    ("claim", "why"),
    [
        (("Norvik", "reached", "net zero", True), "its sentence does not name Norvik"),
        (("Storhei Wind", "powers", "the Aldal plant", True), "its sentence does not name the Aldal plant"),
        (("Storhei Wind", "", "net zero", True), "it has no relation"),
    ],
)
def test_a_rejected_fact_is_in_no_path_and_no_export(project, connect, reader, claim, why):
    reader.links[REACHED] = claim
    found = connect(*ENDS, "--graph", "graph.graphml")
    assert [(entry["page"], entry["why"]) for entry in found["rejected"]] == [(5, why)]
    assert [quotes(path)[-1] for path in found["paths"]] == [(5, WILL_REACH)]
    assert REACHED not in (project.root / "graph.graphml").read_text(encoding="utf-8")


def test_no_path_is_none_found_in_what_was_read(connect, reader):
    del reader.links[RUNS_ON], reader.links[WILL_FUND]
    found = connect(*ENDS)
    assert (found["paths"], found["score"]) == ([], None)
    assert "none found in what was read" in connect.output


def test_it_reads_no_more_than_the_shortlist_and_says_what_is_left(connect, reader):
    found = connect(*ENDS, "--shortlist", "2")
    assert (found["read"], len(reader.calls), found["paths"]) == (2, 1 + 2, [])
    assert "raise --shortlist" in connect.output


def test_a_passage_with_no_answer_makes_the_scan_incomplete(connect, reader):
    reader.links[REACHED] = "broken"
    found = connect(*ENDS, status=1)
    assert [path["score"] for path in found["paths"]] == [0.027]
    assert "INCOMPLETE: no links were read from page 5" in connect.output


def test_a_thing_that_the_report_never_names_is_pointed_out(connect):
    assert connect("--connect", "the company", "hydrogen")["score"] is None
    assert "never says “hydrogen”" in connect.output


def test_networkx_reads_the_graph_back(project, connect):
    connect(*ENDS, "--graph", "graph.graphml", "--triples", "triples.csv")
    graph = nx.read_graphml(project.root / "graph.graphml")
    assert (len(graph), graph.number_of_edges(), graph.graph["complete"]) == (6, 6, True)
    first = graph.edges["Norvik", nx.shortest_path(graph, "Norvik", "Storhei Wind")[1]]
    assert (first["quote"], first["page"], first["strength"], first["weight"]) == (OWNS, 2, "concrete", 0.9)
    with (project.root / "triples.csv").open(encoding="utf-8-sig") as file:
        assert {row["relation"] for row in csv.DictReader(file)} == {claim[1] for claim in LINKS.values()}


def test_a_questions_data_points_join_the_graph_unless_they_are_rejected(project, connect, reader):
    points = [{"subject": "Norvik", "measure": "year of purchase", "value": v, "quote": OWNS} for v in ("2021", "1999")]
    links = reader.reply

    def reply(call):
        if "data_points" in call.instructions:
            return {"reason": "A date.", "score": 2, "quotes": [OWNS], "data_points": points}
        if "whose report it is" in call.instructions:
            return links(call)
        return 2 * (OWNS in call.evidence)

    reader.reply = reply
    connect("-q", "When was the plant bought?", "--graph", "graph.graphml")
    graph = nx.read_graphml(project.root / "graph.graphml")
    assert dict(graph.nodes(data="label")) == {"Norvik": "Norvik", "Norvik, year of purchase: 2021": "2021"}


def test_links_need_an_llm(project, capsys):
    assert project.cli("scan", "report.pdf", *ENDS) == 2
    assert "Links need an LLM" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("the heat pumps", "Heat Pump", True),
        ("net-zero", "Net Zero", True),
        ("Storhei Wind Ltd.", "Storhei Wind’s", True),
        ("ERM", "enterprise risk management", True),
        ("we", "Norvik", True),
        ("Scope 1", "Scope 2", False),
        ("the US", "us", False),
    ],
)
def test_which_spellings_are_one_thing(one, other, same):
    names = Names(["It follows our Enterprise Risk Management (“ERM”) policy."], ["Norvik Ltd"])
    assert (names.key(one) == names.key(other)) == same


def test_the_company_is_known_by_a_short_name_that_the_report_never_defines():
    names = Names([], ["Norvik Real Estate Investment Trust"])
    assert names.key("Norvik REIT") == COMPANY
    assert names.key("Aldal REIT") != COMPANY
