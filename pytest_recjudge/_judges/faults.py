"""What a provider's error means: whether to try again, to give up on one question, or to stop the judge."""

import re
import time
from collections.abc import Collection
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from .._model.judge_settings import JudgeSettings
from .._model.ports import Fault, Unreachable
from .._model.text import one_line
from .vision import PICTURE_ADDRESS, blind


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_ABOUT_FORMAT = _any_of(
    "response_?format", "json_?schema", "json_object", "output_format", "response_schema", "grammar"
)
_ABOUT_SYSTEM_ROLE = _any_of(
    "system (role|message)s? (is |are )?not supported", "roles must alternate", "developer instruction is not enabled"
)
_ABOUT_SIGHT = _any_of(
    "(image|vision|multi-?modal)[^.]{0,60}(not supported|unsupported|only supported)",
    "(not|n't|no endpoints found that) supports?[^.]{0,30}(image|vision|multi-?modal)",
    "not a multi-?modal",
    "unknown variant .image_url",
)
_ABOUT_ONE_PICTURE = _any_of(
    "while downloading",
    "(failed|unable) to (download|fetch|load)",
    "download multimodal file",
    "uploaded an unsupported image",
    "(could not|unable to) process (input )?image",
    "cannot identify image",
    "invalid_image|image_parse_error",
)
_TIMED_OUT = _any_of("time(d )?out")
_ABOUT_LENGTH = _any_of(
    "context[ _](length|window|size)",
    "too (long|many tokens)",
    "maximum (number of tokens|model length|prompt length)",
    "range of input length",
)
# By the code where there is one: OpenAI's, DashScope's, and a field of OpenRouter's.
_FLAGGED = _any_of("invalid_prompt", "data_?inspection_?failed", "flagged_input")
_ABOUT_POLICY = _any_of("content[ _](management )?(policy|filter)", "content exists risk", "inappropriate content")
_ABOUT_KEY = _any_of("api[ _]key")
# litellm finds this out before it calls, and on some routes reports it as HTTP 500.
_NO_KEY = _any_of("missing.{0,30}(api[ _]key|credentials)", "api[ _]key.{0,30}(must be set|is required)")
# Never by "exceeded your current quota", which Gemini says of a limit that passes within a minute.
_NO_CREDIT = _any_of("insufficient_quota", "credit balance", "reached your specified .{0,20}usage limit", "arrearage")
# DashScope gives OpenAI's code for no credit to its limit on tokens a minute.
_PASSING_QUOTA = _any_of("allocated quota exceeded", "#token-limit")
_ABOUT_SETTINGS = _any_of(
    "(invalid|unknown|unsupported|unrecognized) (model|param|request argument)",
    "LLM Provider NOT provided",
    "model.{0,80}not (exist|found|supported)",
)
_GEMINI_RETRY_DELAY = re.compile(r'"retryDelay": *"([0-9.]+)s"')
_BAD_REQUEST = (400, 422)
_WRONG_ADDRESS = (301, 302, 307, 308, 404, 405)


@dataclass
class ProviderError(Exception):
    """`status` is None where no HTTP response came. `unreachable`: no connection was made."""

    status: int | None
    message: str
    retry_after: str | None = None
    unreachable: bool = False
    #: The response's body, where the message leaves out its codes. It is searched, and never shown.
    body: str = ""

    def says(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(self.message) or pattern.search(self.body))

    @property
    def refuses_format(self) -> bool:
        if self.status == 500:
            # llama-cpp-python's server reports a request that fails validation as its own fault.
            return "response_format" in self.message
        return self.status in _BAD_REQUEST and self.says(_ABOUT_FORMAT) and not self.says(_FLAGGED)

    @property
    def refuses_pictures(self) -> bool:
        return self.status in (*_BAD_REQUEST, 404, 500) and self.says(_ABOUT_SIGHT)

    @property
    def refuses_length(self) -> bool:
        return self.status == 413 or (self.status in _BAD_REQUEST and self.says(_ABOUT_LENGTH))

    def refuses_parameter(self, name: str) -> bool:
        return self.status in _BAD_REQUEST and name in self.message

    @property
    def refuses_system_role(self) -> bool:
        return self.status in (*_BAD_REQUEST, 500) and self.says(_ABOUT_SYSTEM_ROLE)


def picture_fault(error: ProviderError, model: str) -> Fault | None:
    """For a question with pictures. None where the error is not about them."""
    is_named = error.says(_ABOUT_ONE_PICTURE)
    if error.refuses_pictures and not is_named:
        return blind(model, error.message)
    if error.unreachable or not (is_named or PICTURE_ADDRESS in error.message):
        return None
    message = f"the provider could not use a picture (HTTP {error.status}: {one_line(error.message, 300)})"
    if error.says(_TIMED_OUT) or (error.status or 500) >= 500:
        return Fault("unavailable", message, retry=True)
    return Fault("rejected", f"{message}. Mend its address, or save it in the project and give its path")


def fault_of(error: ProviderError, settings: JudgeSettings, parameters: Collection[str]) -> Fault:
    """`parameters` names those that were sent. The error's message must hold no secret."""
    status = error.status
    said = one_line(error.message, 300)
    message = f"HTTP {status}: {said}" if status else f"no response: {said}"
    if error.unreachable or status == 407:
        remedy = "Check that its server is up, the judge's api_base, and any HTTP_PROXY, HTTPS_PROXY or NO_PROXY"
        return Unreachable("unavailable", f"no connection ({said}). {remedy}", retry=True)
    # First, since such an error quotes the input, which may hold any of the words below.
    if status in (*_BAD_REQUEST, 403) and error.says(_FLAGGED):
        return Fault("refused", message)
    if error.says(_NO_CREDIT) and not error.says(_PASSING_QUOTA):
        remedy = "Add credit or raise the limit with the provider, or use --recjudge-mode=replay"
        return Fault("auth", f"the account has no credit left ({message}). {remedy}", fatal=True)
    if status in (401, 402, 403) or (status == 400 and error.says(_ABOUT_KEY)) or error.says(_NO_KEY):
        variable = settings.api_key_env
        remedy = f"Check the key in {variable}" if variable else "Name the key's variable with api_key_env"
        return Fault("auth", f"authentication failed ({message}). {remedy}", fatal=True)
    if status == 429:
        return _rate_limit(error, message)
    if status in (408, 504):
        return Fault("timeout", message, retry=True)
    if error.refuses_length:
        remedy = "Lower the rubric's [limits]"
        if settings.pack > 1:
            remedy += " or the judge's pack"
        return Fault("too_long", f"{message}. {remedy}")
    if status in _BAD_REQUEST and error.says(_ABOUT_POLICY):
        return Fault("refused", message)
    if error.refuses_format:
        return Fault("rejected", f'{message}. Set structured_output = "auto" or "off"', fatal=True)
    if status in _BAD_REQUEST or status in _WRONG_ADDRESS:
        return _rejection(error, message, settings.model, parameters)
    return Fault("unavailable", message, retry=True, wait=_seconds(error.retry_after))


def _rate_limit(error: ProviderError, message: str) -> Fault:
    in_body = _GEMINI_RETRY_DELAY.search(error.message)
    wait = _seconds(error.retry_after or (in_body[1] if in_body else None))
    if wait:
        message += f" (asked to wait {wait:.0f} s)"
    return Fault("rate_limit", f"{message}. See the judge's requests_per_minute", retry=True, wait=wait)


def _rejection(error: ProviderError, message: str, model: str, parameters: Collection[str]) -> Fault:
    remedy = "Check the judge's model, api_base and params"
    # An error that names no setting may lie in this one question.
    names_a_parameter = any(name in error.message for name in parameters)
    fatal = names_a_parameter or error.status in _WRONG_ADDRESS or error.says(_ABOUT_SETTINGS)
    if "enable_thinking" in error.message:
        fatal, remedy = True, "Set params = { extra_body = { enable_thinking = false } }"
    elif "logprobs" in parameters and "logprobs" in error.message.lower():
        fatal, remedy = True, 'If this model gives no log-probabilities, remove reading = "probabilities"'
        if model.startswith("ollama"):
            name = model.partition("/")[2]
            remedy = f'Ollama gives log-probabilities with model = "openai/{name}" and an api_base that ends in /v1'
    elif error.refuses_system_role:
        fatal = True
    return Fault("rejected", f"the request was rejected ({message}). {remedy}", fatal=fatal)


def _seconds(retry_after: str | None) -> float | None:
    """Retry-After is a number of seconds or a date."""
    if retry_after and re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        return parsedate_to_datetime(retry_after or "").timestamp() - time.time()
    except ValueError:
        return None
