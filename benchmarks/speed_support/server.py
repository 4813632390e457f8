"""A stand-in judge on loopback. It prints its port; POST /control?delay=S gives the calls since the last time."""

import asyncio
import json
import socket

from aiohttp import web

state = {"delay": 0.0, "calls": 0}
GRADE = json.dumps({"reason": "A stand-in grade.", "score": 2, "pass": True})


async def complete(request):
    body = await request.json()
    state["calls"] += 1
    await asyncio.sleep(state["delay"])
    message = {"role": "assistant", "content": GRADE}
    if tools := body.get("tools"):
        function = {"name": tools[0]["function"]["name"], "arguments": GRADE}
        message = {"role": "assistant", "tool_calls": [{"id": "t", "type": "function", "function": function}]}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if tools else "stop"}
    usage = {"prompt_tokens": 200, "completion_tokens": 20, "total_tokens": 220}
    return web.json_response(
        {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}
    )


async def control(request):
    calls = state["calls"]
    state.update(delay=float(request.query.get("delay", state["delay"])), calls=0)
    return web.json_response(calls)


if __name__ == "__main__":
    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", complete), web.post("/control", control)])
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(listener.getsockname()[1], flush=True)
    web.run_app(app, sock=listener, print=None, access_log=None, shutdown_timeout=0)
