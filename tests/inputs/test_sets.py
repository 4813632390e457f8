import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pytest_recjudge._files.sets import find_set, read_set, write_set
from pytest_recjudge._model.errors import InputError
from pytest_recjudge._model.fingerprint import canonical
from pytest_recjudge._model.request import Item, Request, User, context_fingerprint, list_fingerprint, sparse
from pytest_recjudge._tables import limits

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))

TRAPS = ["007", "12.0", "1e3", "no", "null", "~", "True", "<<", "2026-05-01", "a\r\nb", "\x85", "\u2028", " ", "\ufeff"]
texts = st.sampled_from(TRAPS) | st.text(max_size=8)
ids = texts.filter(bool)
numbers = st.floats(allow_nan=False, allow_infinity=False)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | numbers | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
attributes = st.dictionaries(texts, values, max_size=2)
zones = st.sampled_from([UTC, timezone(timedelta(hours=8)), timezone(timedelta(hours=-3, minutes=-30))])
times = st.none() | st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1), timezones=zones)
items = st.builds(Item, id=ids, title=st.none() | texts, category=texts, published_at=times, attributes=attributes)
users = st.builds(User, id=ids, interests=st.lists(texts, max_size=2), history=st.none() | st.lists(items, max_size=1))
requests = st.builds(
    Request,
    id=ids,
    time=times,
    user=st.none() | users,
    items=st.lists(items, max_size=2),
    ordered=st.booleans(),
    behavior=st.dictionaries(texts, st.dictionaries(texts, numbers, max_size=2), max_size=1),
    # In a list, a number is an id, and a float that may have lost digits is refused.
    truth=st.lists(ids, max_size=2) | values.filter(lambda value: not isinstance(value, list)),
)


def read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    return read_set(tmp_path / name)


@settings(seeded, max_examples=80)
@given(st.lists(requests, min_size=1, max_size=2, unique_by=lambda request: request.id))
def test_a_set_survives_every_format(tmp_path, original):
    for suffix in (".jsonl", ".json", ".yaml"):
        write_set(path := tmp_path / f"set{suffix}", original)
        again = read_set(path)
        assert again == original
        assert canonical(list(map(sparse, again))) == canonical(list(map(sparse, original)))


def test_how_a_file_was_saved_changes_no_fingerprint(tmp_path):
    clean = '{"id": "7", "time": "2026-05-01T01:00:00Z", "items": [{"id": "12", "attributes": {"a": 1, "b": "no"}}]}'
    forms = {
        "a.jsonl": '\ufeff\r\n{"items": [{"attributes": {"b": "no", "a": 1}, "id": 12.0, "text": NaN}], "id": 7,'
        ' "tags": null, "time": 1777597200000, "behavior": {"12": {"click": null}}}\r\n\r\n',
        "b.json": f'{{"$schema": "set.schema.json", "requests": [\n{clean}\n]}}',
        "c.json": clean,
        "d.yaml": "requests:\r\n- id: 7\r\n  time: 2026-05-01 09:00 +08:00\r\n"
        "  items:\r\n  - {<<: &x {id: 1, attributes: {a: 1, b: no}}, id: 12}\r\n",
    }
    (expected,) = read(tmp_path, "clean.jsonl", clean)
    for name, text in forms.items():
        (request,) = read(tmp_path, name, text)
        assert request.id == "7"
        assert context_fingerprint(request) == context_fingerprint(expected)
        assert list_fingerprint(request) == list_fingerprint(expected)


def test_yaml_keeps_text_as_written(tmp_path):
    (request,) = read(tmp_path, "s.yml", "- id: 007\n  items: [{id: 1.10, title: 1984, text: NO, category: 9:30}]")
    assert (request.id, request.items) == ("007", [Item(id="1.10", title="1984", text="NO", category="9:30")])


BOMB = "- id: a\n  truth:\n  - &a0 [x, x]\n" + "".join(f"  - &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
REFUSALS = {
    "key twice": ("s.jsonl", '{"id": "a", "id": "b"}', "s.jsonl:1: the key 'id' is twice"),
    "yaml key twice": ("s.yaml", "- id: a\n  query: x\n  query: y", "s.yaml:3: the key 'query' is twice"),
    "id twice": ("s.json", '[{"id": "a"}, {"id": "a"}]', "also on line 1"),
    "misspelt": ("s.json", '[\n{"id": "a"},\n{"id": "b", "qeury": "x"}]', "s.json:3: qeury.*Did you mean 'query'"),
    "path": ("s.jsonl", '{"id": "a", "unavailable": {"user.histroy": "fetch_failed"}}', "'user.history'"),
    "cut short": ("s.json", '[{"id": "a"},\n{"id": "b"}', "s.json:2: not valid JSON"),
    "half an emoji": ("s.jsonl", '{"id": "a", "query": "\\ud83d"}', "half of a character"),
    "infinite": ("s.jsonl", '{"id": "a", "truth": [1e999]}', "finite"),
    "deep": ("s.jsonl", '{"id": "a", "truth": ' + "[" * 40 + "]" * 40 + "}", "nested over 32"),
    "deeper": ("s.jsonl", '{"id": "a", "truth": ' + "[" * 400 + "]" * 400 + "}", "nested"),
    "deepest": ("s.jsonl", '{"id": "a", "truth": ' + "[" * 100_000, "nested"),
    "deep yaml": ("s.yaml", "[" * 5000, "nest"),
    "aliases": ("s.yaml", BOMB, "aliases add over"),
    "python tag": ("s.yaml", "- id: !!python/name:os.getcwd ''", "no meaning"),
    "many items": ("s.jsonl", json.dumps({"id": "a", "items": [{}] * 10_001}), "limit of 10,000"),
    "many faults": ("s.jsonl", "x\n" * 5000, "and 981 more"),
    "empty": ("s.yaml", "# nothing", "empty"),
}


@pytest.mark.parametrize(("name", "text", "message"), REFUSALS.values(), ids=REFUSALS)
def test_refusals_name_the_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


def test_sizes_past_the_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LINE", 20)
    monkeypatch.setattr(limits, "DOCUMENT", 20)
    text = '{"id": "a"}\n{"id": "b", "query": "too long"}'
    with pytest.raises(InputError, match=":2: the line is over 20"):
        read(tmp_path, "s.jsonl", text)
    with pytest.raises(InputError, match="over 20 characters"):
        read(tmp_path, "s.json", text)


def test_one_name_is_one_file(tmp_path):
    write_set(tmp_path / "sets/feed.yaml", [Request(id="a")])
    assert find_set(tmp_path, "feed").name == "feed.yaml"
    write_set(tmp_path / "sets/feed.jsonl", [Request(id="b")])
    with pytest.raises(InputError, match="Keep one"):
        find_set(tmp_path, "feed")


def test_json_lines_need_no_other_format(tmp_path):
    write_set(path := tmp_path / "s.jsonl", [Request(id="a")])
    code = (
        "import sys, pathlib, pytest_recjudge._files.sets as s; s.read_set(pathlib.Path(sys.argv[1]));"
        "print({'yaml', 'openpyxl', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True).strip() == "set()"


def test_only_equal_items_are_shared(tmp_path):
    path = tmp_path / "feed.jsonl"
    lines = [{"id": n, "items": [{"id": "a", "attributes": {"x": x}}]} for n, x in enumerate([1, 1, True, 1.0])]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    items = [request.items[0] for request in read_set(path)]
    assert items[0] is items[1]
    assert [type(item.attributes["x"]) for item in items] == [int, int, bool, float]
