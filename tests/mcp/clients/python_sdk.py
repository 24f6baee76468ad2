"""Drives the official Python SDK, 1.x or 2.x, and prints what it saw. Arguments: the URL, a key and a page."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager

from mcp.client.streamable_http import streamable_http_client

import mcp


@asynccontextmanager
async def connect(url):
    if hasattr(mcp, "Client"):
        async with mcp.Client(url) as client:
            yield client, client.protocol_version
    else:
        async with streamable_http_client(url) as (read, write, _), mcp.ClientSession(read, write) as client:
            yield client, (await client.initialize()).protocolVersion


async def failure(attempt):
    try:
        await attempt
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        return [error.error.code, error.error.data["code"]]


async def connect_only(url):
    async with connect(url):
        pass


async def main(url, key, page):
    async with connect(f"{url}?apiKey={key}") as (client, revision):
        calls = [
            ("kaiwu_search", {"query": "高山茶", "search_depth": "fast"}),
            ("kaiwu_extract", {"urls": [page]}),
            ("kaiwu_search", {}),
        ]
        return {
            "revision": revision,
            "tools": [tool.name for tool in (await client.list_tools()).tools],
            "results": [(await client.call_tool(*call)).model_dump(by_alias=True) for call in calls],
            "unknownTool": await failure(client.call_tool("nothing", {})),
            "badKey": await failure(connect_only(f"{url}?apiKey=kw_no")),
        }


print(json.dumps(asyncio.run(main(*sys.argv[1:]))))
