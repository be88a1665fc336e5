"""The pipeline's rules as plain loops."""

from collections import Counter, defaultdict
from fractions import Fraction


def timelines(events):
    """Each user's (item, rating, split), in order."""
    by_user = defaultdict(list)
    for user, item, rating, _ in sorted(events, key=lambda event: event[3]):
        by_user[user].append((item, rating))
    result = {}
    for user, own in sorted(by_user.items()):
        splits = ["train"] * (len(own) - 2) + ["validation", "test"]
        if len(own) < 3:
            splits = ["cold_start"] * len(own)
        result[user] = [(*event, split) for event, split in zip(own, splits, strict=True)]
    return result


def train_likes(events):
    return {
        user: [item for item, rating, split in own if rating >= 4 and split == "train"]
        for user, own in timelines(events).items()
    }


def genre_scores(events, items):
    """Each user's scores for the unseen items of the catalogue."""
    genres = {item: names.split("|") for item, _, names in items}
    likes = train_likes(events)
    counts = Counter(item for own in likes.values() for item in own)
    catalogue = {item for own in likes.values() if len(own) > 1 for item in own}
    totals = Counter()
    for item in catalogue:
        for genre in genres[item]:
            totals[genre] += counts[item]
    result = {}
    for user, own in timelines(events).items():
        history, weights, scores = likes[user][-10:], Counter(), Counter()
        for item in history:
            for genre in genres[item]:
                weights[genre] += Fraction(1, len(history) * len(genres[item]))
        for item in catalogue - {item for item, _, split in own if split == "train"}:
            for genre in genres[item]:
                scores[item] += weights[genre] * counts[item] / totals[genre]
        result[user] = {item: float(score) for item, score in scores.items() if score}
    return result


def snake_merge(channels, budget, sizes):
    """The (item, channel that placed it) pairs, in order."""
    queues = [list(channel) for channel in channels]
    order, taken = list(range(len(queues))), {}
    lap = 0
    while any(queues):
        lap += 1
        for index in order:
            used = len(channels[index]) - len(queues[index])
            if queues[index] and used < Fraction(lap * sizes[index], max(sizes)):
                taken.setdefault(queues[index].pop(0), index)
        order.reverse()
    return list(taken.items())[:budget]


def diversify(traits, max_runs, places):
    """The (rank, relaxed) of the candidate in each place."""
    waiting, picks = list(range(len(traits))), []

    def fits(candidate):
        for rule, limit in enumerate(max_runs):
            trait = traits[candidate][rule]
            if trait is not None and [traits[pick][rule] for pick, _ in picks[-limit:]] == [trait] * limit:
                return False
        return True

    while waiting and len(picks) < places:
        fitting = [candidate for candidate in waiting if fits(candidate)]
        pick = (fitting or waiting)[0]
        waiting.remove(pick)
        picks.append((pick, not fitting))
    return [(pick + 1, relaxed) for pick, relaxed in picks]


def top_scores(queries, vectors, k, masked):
    """Each query's k best (query, vector, score), with those that tie with the last."""
    found = []
    for row, query in enumerate(queries):
        scores = {i: float(query @ vector) for i, vector in enumerate(vectors) if (row, i) not in masked}
        best = sorted(scores.values(), reverse=True)[:k]
        found += [(row, i, score) for i, score in scores.items() if score in best]
    return found


def vote_places(events):
    """The places, from 0, of the votes among (user, item, liked) in order."""
    sent, cast, spent, places = Counter(), set(), Counter(), []
    for place, (user, item, liked) in enumerate(events):
        others = place - sent[user]
        sent[user] += 1
        if (user, item, liked, others // 16384) not in cast:
            cast.add((user, item, liked, others // 16384))
            spent[user, others // 256] += 1
            places += [place] * (spent[user, others // 256] <= 32)
    return places


def windows(events, cursor, sizes):
    """The votes in each trending window. A window moves in steps of the one before."""
    votes = [events[place] for place in vote_places(events[:cursor])]
    ends = [len(votes) - len(votes) % step for step in [1, *sizes[:-1]]]
    return {size: votes[max(end - size, 0) : end] for size, end in zip(sizes, ends, strict=True)}


def trending(events, cursor, sizes):
    """Each item's score, from (user, item, liked) in order."""
    scores = {}
    for size, window in windows(events, cursor, sizes).items():
        for item, likes in Counter(item for _, item, liked in window if liked).items():
            if likes > 1:
                scores[item] = max(scores.get(item, 0), likes / size**0.75)
    return scores


def met_together(events, user, window, seeds):
    """Each item's score for a user. Nearer steps, forward steps and later seeds weigh more."""
    paths, pairs, scores = defaultdict(list), Counter(), Counter()
    counted = vote_places(events)[-window:]
    for place, (who, item, _) in enumerate(events):
        if place in counted:
            before = paths[who][::-1][:3]
            for earlier in set(before):
                weight = 1 - before.index(earlier) / 3
                pairs[earlier, item] += weight
                pairs[item, earlier] += weight / 2
        paths[who].append(item)
    for recency, seed in enumerate(paths[user][::-1][:seeds], 1):
        for (source, item), weight in pairs.items():
            if source == seed:
                scores[item] += weight / recency
    return scores
