"""Content and co-occurrence recall, against dense and plain-loop references."""

import sys
from collections import Counter, defaultdict
from itertools import permutations

import numpy as np
import polars as pl
import pytest

from recsys import Recsys, RecsysError
from recsys.models.content import content_vectors
from recsys.models.text import words
from recsys.pipeline.channels.content import user_vectors
from recsys.search.vectors import Vectors
from recsys.settings import Content
from recsys.training.recall import supply
from support.command import run
from support.logs import QUICK, build, load, random_log
from support.tables import candidates_of, close_to, rows

LIKED = """select user_id, item_id, epoch(occurred_at) from features.train_events where liked order by seq"""


@pytest.mark.parametrize("seed", range(3))
def test_the_closed_form_equals_a_dense_solve(seed):
    random = np.random.default_rng(seed)
    y, liked = random.normal(size=(30, 6)).astype(np.float32), random.random((300, 30)) < 0.2
    requests, items = np.nonzero(liked)
    profile = pl.DataFrame({"request": requests, "item_key": items, "weight": 1.0})
    solved = user_vectors(profile, Vectors(np.arange(30), y), y.T @ y, Content(alpha=3, regularisation=0.5))
    assert solved.keys.tolist() == np.flatnonzero(liked.any(axis=1)).tolist()
    for request, vector in zip(solved.keys, solved.values, strict=True):
        c = np.diag(1 + 3.0 * liked[request])
        expected = np.linalg.inv(y.T @ c @ y + 0.5 * np.eye(6)) @ y.T @ c @ liked[request]
        np.testing.assert_allclose(vector, expected, atol=1e-5)


def test_words_of_mixed_languages():
    assert words("新能源汽车 in 2014: été, привет") == ["新能源", "汽车", "in", "2014", "été", "привет"]
    assert words(" -- ") == []


@pytest.fixture(scope="module")
def random_warehouse(tmp_path_factory):
    return build(tmp_path_factory.mktemp("random"), *random_log(0))


def liked_sequences(warehouse, session):
    """Each user's liked (item_code, second) pairs, in order."""
    codes = dict(session.read("model.items").select("item_id", "item_code").rows())
    sequences = defaultdict(list)
    for user, item, second in rows(warehouse, LIKED):
        if item in codes:
            sequences[user].append((codes[item], second))
    return list(sequences.values())


def best(scores, k):
    """The k best (item, other, score) rows of each item, in item order."""
    ranked = defaultdict(list)
    for (item, other), score in sorted(scores.items(), key=lambda entry: (-entry[1], entry[0])):
        ranked[item].append((item, other, score))
    return sorted(row for own in ranked.values() for row in own[:k])


@pytest.mark.parametrize("seconds", [None, 1])
def test_window_counts(random_warehouse, seconds):
    settings = {"cooccurrence": {"window": 3, "keep": 4, "window_seconds": seconds}}
    with candidates_of(random_warehouse, settings) as candidates:
        counts = Counter(
            (centre, other)
            for own in liked_sequences(random_warehouse, candidates.session)
            for (i, (centre, at)), (j, (other, then)) in permutations(enumerate(own), 2)
            if abs(i - j) <= 3 and (seconds is None or abs(at - then) <= seconds)
        )
        assert candidates.session.query("fit.window_counts").rows() == best(counts, 4)


@pytest.mark.parametrize("measure", ["jaccard", "cosine"])
def test_set_neighbours_count_only_a_users_latest_items(random_warehouse, measure):
    settings = {"cooccurrence.measure": measure, "cooccurrence.user_items": 6, "recall.neighbours": 40}
    with candidates_of(random_warehouse, settings) as candidates:
        fans = defaultdict(set)
        for user, own in enumerate(liked_sequences(random_warehouse, candidates.session)):
            for item, _ in own[-6:]:
                fans[item].add(user)
        scores = {
            (i, j): len(a & b) / (len(a | b) if measure == "jaccard" else (len(a) * len(b)) ** 0.5)
            for (i, a), (j, b) in permutations(fans.items(), 2)
            if a & b
        }
        assert candidates.session.read("model.set_neighbours").rows() == close_to(best(scores, 40))


def test_sampled_negatives_are_marked_and_were_never_met(random_warehouse):
    met = set(rows(random_warehouse, "select user_key, item_key from features.train_events"))
    with candidates_of(random_warehouse, {}) as candidates:
        samples = candidates.session.query("fit.pointwise_samples")
    sampled = samples.filter(label="sampled_unobserved")
    assert 0.9 < len(sampled) / len(rows(random_warehouse, LIKED)) <= 1
    assert not met & set(sampled.select("user_key", "item_key").rows())
    assert samples.filter(gain=1).height == len(rows(random_warehouse, LIKED))


@pytest.fixture(scope="module")
def topics(tmp_path_factory):
    """An `mf` model on a log in which each user reads about one of four topics, and items keep coming."""
    random = np.random.default_rng(0)

    def title(item):
        return " ".join(f"topic{item % 4}word{word}" for word in random.choice(12, 6))

    events = [
        (f"u{user}", f"i{item}", 1_600_000_000 + 1000 * item + int(random.integers(20_000)))
        for user in range(120)
        for item in range(user % 4, 320, 4)
        if random.random() < 0.3
    ]
    project = Recsys(tmp_path_factory.mktemp("topics"))
    project.build_features(
        pl.DataFrame(events, ["user_id", "item_id", "timestamp"], orient="row"),
        items=pl.DataFrame({"item_id": [f"i{i}" for i in range(320)], "title": map(title, range(320))}),
    )
    project.train("mf", settings={"retriever.epochs": 1, "holdout": True})
    metrics = project.evaluate().metrics
    project.build_features(
        items=pl.DataFrame({"item_id": ["new", "mute"], "title": [title(1), ""]}), append=True
    )
    return project, metrics


def test_an_appended_item_without_events_reaches_the_users_of_its_topic(topics):
    lists = topics[0].recommend(all_users=True, record=False).filter(item_id="new")
    readers = {
        int(user[1:]) % 4 for user in lists.filter(pl.col("sources").str.contains("content_mf"))["user_id"]
    }
    assert readers == {1}


def test_a_ranker_that_gives_probabilities_has_a_logloss(topics):
    assert topics[1].filter(metric="logloss")["value"].item() > 0


def test_similar_items(topics):
    project = topics[0]
    by_content = project.similar("new", by="content", k=10)
    assert {int(item[1:]) % 4 for item in by_content["item_id"]} == {1}
    assert by_content["rank"].to_list() == list(range(1, 11))
    assert by_content["score"].is_sorted(descending=True)
    assert set(project.similar("new", by="behaviour")["sources"]) == {"alike_by_content"}
    assert "i1" not in project.similar("i1", k=1000)["item_id"]
    for item, by, cause in (
        ("mute", "content", "no text"),
        ("?", "content", "not in"),
    ):
        with pytest.raises(RecsysError, match=cause):
            project.similar(item, by=by)


def test_similar_takes_the_formats_of_recommend(live):
    lines = run(live, "similar", "--item", "1", "-k", "3", "--format", "csv").stdout.splitlines()
    assert lines[0] == "rank,item_id,title,score,sources"
    assert [line[0] for line in lines[1:]] == ["1", "2", "3"]


def test_supplied_vectors_take_the_place_of_text(live_source, tmp_path):
    items = pl.DataFrame(
        {"item_id": range(1, 201), "embedding": [[1.0 + i % 2, 0.5, 0.25] for i in range(200)]}
    )
    load(live_source / "events.csv", tmp_path, items=items)
    with candidates_of(tmp_path, {}, preset="mf") as candidates:
        for table in ("model.words", "model.content_basis", "model.content_vectors"):
            supply(candidates.context, table)
        vectors = content_vectors(candidates.context).values
    np.testing.assert_allclose(vectors[:4] @ vectors[0], [1, -1, 1, -1], atol=1e-5)


def test_a_new_vector_is_used_though_training_had_only_a_placeholder(live_source, tmp_path):
    items = pl.DataFrame({"item_id": range(1, 201), "embedding": [[1.0, 0.5, 0.25]] * 200})
    load(live_source / "events.csv", tmp_path, items=items)
    tables = "model.words", "model.content_basis", "model.content_vectors"
    with candidates_of(tmp_path, {}, preset="mf") as candidates:
        for table in tables:
            supply(candidates.context, table)
        frozen = {table: candidates.session.read(table) for table in tables}
    Recsys(tmp_path).update_items([{"item_id": 1, "embedding": [0.0, 2.0, 1.0]}])
    with candidates_of(tmp_path, {}, preset="mf") as candidates:
        for table, stored in frozen.items():
            candidates.session.put(table, stored)
        found = content_vectors(candidates.context)
    assert found.keys.tolist() == [1]
    assert np.linalg.norm(found.values) == pytest.approx(1)


def test_the_mf_preset_says_when_there_is_no_text(live_source, tmp_path):
    with pytest.raises(RecsysError, match="needs items with titles"):
        Recsys(load(live_source / "events.csv", tmp_path)).train("mf", settings=QUICK)


def test_a_missing_extra_is_named_before_training(live, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(RecsysError, match=r"\.\[mf\]"):
        Recsys(live).train("mf")


@pytest.mark.parametrize(("weight", "cosine"), [(0, 1), (1, 0.5)])
def test_genres_part_items_of_equal_content(live_source, tmp_path, weight, cosine):
    embeddings = [[1.0 + i % 2, 0.5, 0.25] for i in range(200)]
    items = pl.DataFrame({"item_id": range(1, 201), "embedding": embeddings, "genres": list("AABB") * 50})
    load(live_source / "events.csv", tmp_path, items=items)
    with candidates_of(tmp_path, {"content.genre_weight": weight}, preset="mf") as candidates:
        for table in ("model.words", "model.content_basis", "model.content_vectors"):
            supply(candidates.context, table)
        vectors = content_vectors(candidates.context).values
    assert vectors[0] @ vectors[2] == pytest.approx(cosine, abs=1e-5)
