"""Runs our scripts in a frame, in a world of their own, where the page cannot replace the built-ins."""

import json
from importlib.resources import files
from typing import Any

from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError


def source_of(*names: str) -> str:
    return "".join(files(__package__).joinpath(f"{name}.js").read_text() for name in names)


async def new_world(session: CDPSession, frame_id: str) -> int:
    world: int = (await session.send("Page.createIsolatedWorld", {"frameId": frame_id}))["executionContextId"]
    return world


async def call(session: CDPSession, world: int, source: str, function: str, *arguments: object) -> Any:
    """Calls a function of the source, which gives JSON: that passes far quicker as one string."""
    expression = f"(() => {{ {source}; return {function}(...{json.dumps(arguments)}) }})()"
    reply = await session.send("Runtime.evaluate", {"expression": expression, "contextId": world})
    return json.loads(_value(reply))


async def call_on_owner(session: CDPSession, world: int, frame_id: str, function: str) -> Any:
    """Calls a function on the element that holds a frame. `world` is one of the element's own frame."""
    owner = await session.send("DOM.getFrameOwner", {"frameId": frame_id})
    node = {"backendNodeId": owner["backendNodeId"], "executionContextId": world}
    element = (await session.send("DOM.resolveNode", node))["object"]["objectId"]
    request = {"objectId": element, "functionDeclaration": function, "returnByValue": True}
    return _value(await session.send("Runtime.callFunctionOn", request))


def _value(reply: dict[str, Any]) -> Any:
    if "exceptionDetails" in reply:
        raise PlaywrightError(f"the page could not be read: {reply['result'].get('description')}")
    return reply["result"]["value"]
