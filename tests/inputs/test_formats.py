import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from pytest_recjudge._files.labels import load_labels
from pytest_recjudge._model.request import Item, sparse
from pytest_recjudge._project.catalog import open_catalog

CUT = ("--length", 2, "--min-history", 1)


def ids(items):
    return [item.id for item in items]


def test_mind(importing):
    importing.write(
        "behaviors.tsv",
        "1\tU1\t11/13/2019 5:31:06 AM\tN1 N2\tN3-1 N1-0\r\n\r\n2\tU2\t11/02/2019 1:00:00 PM\t\tN2 N9\r\n",
    )
    importing.write(
        "news.tsv",
        'N1\tnews\tus\t"Open quote\tText\thttp://x\t[]\t[]\nN2\tsports\tnba\tNA\t\thttp://y\t[]\t[]\n'
        'N3\tnews\tus\t"Whole"\tends"\thttp://z\t[]\t[]\n',
    )
    first, second = importing("mind", ".")
    assert first.items[1] == Item(
        id="N1", title='"Open quote', text="Text", category="news", attributes={"subcategory": "us"}
    )
    assert (first.items[0].title, first.user.history[1].title) == ('"Whole"', "NA")
    assert first.behavior == {"N3": {"click": 1}, "N1": {"click": 0}}
    assert (second.time, second.user.history, second.behavior) == (datetime(2019, 11, 2, 13), [], {})
    assert not first.ordered
    assert "N9" in importing.output
    assert ids(importing("mind", "behaviors.tsv", "news.tsv", "--history", 1)[0].user.history) == ["N2"]
    assert [request.truth for request in importing("mind", ".", "--truth", "click")] == [["N3"], None]


@pytest.fixture
def movielens(importing):
    films = "".join(f'{n},"Film {n}, The (199{n})",{"War" if n < 4 else "Comedy"}|IMAX\n' for n in range(1, 7))
    importing.write("ml/movies.csv", "movieId,title,genres\n" + films)

    def build(later, *options):
        ratings = f"7,1,5,100\n7,2,1,200\n7,3,{later},300\n7,4,{later},300\n7,5,2,400\n8,6,4,100\n"
        importing.write("ml/ratings.csv", "userId,movieId,rating,timestamp\n" + ratings)
        tags = f"8,4,Early,299\n7,4,mine{later},300\n8,1,late{later},301\n"
        importing.write("ml/tags.csv", "userId,movieId,tag,timestamp\n" + tags)
        return importing("movielens", "ml", *CUT, *options)

    return build


def test_movielens_shows_nothing_from_the_request_time_on(importing, movielens):
    (request,) = movielens(4.5, "--catalog", "films.jsonl")
    assert request.time == datetime.fromtimestamp(300, UTC)
    assert (ids(request.user.history), ids(request.items), request.truth) == (["1", "2"], ["4", "5"], ["4"])
    assert request.user.profile == "Likes War films. Recently rated highly: The Film 1 (1991)."
    assert request.items[0].text == "Genres: Comedy. Tags: early."
    assert request.behavior == {"4": {"rating": 4.5, "like": 1}, "5": {"rating": 2, "like": 0}}
    assert "1 user of 2" in importing.output
    catalog = Path("films.jsonl").read_text().splitlines()
    assert (len(catalog), json.loads(catalog[0])) == (6, sparse(request.user.history[0]))
    assert open_catalog(Path("films.jsonl")).find(["1"])["1"].item == request.user.history[0]
    (other,) = movielens(0.5)
    assert (other.user, other.items) == (request.user, request.items)


def test_movielens_cuts(movielens):
    assert [(ids(r.user.history), ids(r.items)) for r in movielens(4, "--per-user", 5)] == [
        (["1"], ["2", "3"]),
        (["1", "2"], ["4", "5"]),
    ]
    (request,) = movielens(4, "--at", "1970-01-01 00:04")
    assert (request.time.timestamp(), ids(request.user.history), ids(request.items)) == (240, ["1", "2"], ["3", "4"])


def test_recbole(importing):
    importing.write(
        "d/d.inter",
        "user_id:token\titem_id:token\trating:float\ttimestamp:float\n1\t9\t3\t30\n1\t7\t4\t10\n1\t8\t5\t20\n",
    )
    importing.write(
        "d/d.item", 'item_id:token\tmovie_title:token_seq\tclass:token_seq\n7\t"Old" one\tWar\n8\tNext\tDrama War\n'
    )
    importing.write("d/d.user", "user_id:token\tage:token\n1\t24\n")
    (request,) = importing("recbole", "d", *CUT)
    assert request.user.history == [Item(id="7", title='"Old" one', category="War", attributes={"class": ["War"]})]
    assert request.user.attributes == {"age": 24, "history_length": 1, "days_since_first": 0, "days_since_last": 0}
    assert request.items == [
        Item(id="8", title="Next", category="Drama", attributes={"class": ["Drama", "War"]}),
        Item(id="9"),
    ]
    assert (request.behavior, request.ordered) == ({"8": {"rating": 5}, "9": {"rating": 3}}, False)


def test_what_a_recbole_user_passed_over_is_no_history(importing):
    rows = ["1\t5\t1\t10", "1\t6\t0\t10", "1\t7\t0\t20", "1\t8\t0\t30", "1\t9\t1\t30"]
    rows += ["2\t5\t0\t10", "2\t8\t1\t30", "2\t9\t1\t30"]
    importing.write("d/d.inter", "\n".join(["user_id:token\titem_id:token\tlabel:float\ttimestamp:float", *rows]))
    importing.write("d/d.item", "item_id:token\tmovie_name:token_seq\ttype:token_seq\n5\tToy Story\tComedy War\n")
    (request,) = importing("recbole", "d", *CUT)
    film = Item(id="5", title="Toy Story", category="Comedy", attributes={"type": ["Comedy", "War"]})
    assert (request.user.history, ids(request.items), request.truth) == ([film], ["8", "9"], ["9"])


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_movielens_dat_editions(importing, encoding):
    importing.write("ml/movies.dat", "1::Misérables, The (1995)::War|Drama\n2::A::B (1996)::War\n3::C::War\n", encoding)
    importing.write("ml/ratings.dat", "7::1::5::100\r\n7::2::3.5::200\r\n7::3::4::300\r\n")
    importing.write("ml/tags.dat", "8::3::good::ish::50\n")
    (request,) = importing("movielens", "ml", *CUT, "--truth", "rating")
    assert [item.title for item in (*request.user.history, *request.items)] == [
        "The Misérables (1995)",
        "A::B (1996)",
        "C",
    ]
    assert (request.items[1].text, request.truth) == ("Genres: War. Tags: good::ish.", {"2": 3.5, "3": 4})


def test_a_run_is_ordered_as_trec_eval_does(importing):
    importing.write("run.txt", "1.0 Q0 d10 1 2 r trailing words\n1 Q0 d9 2 2 r\n1 Q0 d2 - 2.0 r\n1 Q0 d1 4 3 r\n")
    (request,) = importing("trec", "run.txt")
    assert (request.id, ids(request.items)) == ("1", ["d1", "d9", "d2", "d10"])


def test_beir(importing):
    importing.write("qrels/test.tsv", "query-id\tcorpus-id\tscore\nq1\ta\t0\nq1\tb\t2\n")
    importing.write("queries.jsonl", '{"_id": "q1", "text": "why", "metadata": {}}\n')
    (request,) = importing("trec", "qrels/test.tsv", "--queries", "queries.jsonl")
    assert (request.query, request.truth, request.ordered) == ("why", {"a": 0, "b": 2}, False)
    Path("golden/labels/feed.csv").unlink()
    (request,) = importing("table", "qrels/test.tsv")
    assert (ids(request.items), request.ordered) == (["a", "b"], False)
    assert [(label.dimension, label.score) for label in load_labels(Path("golden"), "feed")] == [
        ("relevance", 0),
        ("relevance", 2),
    ]


def test_trec(importing):
    importing.write("run.txt", "q1 Q0 b 0 1.5 r\nq1 Q0 a 0 10 r\nq1\tQ0\tc 0 -1 r\nq2 Q0 a 1 1 r\n")
    importing.write("nist.txt", "q1 0 a 2\nq1 0 b -1\nq1 0 unseen 1\n")
    importing.write("queries.tsv", 'q1\t"why" so\nq2\thow\n')
    importing.write("corpus.jsonl", '{"_id": "a", "title": "A", "text": "Alpha"}\n')
    options = ("--qrels", "nist.txt", "--queries", "queries.tsv", "--documents", "corpus.jsonl", "--length", 2)
    first, second = importing("trec", "run.txt", *options)
    assert (first.query, first.items) == ('"why" so', [Item(id="a", title="A", text="Alpha"), Item(id="b")])
    assert (first.truth, second.truth, first.ordered) == ({"a": 2, "b": 0, "unseen": 1}, None, True)
    labels = load_labels(Path("golden"), "feed")
    assert [(label.item, label.rater, label.score) for label in labels] == [("a", "nist", 2), ("b", "nist", -1)]
    assert "1 grade of documents" in importing.output
    importing.write("corpus.jsonl", '{"_id": "a", "text": "cut \\ud83d"}\n')
    assert "half of a character" in importing.refusal("trec", "run.txt", *options)
