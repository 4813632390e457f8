"""A warehouse's export of an A/B test on real MovieLens users, with a fault planted in one group of them."""

import csv
import random
from collections import Counter, defaultdict
from datetime import UTC, datetime

#: In arm B, the users who mostly watch this genre get nothing else.
PLANTED = "Comedy"
COLUMNS = [
    "request_id",
    "variant",
    "user_id",
    "user_top_genre",
    "user_joined",
    "user_films",
    "rank",
    "movie_id",
    "title",
    "genre",
]


def write_log(folder, path):
    """Each user gets eight popular films that they have not seen, with no more than two of a genre."""
    with (folder / "movies.csv").open(encoding="utf-8") as file:
        films = {row["movieId"]: (row["title"], row["genres"].split("|")[0]) for row in csv.DictReader(file)}
    watched = defaultdict(dict)
    with (folder / "ratings.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            watched[row["userId"]][row["movieId"]] = int(row["timestamp"])
    popular = [film for film, _ in Counter(film for seen in watched.values() for film in seen).most_common(200)]

    chance = random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as file:
        log = csv.writer(file)
        log.writerow(COLUMNS)
        for user, seen in watched.items():
            [(favourite, _)] = Counter(films[film][1] for film in seen).most_common(1)
            joined = datetime.fromtimestamp(min(seen.values()), UTC).year
            arm = chance.choice("AB")
            pool = [film for film in chance.sample(popular, len(popular)) if film not in seen]
            if arm == "B" and favourite == PLANTED:
                shown = sorted(pool, key=lambda film: films[film][1] != PLANTED)
            else:
                shown = _varied(pool, films)
            for rank, film in enumerate(shown[:8], 1):
                log.writerow([f"r{user}", arm, user, favourite, joined, len(seen), rank, film, *films[film]])


def _varied(pool, films):
    taken, shown = Counter(), []
    for film in pool:
        taken[films[film][1]] += 1
        if taken[films[film][1]] <= 2:
            shown.append(film)
    return shown
