"""Records an LLM's score of every post, for `recjudge train` to learn from. README.md has the commands."""

import pytest


@pytest.mark.recjudge("posts", ["marketing_by_model"], judge="teacher", catalog="golden/catalogue/posts.jsonl")
def test_the_teachers_scores(rec_run, rec_snapshot):
    assert rec_run == rec_snapshot
