// Drives the official TypeScript SDK and prints what it saw. Arguments: the URL, a key, a page and 1, 2 or auto.
const [url, key, page, version] = process.argv.slice(-4);
const { Client, StreamableHTTPClientTransport } =
  version === "1"
    ? {
        ...(await import("@modelcontextprotocol/sdk/client/index.js")),
        ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
      }
    : await import("@modelcontextprotocol/client");

async function connect(secret) {
  const options = version === "auto" ? { versionNegotiation: { mode: "auto" } } : {};
  const client = new Client({ name: "test", version: "1" }, options);
  const requestInit = { headers: { Authorization: `Bearer ${secret}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  return client;
}

const failure = (attempt) => attempt.then(() => null, (error) => [error.code, error.data?.code]);
const client = await connect(key);
const call = (name, given) => client.callTool({ name, arguments: given });
const seen = {
  revision: client.transport.protocolVersion,
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  results: [
    await call("kaiwu_search", { query: "高山茶", search_depth: "fast" }),
    await call("kaiwu_extract", { urls: [page] }),
    await call("kaiwu_search", {}),
  ],
  unknownTool: await failure(call("nothing", {})),
  badKey: await failure(connect("kw_no")),
};
await client.close();
console.log(JSON.stringify(seen));
