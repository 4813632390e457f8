import re

import pytest

TOPICS = ["camping", "baking", "chess", "surfing", "opera", "pottery", "cycling", "poetry"]


def requests():
    """Each user is shown two posts on their topic, one beside it and one on nothing."""
    return [
        {
            "id": f"r{n}",
            "time": "2026-05-01T09:00:00Z",
            "user": {"id": f"u{n}", "interests": [topic]},
            "items": [
                {"id": f"i{position}", "title": title, "published_at": "2026-04-30T09:00:00Z"}
                for position, title in enumerate(
                    [f"All of {topic}", f"All of {topic} too", f"Near {topic}", f"Tax {n}"]
                )
            ],
        }
        for n, topic in enumerate(TOPICS)
    ]


def truthful(call):
    """A judge of interest match, diversity and freshness that reads its evidence."""
    if "age_days" in call.evidence:
        return 0 if float(re.search(r'"age_days":([\d.]+)', call.evidence)[1]) > 365 else 2
    if "items[1]" in call.evidence:
        return 0 if "(3)" in call.evidence else 2
    topic = re.search(r'user.interests: \["(\w+)', call.evidence)[1]
    return 2 if f"All of {topic}" in call.evidence else 1 if f"Near {topic}" in call.evidence else 0


def label_rows(scores=(2, 2, 1, 0), rater="ann", source="human"):
    return [
        f"r{n},i{position},interest_match,{rater},{score},{source}"
        for n in range(len(TOPICS))
        for position, score in enumerate(scores)
    ]


@pytest.fixture
def feed(project, judge_server):
    """A project with a truthful judge `main`, a judge `other` on the same server, and labels that `main` matches."""

    def label(rows, extra=""):
        project.write("golden/labels/feed.csv", "\n".join([f"case,item,dimension,rater,score,source{extra}", *rows]))

    judges = {
        name: {"model": f"openai/{name}", "api_base": judge_server.url, "retries": 0} for name in ("main", "other")
    }
    project.configure(judges, judge="main")
    project.set(requests())
    project.label = label
    label(label_rows())
    judge_server.reply = truthful
    return project


def record(project, dimensions=("interest_match",), version="v1"):
    source = f"""
        import pytest

        @pytest.mark.recjudge("feed", dimensions={list(dimensions)})
        def test_outputs(rec_result, rec_snapshot):
            assert rec_result == rec_snapshot
    """
    path = project.write("golden/test_record.py", source)
    assert project.pytest(path, "--snapshot-update", f"--recjudge-version={version}").ret == 0


def failure(assertion, *args, **options):
    with pytest.raises(AssertionError) as raised:
        assertion(*args, **options)
    return raised.value.gate
