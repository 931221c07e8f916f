const element = (id) => document.getElementById(id);
const show = (id) => (text) => (element(id).textContent = text);
const track = (event) => navigator.sendBeacon("/analytics/events", event);

async function call(method, path, value, signal) {
  const headers = { "content-type": "application/json" };
  const answer = await fetch(path, { method, headers, body: JSON.stringify(value), signal });
  return answer.ok ? answer.text() : `Error ${answer.status}`;
}

/** Each input aborts the request of the one before it. */
function onInput(id, request, shown) {
  let last = new AbortController();
  element(id).addEventListener("input", ({ target }) => {
    last.abort();
    last = new AbortController();
    track("typed");
    request(target.value, last.signal).then(show(shown), () => undefined);
  });
}

onInput("search", (text, signal) => call("POST", "/api/search", text, signal), "hits");
onInput("draft", (text, signal) => call("PUT", "/api/drafts/1", text, signal), "saved");
element("publish").addEventListener("click", () => {
  void call("POST", "/graphql", { query: "mutation Publish { publish(id: 1) }" }).then(show("published"));
});

// Two parts of the page ask the same question at once.
for (const id of ["title", "title"])
  void call("POST", "/graphql", { query: "query Note { note(id: 1) { title } }" }).then(show(id));

track("view");
track("view");
addEventListener("pagehide", () => track("left"));

const socket = new WebSocket("/live");
socket.addEventListener("open", () => socket.send("online"));
socket.addEventListener("message", ({ data }) => show("presence")(data));

for (;;) show("news")(await call("POST", "/api/poll", "next"));
