"""Pictures that would reach a judge unreadable, and what providers say of one that they cannot use."""

import hashlib

import pytest
from PIL import Image, ImageDraw

from pytest_recjudge import evaluate
from pytest_recjudge._judges import caller
from tests.providers.wire import ROUTES

from .test_pictures import by_colour, decoded, draw, judged, post, sent_urls


@pytest.fixture
def seeing(project, judge_server):
    judge_server.reply = by_colour
    project.use(judge_server, retries=0)
    return project


def sent(server):
    return decoded(sent_urls(server.take()[-1])[0]).convert("L")


def test_sixteen_bits_of_grey_keep_their_shades(seeing, judge_server):
    picture = Image.new("I;16", (64, 48), 12_000)
    picture.paste(Image.new("I;16", (32, 48), 50_000))
    picture.save(seeing.root / "a.png")
    judged("a.png")
    shown = sent(judge_server)
    assert [shown.getpixel((x, 20)) for x in (8, 56)] == pytest.approx([195, 47], abs=3)


@pytest.mark.parametrize("inks", [["white"], ["black"], ["white", "black"], ["white", "red"]])
def test_lettering_on_transparency_stands_out(seeing, judge_server, inks):
    picture = Image.new("RGBA", (100, 40))
    for number, ink in enumerate(inks):
        ImageDraw.Draw(picture).rectangle((20 + 40 * number, 5, 26 + 40 * number, 35), fill=ink)
    picture.save(seeing.root / "a.png")
    judged("a.png")
    shown = sent(judge_server)
    for number in range(len(inks)):
        assert abs(shown.getpixel((23 + 40 * number, 20)) - shown.getpixel((2, 2))) > 60


@pytest.mark.parametrize(("size", "status"), [((750, 12_000), "fetch_failed"), ((1456, 180), "scored")])
def test_a_picture_that_would_be_a_sliver_is_refused(seeing, size, status):
    draw(seeing, "a.png", "green", size)
    assert judged("a.png").status == status


def test_a_pointer_of_git_lfs_replays_and_is_named(seeing):
    path = draw(seeing, "a.png", "green")
    seeing.set([post("a.png")])
    seeing.tests("""
        @pytest.mark.recjudge("feed", dimensions=["cover_honesty"])
        def test_outputs(rec_run, rec_snapshot):
            assert rec_run == rec_snapshot
    """)
    seeing.pytest("--snapshot-update").assert_outcomes(passed=1)
    content = path.read_bytes()
    oid = hashlib.sha256(content).hexdigest()
    path.write_text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n")
    seeing.pytest("--recjudge-mode=replay").assert_outcomes(passed=1)
    assert "git lfs pull" in judged("a.png").reason


@pytest.mark.parametrize("direct", [True, False])
@pytest.mark.parametrize(
    ("said", "cause", "calls"),
    [
        ("Timeout while downloading {}.", "unavailable", 2),
        ("Error while downloading {}.", "rejected", 1),
        ("404, message='Not Found', url='{}'", "rejected", 1),
        ("You uploaded an unsupported image. Please make sure your image is supported.", "rejected", 1),
    ],
)
def test_one_bad_picture_fails_its_item_alone(seeing, judge_server, monkeypatch, direct, said, cause, calls):
    monkeypatch.setattr(caller, "FIRST_BACKOFF", 0.002)
    seeing.use(judge_server, direct=direct, params={"seed": 1}, retries=1, concurrency=1)
    dead = f"{judge_server.url}/seed/grammar/a.png?Expires=1&Policy=hush"
    refusal = ROUTES["direct"].error(400, said.format(dead))
    judge_server.reply = lambda call: refusal if sent_urls(call) == [dead] else 2
    bad, good = evaluate([post(dead), post(f"{judge_server.url}/b.png", n=1)], ["cover_honesty"]).judgments
    assert (bad.cause, good.score, len(judge_server.calls)) == (cause, 2, calls + 1)
    assert "could not use a picture" in bad.reason
    assert "hush" not in bad.reason


def test_a_dry_run_counts_a_picture_by_model(seeing, judge_server):
    seeing.use(judge_server, model="openai/gpt-4o-mini")
    draw(seeing, "a.png", "green")
    seeing.set([post("a.png")])
    seeing.tests("@pytest.mark.recjudge('feed', dimensions=['cover_honesty'])\ndef test_it(rec_run): pass")
    assert 25_500 < seeing.report("--recjudge-dry-run")[1]["usage"]["prompt_tokens"] < 26_500
