"""A self-hosted OpenAI-compatible endpoint, without litellm's cost in start-up and CPU."""

import json
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from .._model.collector import collector_paused
from .._model.judge_settings import JudgeSettings
from .._model.ports import Reply
from .completions import read_completion
from .faults import ProviderError

if TYPE_CHECKING:
    import aiohttp


class DirectTransport:
    route = "direct"

    def __init__(self, settings: JudgeSettings, *, own_process: bool) -> None:
        self._own_process = own_process
        self._url = f"{settings.api_base}/chat/completions"
        self._model = settings.model.partition("/")[2]
        self._session: aiohttp.ClientSession | None = None
        self._proxy: str | None = None

    async def start(self) -> None:
        if self._session is None:
            self._proxy = _proxy_for(self._url)
            with collector_paused(freeze=self._own_process and "aiohttp" not in sys.modules):
                import aiohttp
            # The caller sets both the deadline and the concurrency.
            connector = aiohttp.TCPConnector(limit=0)
            self._session = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(total=None))

    async def send(self, arguments: Mapping[str, Any], key: Callable[[], str | None]) -> Reply:
        import aiohttp

        assert self._session is not None
        body = {"model": self._model, **arguments}
        body.update(body.pop("extra_body", {}))
        try:
            async with self._session.post(
                self._url,
                json=body,
                headers={"Authorization": f"Bearer {key()}"} if key() else {},
                allow_redirects=False,
                proxy=self._proxy,
            ) as response:
                text = await response.text("utf-8", errors="replace")
        except aiohttp.ClientHttpProxyError as error:
            raise ProviderError(error.status, f"the proxy refused {self._url}", unreachable=True) from None
        except (aiohttp.ClientError, OSError) as error:
            route = " through the environment's proxy" if self._proxy else ""
            message = f"{self._url}{route}: {str(error) or type(error).__name__}"
            raise ProviderError(None, message, unreachable=isinstance(error, aiohttp.ClientConnectorError)) from None
        if response.status != 200:
            raise ProviderError(response.status, text, response.headers.get("Retry-After"))
        try:
            return read_completion(json.loads(text))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ProviderError(200, f"the body is not a chat completion: {text}") from None

    def listed_price(self) -> None:
        return None

    async def close(self) -> None:
        if self._session:
            await self._session.close()
        self._session = None


def _proxy_for(url: str) -> str | None:
    """Not by aiohttp's `trust_env`, which also sends logins from .netrc, and knows no ranges in NO_PROXY."""
    from urllib.request import getproxies

    if not getproxies():
        return None
    from requests.utils import get_environ_proxies, select_proxy

    proxy: str | None = select_proxy(url, get_environ_proxies(url))
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
