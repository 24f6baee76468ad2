"""MCP requests as clients write them."""

import json

NEWEST = "2026-07-28"
META = {"io.modelcontextprotocol/protocolVersion": NEWEST, "io.modelcontextprotocol/clientCapabilities": {}}


def message(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def tool_call(name, id=1, **arguments):
    return message("tools/call", id, name=f"kaiwu_{name}", arguments=arguments)


def replies(response):
    if response.headers["Content-Type"] == "application/json":
        return [response.json()]
    frames = response.text.split("\n\n")[:-1]
    assert all(frame.startswith("event: message\ndata: ") for frame in frames)
    return [json.loads(frame.partition("data: ")[2]) for frame in frames]


def send(client, body, url="/mcp", **options):
    [reply] = replies(client.post(url, content=json.dumps(body), **options))
    return reply


def post_newest(client, body, meta=META, **changed_headers):
    headers = {
        "MCP-Protocol-Version": NEWEST,
        "Mcp-Method": body["method"],
        "Mcp-Name": body["params"].get("name"),
        **changed_headers,
    }
    described = {**body, "params": {**body["params"], "_meta": meta}}
    return client.post("/mcp", json=described, headers={k: v for k, v in headers.items() if v})


def use(client, name, *, fails=False, **arguments):
    result = send(client, tool_call(name, **arguments))["result"]
    [content] = result["content"]
    assert result["isError"] is fails, content["text"]
    return content["text"]
