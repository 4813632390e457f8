"""litellm's record of one call, without the work that nobody here reads. Importing this imports litellm."""

from datetime import datetime
from typing import Any
from uuid import uuid4

from litellm.litellm_core_utils.litellm_logging import Logging


class QuietRecord(Logging):  # type: ignore[misc]
    """litellm's own prices each reply twice and builds a log entry for callbacks, which is most of a call's CPU."""

    def __init__(self, model: str, messages: Any, *, priced: bool) -> None:
        super().__init__(
            model=model,
            messages=messages,
            stream=False,
            call_type="acompletion",
            start_time=datetime.now(),
            litellm_call_id=str(uuid4()),
            function_id="",
        )
        self._priced = priced

    def response_cost_calculator(self, *args: Any, **kwargs: Any) -> Any:
        return super().response_cost_calculator(*args, **kwargs) if self._priced else None

    def success_handler(self, *args: Any, **kwargs: Any) -> None:
        """Callbacks that a recommender gave to litellm are not told of a judge's call."""

    async def async_success_handler(self, *args: Any, **kwargs: Any) -> None:
        """Nor are its asynchronous ones."""
