"""Which of litellm's routes carry a picture to the model as it is."""

from collections.abc import Sequence

from .._model.ports import Fault, Picture
from .._model.text import one_line

#: These hand on a message's parts untouched, so a model that cannot see has to say so itself.
TRANSPARENT_ROUTES = ("openai/", "azure/", "hosted_vllm/", "openrouter/")
#: By the start of a model's name, the addresses that reach its provider. litellm would download any other.
_PASSED_ADDRESSES = {
    (*TRANSPARENT_ROUTES, "gpt-"): ("http://", "https://"),
    ("anthropic/", "claude-"): ("https://",),
}


def address_obstacle(model: str, pictures: Sequence[Picture]) -> str | None:
    for picture in pictures:
        if picture.address and not _is_passed_on(model, picture.address):
            return (
                f"{model} does not take the address {one_line(picture.address.partition('?')[0], 80)}, and recjudge "
                "fetches none; save the picture in the project, and give its path"
            )
    return None


def _is_passed_on(model: str, address: str) -> bool:
    return any(
        model.startswith(routes) and address.startswith(schemes) for routes, schemes in _PASSED_ADDRESSES.items()
    )


def blind(model: str, why: str) -> Fault:
    return Fault("unsupported", f"{model} cannot see pictures ({one_line(why, 200)}); name a vision model with judge=")
