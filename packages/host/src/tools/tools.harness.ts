import { HostClient } from "../client/host-client.ts";

const FORM = `<!doctype html><title>Form</title><body style="margin:0;background:#0a0">
<input id="note" aria-label="Note">
<table><tr><td>Secret <input id="secret" type="password" aria-label="Password"></td></tr></table>
<button id="save" onclick="fetch('/save', { method: 'POST', body: note.value })">Save</button>
<form method="post" action="/order"><input id="item" name="item"><button id="order">Order</button></form>
<button id="ask" onclick="fetch('/answer?' + prompt('Who?', 'me'), { method: 'POST' })">Ask</button>
<button id="late" disabled onclick="fetch('/late', { method: 'POST' })">Late</button>
<button id="frame" onclick="requestAnimationFrame(() => (document.title = 'Painted'))">Frame</button>
<a id="file" href="/file">File</a>`;

/** A client of a lease's tools: `call(name, args, signal)`. */
export function toolsOf(world, lease) {
  const client = new HostClient({ url: world.host.url, token: lease.token });
  return (name, args = {}, signal?) => client.tool(name, args, signal);
}

/** Opens a lane that may cause effects, and navigates it to a form. `since` gives the requests from then on. */
export async function onForm(world, declaration = {}) {
  world.shop.page("/form", FORM);
  const after = world.receiver.journal().length;
  const lane = await world.lane({ effects: "allow", ...declaration });
  const call = toolsOf(world, lane.lease);
  const { page } = await call("navigate", { url: world.shop.url("/form") });
  const evaluate = async (expression, on = page) =>
    (await call("cdp", { method: "Runtime.evaluate", params: { expression, returnByValue: true }, page: on }))
      .result.result.value;
  const since = (path) => world.receiver.journal({ kind: "request", path, after });
  return { ...lane, call, page, evaluate, since };
}
