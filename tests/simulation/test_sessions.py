import pytest

from pytest_recjudge import RecjudgeError, assert_scores
from pytest_recjudge.simulation import BehaviorModel, assert_no_worse, compare, simulate

from . import world


@pytest.fixture
def play(model, root):
    def played(recommender, people=40, **options):
        people = world.users(people, "new") if isinstance(people, int) else people
        return simulate(people, recommender, **{"model": model, "rounds": 6, "root": root, **options})

    return played


def behavior(run):
    return {case: result.request.behavior for case, result in run.results.items()}


def test_the_next_request_is_built_from_what_the_user_did(played):
    session = next(s for s in played.sessions if len(s.rounds) > 1 and s.rounds[0].clicks)
    first, second = (one.result.request for one in session.rounds[:2])
    clicked = [item for item in first.items if first.behavior[item.id]["click"]]
    so_far = second.user.attributes["simulation"]
    assert second.user.history == clicked
    assert (second.time - first.time).seconds == 60
    assert (so_far["round"], so_far["shown"]) == (2, [item.id for item in first.items])
    assert so_far["fatigue"] == round(1 - 0.98 ** (5 - len(clicked)), 3)
    assert set(so_far["interest"]) == {item.category for item in clicked}


def test_draws_follow_the_chances(played):
    rounds = [one for session in played.sessions for one in session.rounds]
    slots = [slot for one in rounds for slot in one.slots]
    for expected, happened in [
        (sum(slot.click_chance for slot in slots), sum(slot.action == "click" for slot in slots)),
        (sum(slot.dislike_chance for slot in slots), sum(slot.action == "dislike" for slot in slots)),
        (sum(one.leave_chance for one in rounds), sum(one.left for one in rounds)),
    ]:
        assert abs(happened - expected) < 3 * expected**0.5


def test_draws_depend_on_the_seed_and_not_on_other_users_or_their_order(play):
    people = world.users(12)
    whole, part = behavior(play(world.exploring, people)), behavior(play(world.exploring, people[:3:-1]))
    assert part.items() <= whole.items()
    assert behavior(play(world.exploring, people, seed=1)) != whole


def test_two_recommenders_get_the_same_random_numbers(play):
    better, worse = (play(recommender, rounds=1) for recommender in (world.one_topic, world.stuck))
    compared = 0
    for first, second in zip(better.sessions, worse.sessions, strict=True):
        for one, other in zip(first.rounds[0].slots, second.rounds[0].slots, strict=True):
            if one.click_chance >= other.click_chance and other.action == "click":
                compared += 1
                assert one.action == "click"
    assert compared > 10


def test_a_trajectory_is_an_ordinary_run(play):
    run = play(world.varied, 3)
    assert assert_scores(run, {"taste": 0.1}).passed
    assert {"simulated", "round-1"} <= set(run.results["new0-round-1"].request.tags)


def test_one_topic_wins_the_first_round_and_regresses(play, failure):
    narrow, wide = play(world.one_topic, 100), play(world.varied, 100)
    found = compare(narrow, wide)
    assert found.by_round["clicks"][0].difference.low > 0
    assert found.by_round["clicks"][-1].difference.high < 0
    assert found.totals["diversity"].difference.value == -1
    assert found.totals["clicks"].candidate.value == pytest.approx(
        sum(c.candidate.value for c in found.by_round["clicks"])
    )
    assert failure(assert_no_worse, narrow, wide, metrics="repetition").verdict == "regressed"
    assert assert_no_worse(wide, narrow, metrics=["repetition", "diversity"]).verdict == "held"


def test_verdicts(play, failure):
    wide, stuck = play(world.varied), play(world.stuck)
    assert failure(assert_no_worse, stuck, wide).verdict == "regressed"
    assert assert_no_worse(wide, stuck, strict=True).verdict == "held"
    assert assert_no_worse(wide, play(world.varied), strict=True).verdict == "held"
    backwards = play(lambda request: world.varied(request)[::-1])
    assert assert_no_worse(backwards, wide, margin=0).verdict == "inconclusive"
    assert failure(assert_no_worse, backwards, wide, margin=0, strict=True).verdict == "inconclusive"
    assert "needs 20 users" in failure(assert_no_worse, play(world.varied, 5), play(world.stuck, 5)).summary


def test_an_uncalibrated_simulator_says_so_and_cannot_pass(play, model, failure):
    for guess in (world.TRUTH, model.assuming(click_seen=-3)):
        gate = failure(assert_no_worse, play(world.varied, model=guess), play(world.stuck, model=guess))
        assert gate.verdict == "uncalibrated"
        assert "cannot pass a gate" in gate.notes[1]


def test_a_broken_session_neither_leaves_nor_enters_in_silence(play, failure):
    def flaky(request):
        return 1 / 0 if request.id == "new1-round-2" else world.varied(request)

    broken, stuck = play(flaky), play(world.stuck)
    for sides in ((broken, stuck), (stuck, broken)):
        gate = failure(assert_no_worse, *sides)
        assert gate.verdict == "incomplete"
        assert "held" not in gate.data["verdicts"].values()
        assert "ZeroDivisionError" in gate.lines[0]
    allowed = assert_no_worse(broken, stuck, max_lost=0.05)
    assert allowed.data["totals"]["clicks"]["baseline"]["n"] == 39
    assert "1 of 40 sessions broke off" in allowed.notes[-1]


def test_showing_the_history_again_earns_few_clicks(play):
    people = [{"id": u["id"], "user": {**u["user"], "history": world.POSTS[:5]}} for u in world.users(1)]
    fresh, consumed = (
        play(world.stuck, one, rounds=1, model=BehaviorModel(appeal="taste")) for one in (world.users(1), people)
    )
    assert consumed.sessions[0].rounds[0].slots[0].click_chance < fresh.sessions[0].rounds[0].slots[0].click_chance / 10


def test_dropping_categories_hides_nothing(play, failure):
    bare = play(lambda request: [{"id": post.id} for post in world.one_topic(request)])
    found = compare(bare, narrow := play(world.one_topic))
    assert found.totals["repetition"].difference.value == 0
    assert found.totals["diversity"].candidate.value is None
    assert failure(assert_no_worse, bare, narrow, metrics="diversity").verdict == "incomplete"


@pytest.mark.parametrize("change", [{"seed": 1}, {"rounds": 2}, {"people": 4}, {"model": world.TRUTH}])
def test_unlike_simulations_are_not_compared(play, change):
    with pytest.raises(RecjudgeError, match="differ in their"):
        compare(play(world.varied, 3), play(world.stuck, **{"people": 3, **change}))


@pytest.mark.parametrize(
    ("arguments", "message"), [({"recommender": None}, "needs a recommender"), ({"rounds": 0}, "rounds is 0")]
)
def test_mistakes_are_named(play, arguments, message):
    with pytest.raises(RecjudgeError, match=message):
        play(**{"recommender": world.varied, **arguments})
