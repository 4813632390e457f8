"""Which of litellm's routes carry a picture to the model as it is."""

import re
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
#: Stands in an error for an address that it quoted.
PICTURE_ADDRESS = "[the picture's address]"
#: For a square of 1,024 pixels. Most models take about 750 pixels for a token.
_USUAL_TOKENS = 1400
_TOKENS_BY_MODEL = {"gpt-4o-mini": 25_501, "gpt-4.1-nano": 2520, "gpt-4.1-mini": 1660, "o4-mini": 1762}


def picture_tokens(model: str) -> int:
    return next((tokens for name, tokens in _TOKENS_BY_MODEL.items() if name in model), _USUAL_TOKENS)


def without_addresses(text: str, pictures: Sequence[Picture]) -> str:
    """An address may hold any word, such as a parameter's name, and a signature. An error may escape it anew."""
    for picture in pictures:
        if picture.address:
            host = re.escape(re.split("[/?#]", picture.address.partition("://")[2])[0])
            text = re.sub(rf"https?:(?:\\?/){{2}}{host}[^\s\"']*", PICTURE_ADDRESS, text, flags=re.IGNORECASE)
    return text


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
