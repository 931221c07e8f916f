const output = document.querySelector("output");
const words = () => document.querySelector("#words").value;
const post = (path, body, headers) =>
  fetch(path, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
  }).then((answer) => answer.text());

const socket = new WebSocket(`ws://${location.host}/live`);
const opened = new Promise((resolve) => socket.addEventListener("open", resolve));
const ask = (message) =>
  new Promise((resolve) => {
    socket.addEventListener("message", resolve, { once: true });
    socket.send(JSON.stringify(message));
  });

const actions = {
  find: () => post("/api", { z: "ls", words: words() }),
  add: () => post("/api", { z: "mk", words: words() }),
  remove: () => confirm("Sure?") && post("/notes/7", {}, { "x-http-method-override": "DELETE" }),
  settings: () => post("/panel", { colour: 1 }),
  locked: () => post("/locked", { id: 1 }),
  count: () => ask({ type: "tally" }),
  drop: () => ask({ type: "zap" }),
};
for (const [id, action] of Object.entries(actions)) {
  document.getElementById(id).addEventListener("click", () => {
    output.textContent = "";
    void Promise.resolve(action()).then(() => (output.textContent = id));
  });
}

// The server never answers this one.
if (location.search.includes("poll")) void fetch("/news");
void Promise.all([opened, post("/feed/a81f03c97be2d45f", { page: 1 }), post("/state", { tab: 1 })]).then(
  () => (output.textContent = "ready"),
);
