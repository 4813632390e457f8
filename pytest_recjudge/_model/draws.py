"""A recommender with `samples=` gives a request several lists, and a judgment's position is in one of them."""

from .request import Request


def as_drawn(request: Request, draw: int | None) -> Request:
    """The request with only the list that judgments of this `draw` are about."""
    if not request.draws:
        return request
    items = request.items if draw is None else request.draws[draw - 2]
    return request.model_copy(update={"items": items, "draws": []})
