"""Pictures as evidence: drawn here, and judged by a stand-in that looks at their colour."""

import base64
import io
import shutil
import socket

import pytest
from PIL import Image

from pytest_recjudge import assert_no_regression, evaluate
from tests.providers import wire
from tests.regression.runs import outcome, text
from tests.support.server import Raw

pytestmark = pytest.mark.slow


def sent_urls(call):
    content = call.body["messages"][-1]["content"]
    return [] if isinstance(content, str) else [part["image_url"]["url"] for part in content if "image_url" in part]


def decoded(url):
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def by_colour(call):
    """Green is an honest cover."""
    urls = sent_urls(call)
    if not urls or not urls[0].startswith("data:"):
        return 1
    red, green, _ = decoded(urls[0]).getpixel((0, 0))
    return 2 if green > red else 0


def draw(project, name, colour, size=(64, 48), **options):
    path = project.root / name
    path.parent.mkdir(exist_ok=True)
    Image.new("RGB", size, colour).save(path, **options)
    return path


def post(*images, n=0):
    return {"id": f"r{n}", "query": "a lawn", "items": [{"id": f"n{n}", "title": f"Lawn {n}", "images": list(images)}]}


def judged(*images, dimension="cover_honesty", **options):
    [judgment] = evaluate([post(*images)], [dimension], **options).judgments
    return judgment


@pytest.fixture
def seeing(project, judge_server):
    judge_server.reply = by_colour
    project.use(judge_server, retries=0)
    return project


@pytest.mark.parametrize("dimension", ["cover_honesty", "image_relevance", "cover_honesty:zh", "image_relevance:zh"])
def test_a_file_is_known_by_its_content(seeing, judge_server, dimension):
    draw(seeing, "covers/a.png", "green").rename(seeing.root / "covers/first.png")
    assert judged("covers/first.png", dimension=dimension).score == 2
    (seeing.root / "covers/first.png").rename(seeing.root / "covers/renamed.png")
    assert (judged("covers/renamed.png", dimension=dimension).score, len(judge_server.take())) == (2, 1)
    draw(seeing, "covers/renamed.png", "red")
    assert (judged("covers/renamed.png", dimension=dimension).score, len(judge_server.take())) == (0, 1)


def test_it_is_sent_small_upright_and_without_metadata(seeing, judge_server):
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "taken at home"
    draw(seeing, "big.jpg", "green", (4000, 2000), exif=exif)
    judged("big.jpg")
    [url] = sent_urls(judge_server.calls[0])
    assert (decoded(url).size, dict(decoded(url).getexif())) == ((512, 1024), {})


def test_only_the_cover_is_sent_where_the_rubric_says_so(seeing, judge_server):
    names = [draw(seeing, f"{colour}.png", colour).name for colour in ("green", "red")]
    assert judged(*names).cut == ["item.images"]
    judged(*names, dimension="image_relevance")
    assert [len(sent_urls(call)) for call in judge_server.calls] == [1, 2]


def test_a_list_is_shown_all_its_pictures_in_order(seeing, judge_server):
    seeing.rubric("look", scope="list", evidence=["items.images"])
    items = [{"id": colour, "images": [draw(seeing, f"{colour}.png", colour).name]} for colour in ("red", "green")]
    assert evaluate([{"id": "r", "items": items}], ["look"])["look"].score == 0
    assert len(sent_urls(judge_server.calls[0])) == 2


def broken_files(project):
    (project.root / "text.png").write_text("not a picture")
    (project.root / "huge.png").write_bytes(bytes(20_000_001))
    Image.new("1", (8000, 8000)).save(project.root / "bomb.png")
    Image.effect_noise((200, 200), 50).save(project.root / "whole.png")
    (project.root / "cut.png").write_bytes((project.root / "whole.png").read_bytes()[:2000])
    outside = project.root.parent / f"{project.root.name}-outside.png"
    Image.new("RGB", (8, 8), "green").save(outside)
    (project.root / "link.png").symlink_to(outside)
    return {
        "gone.png": "is missing",
        "text.png": "is damaged",
        "cut.png": "is damaged",
        "huge.png": "larger than 20 MB",
        "bomb.png": "more than 50 million pixels",
        "link.png": "outside the project",
        f"../{outside.name}": "outside the project",
        str(outside): "outside the project",
        "x" * 5000: "no path of a file",
    }


def test_a_picture_that_cannot_be_shown_is_never_a_score_from_the_text(seeing, judge_server):
    seeing.rubric("tone", optional_evidence=["item.images"])
    for name, why in broken_files(seeing).items():
        judgment = judged(name, dimension="tone")
        assert (judgment.score, why in judgment.reason) == (None, True), name
    assert not judge_server.calls
    assert (judged(dimension="tone").status, judged().status) == ("scored", "missing_input")


def test_a_judge_that_cannot_see_is_unsupported(seeing, judge_server):
    draw(seeing, "a.png", "green")
    seeing.rubric("relevance", evidence=["query", "item.title"], optional_evidence=["item.images"])
    assert judged("a.png", dimension="relevance", judge="embedded").cause == "unsupported"
    judge_server.reply = lambda call: Raw(500, {"error": {"message": "image input is not supported - hint: mmproj"}})
    assert judged("a.png").cause == "unsupported"


def test_a_version_replays_without_the_files_and_an_edit_is_a_changed_list(seeing, judge_server):
    for n in range(4):
        draw(seeing, f"covers/{n}.png", "green")
    seeing.set([post(f"covers/{n}.png", n=n) for n in range(4)])
    seeing.tests("""
        @pytest.mark.recjudge("feed", dimensions=["cover_honesty"])
        def test_outputs(rec_run, rec_snapshot):
            assert_scores(rec_run, {"cover_honesty": 2})
            assert rec_run == rec_snapshot
    """)
    seeing.pytest("--snapshot-update").assert_outcomes(passed=1)
    for n in range(4):
        draw(seeing, f"covers/{n}.png", "red")
    found = outcome(assert_no_regression, evaluate("feed", ["cover_honesty"]), "v1")
    assert (found.verdict, "Changed: the lists of 4 of 4" in text(found)) == ("regressed", True)

    shutil.rmtree(seeing.root / "covers")
    shutil.rmtree(seeing.root / ".recjudge")
    judge_server.take()
    seeing.pytest("--recjudge-mode=replay").assert_outcomes(passed=1)
    assert "covers/0.png is missing" in seeing.pytest().stdout.str()
    assert not judge_server.calls


def test_a_dry_run_and_a_cost_cap_count_pictures(seeing, judge_server):
    seeing.use(judge_server, price={"input": 1000, "output": 0})
    draw(seeing, "a.png", "green")
    seeing.set([post("a.png")])
    seeing.tests("@pytest.mark.recjudge('feed', dimensions=['cover_honesty'])\ndef test_it(rec_run): pass")
    _, report = seeing.report("--recjudge-dry-run")
    assert report["usage"]["prompt_tokens"] > 1400
    assert judged("a.png", max_cost=1.0).cause == "budget"
    assert not judge_server.calls


def _anthropic(body):
    return [
        part["source"].get("data") or part["source"]["url"]
        for part in body["messages"][0]["content"]
        if "source" in part
    ]


def _gemini(body):
    return [part["inline_data"]["data"] for part in body["contents"][0]["parts"] if "inline_data" in part]


def _openai(body):
    urls = [part["image_url"]["url"] for part in body["messages"][-1]["content"] if "image_url" in part]
    return [url.partition(";base64,")[2] or url for url in urls]


#: Each route, how to find the pictures in its request, and the schemes of the addresses that it takes.
ROUTES = {
    "direct": (wire.OpenAI("openai/stand-in"), _openai, ["http", "https"]),
    "openai": (wire.OpenAI("openai/stand-in", direct=False), _openai, ["http", "https"]),
    "openrouter": (wire.OpenAI("openrouter/some/model"), _openai, ["http", "https"]),
    "anthropic": (wire.Anthropic("anthropic/claude-sonnet-4-5"), _anthropic, ["https"]),
    "gemini": (wire.Gemini("gemini/gemini-2.5-flash"), _gemini, []),
}


def speak(project, server, provider, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", wire.KEY)
    server.reply = lambda call: provider.answer(call, wire.GOOD)
    project.use(server, **provider.settings, api_base=provider.api_base(server), api_key_env="JUDGE_KEY", retries=0)


@pytest.mark.parametrize(("provider", "pictures_in", "schemes"), ROUTES.values(), ids=ROUTES)
def test_each_route_sends_its_own_form_and_fetches_nothing(
    project, judge_server, monkeypatch, provider, pictures_in, schemes
):
    speak(project, judge_server, provider, monkeypatch)
    draw(project, "a.png", "green")
    assert judged("a.png").score == 2
    [data] = pictures_in(judge_server.take()[0].body)
    assert decoded(f",{data}").size == (64, 48)

    with socket.create_server(("127.0.0.1", 0)) as host:
        host.setblocking(False)
        for scheme in ("http", "https"):
            address = f"{scheme}://127.0.0.1:{host.getsockname()[1]}/a.png"
            judgment = judged(address)
            sent = [pictures_in(call.body) for call in judge_server.take()]
            assert (judgment.cause, sent) == ((None, [[address]]) if scheme in schemes else ("unsupported", []))
        with pytest.raises(BlockingIOError):
            host.accept()


def test_a_route_that_would_drop_the_picture_makes_no_call(project, judge_server, monkeypatch):
    speak(project, judge_server, wire.DeepSeek("deepseek/deepseek-chat"), monkeypatch)
    draw(project, "a.png", "green")
    assert (judged("a.png").cause, judge_server.calls) == ("unsupported", [])
