import pytest

from support import reference
from support.logs import build, random_log
from support.tables import candidates_of, close_to, proposals, rows, run_batch

ORDERED = "select user_id::int, item_id::int, rating, split from features.events order by user_key, seq"
SAMPLES = "select user_id::int, item_id::int, history::int[] from features.retrieval_samples order by all"


def test_events_are_split_by_time_then_input_position(tmp_path):
    events = [(1, 3, 5, 20), (1, 2, 4, 20), (2, 1, 3, 5), (1, 1, 2, 20), (1, 4, 1, 10), (2, 2, 5, 4)]
    assert rows(build(tmp_path, events), ORDERED) == [
        (1, 4, 1, "train"),
        (1, 3, 5, "train"),
        (1, 2, 4, "validation"),
        (1, 1, 2, "test"),
        (2, 2, 5, "cold_start"),
        (2, 1, 3, "cold_start"),
    ]


def test_a_sample_has_the_ten_latest_earlier_likes(tmp_path):
    warehouse = build(tmp_path, [(1, item, 3 if item == 2 else 4, item) for item in range(1, 16)])
    samples = rows(warehouse, SAMPLES)
    assert [item for _, item, _ in samples] == list(range(3, 14))
    assert samples[:2] == [(1, 3, [1]), (1, 4, [1, 3])]
    assert samples[-1] == (1, 13, [3, 4, 5, 6, 7, 8, 9, 10, 11, 12])


def test_liked_counts_come_from_the_train_split(tiny):
    assert rows(tiny, "select item_id::int, liked_count from features.popular order by rank") == [
        (1, 3), (2, 2), (3, 2), (4, 1), (5, 1), (6, 1),
    ]  # fmt: skip


def test_each_liked_item_spreads_its_weight_over_its_genres(tiny):
    assert rows(tiny, "from features.genre_weights order by all") == close_to([
        ("1", "A", 3 / 4), ("1", "B", 1 / 4),
        ("2", "A", 2 / 3), ("2", "B", 1 / 3),
        ("3", "A", 3 / 8), ("3", "B", 3 / 8), ("3", "C", 1 / 4),
        ("4", "B", 1),
    ])  # fmt: skip


@pytest.fixture(scope="module", params=range(3))
def log(request, tmp_path_factory):
    events, items = random_log(request.param)
    return build(tmp_path_factory.mktemp("random"), events, items), events, items


def test_splits_match_the_reference(log):
    warehouse, events, _ = log
    expected = [(user, *event) for user, own in reference.timelines(events).items() for event in own]
    assert rows(warehouse, ORDERED) == expected


def test_samples_match_the_reference(log):
    warehouse, events, _ = log
    assert rows(warehouse, SAMPLES) == sorted(
        (user, own[place], own[:place][-10:])
        for user, own in reference.train_likes(events).items()
        for place in range(1, len(own))
    )


def test_request_histories_match_the_reference(log):
    warehouse, events, _ = log
    with candidates_of(warehouse, {"recall.channels": ["popular"]}) as candidates:
        run_batch(candidates)
        latest = candidates.session.read("batch.latest_liked").sort("request", "recency")
    assert latest.select("request", "item_key").rows() == [
        (user, item) for user, own in reference.train_likes(events).items() for item in own[::-1][:10]
    ]


def test_the_genre_channel_matches_the_reference(log):
    warehouse, events, items = log
    with candidates_of(warehouse, {"recall.channels": ["genre"], "recall.per_channel": 5}) as candidates:
        run_batch(candidates)
        found = proposals(candidates.session)
    assert found == close_to(
        (user, item, scores[item])
        for user, scores in reference.genre_scores(events, items).items()
        for item in sorted(scores, key=lambda item: (-scores[item], item))[:5]
    )


def test_the_public_views_show_what_classic_uses(tmp_path):
    warehouse = build(tmp_path, *random_log(3))
    with candidates_of(warehouse, {"recall.channels": ["popular"]}) as candidates:
        session = candidates.session
        run_batch(candidates)
        for view, own in {
            "select item_id, liked_count from features.popular where in_catalogue": (
                "select item_id, liked_count from model.items"
            ),
            "select user_id, genre, weight from features.genre_weights": (
                "select user_id, genre, weight from batch.genre_weights join batch.members using (request)"
            ),
        }.items():
            assert sorted(session.select(view).rows()) == sorted(session.select(own).rows()) != []
        shown = """
            select user_key, item_key, [i::int for i in history] from features.retrieval_samples
            join features.users using (user_id) join features.items using (item_id)
        """
        assert sorted(session.select(shown).rows()) == sorted(session.query("fit.youtube_samples").rows())
