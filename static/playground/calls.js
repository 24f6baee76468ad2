// Runs an operation through the dashboard's session.

import { say, setup } from "./page.js";

const ROOT = "/dashboard/playground";
const OWN_ORGANISATION = { "X-Organisation": setup.organisation }; // Another tab may have switched since.

// Yields [name, data]: "head", any events of the operation's own, and then "done" or "error".
export async function* call(path, body, signal) {
  try {
    const response = await post(path, body, signal);
    if (!response.ok) return yield ["error", { error: refusal(response) }];
    for await (const event of events(response.body)) {
      yield event;
      if (event[0] === "done" || event[0] === "error") return;
    }
  } catch {
    if (signal?.aborted) return;
  }
  yield ["error", { error: say("offline") }];
}

// The reply alone. Throws the API's message.
export async function replyOf(path, body) {
  for await (const [name, data] of call(path, body)) {
    if (name === "done") return data;
    if (name === "error") throw new Error(messageOf(data));
  }
}

export const messageOf = (error) => error.message ?? error.error;

// A call that was stopped takes a moment to reach the log.
export async function receiptOf(requestId, tries = 5) {
  const receipt = await fetch(`${ROOT}/receipt/${requestId}`, { headers: OWN_ORGANISATION })
    .then((reply) => reply.json()).catch(() => null);
  if (receipt?.credits !== null || tries === 1) return receipt;
  await new Promise((resolve) => setTimeout(resolve, 300));
  return receiptOf(requestId, tries - 1);
}

function post(path, body, signal) {
  const headers = {
    "Content-Type": "application/json",
    "X-CSRFToken": document.querySelector("#pg-form [name=csrfmiddlewaretoken]").value,
    ...OWN_ORGANISATION,
  };
  const options = { method: "POST", headers, body: JSON.stringify(body), redirect: "manual", signal };
  return fetch(`${ROOT}/run${path}`, options);
}

function refusal({ type, status }) {
  const stale = type === "opaqueredirect" || status === 403 || status === 404;
  return stale ? say("reload") : say("serverFailed", { status });
}

async function* events(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const blocks = (unfinished + read.value).split("\n\n");
    unfinished = blocks.pop();
    for (const block of blocks) {
      const [, name, data] = /^event: (\w+)\ndata: (.*)$/s.exec(block) ?? [];
      if (name) yield [name, JSON.parse(data)];
    }
  }
}
