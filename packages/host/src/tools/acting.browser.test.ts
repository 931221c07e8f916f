import { symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { timeoutOnCue, useHost } from "../host.harness.ts";
import { DoorClient } from "./door-client.ts";
import { PageAction } from "./page-action.ts";
import { toolsOf } from "./tools.harness.ts";

const world = useHost();
const paths = ({ effects }) => effects.map(({ url }) => new URL(url).pathname);
const refOf = (snapshot, name) => new RegExp(`"${name}".*?\\[ref=(\\w+)`).exec(snapshot)[1];
const POST = "<script>var post = (path, body) => fetch(path, { method: 'POST', body })</script>";

/** A lane on a page. `read` evaluates an expression there. */
async function onPage(html, declaration = {}) {
  world.shop.page("/acting", `<!doctype html>${POST}${html}`);
  const allow = [world.shop.origin, world.other.origin];
  const lane = await world.lane({ effects: "allow", allow, ...declaration });
  const call = toolsOf(world, lane.lease);
  const { page } = await call("navigate", { url: world.shop.url("/acting") });
  const read = async (expression, on = page) => {
    const params = { expression, returnByValue: true, awaitPromise: true };
    return (await call("cdp", { method: "Runtime.evaluate", params, page: on })).result.result.value;
  };
  return { ...lane, call, page, read };
}

const refusal = (code, text) => ({ code, message: expect.stringContaining(text) });

test("each kind of field takes its value, and what a choice saves is the call's own effect", async () => {
  const [folder, outside] = [await world.folder(), await world.folder()];
  await Promise.all([writeFile(join(folder, "a.txt"), "mine"), writeFile(join(outside, "b.txt"), "theirs")]);
  await symlink(join(outside, "b.txt"), join(folder, "link.txt"));
  world.other.page(
    "/framed",
    `${POST}<select aria-label=Framed onchange="post('/framed-pick')"><option>1<option>2</select>`,
  );
  const { call, read } = await onPage(
    `<select id=size onchange="post('/pick')"><option value=s>Small<option value=l>Large<option disabled>Huge</select>
    <select id=many multiple><option>a<option>b<option>c</select><input id=who value=old><input id=day type=date>
    <input id=box type=checkbox><input id=drawn type=checkbox hidden><label for=drawn>Drawn</label><input id=radio type=radio>
    <input id=file type=file hidden onchange="post('/file', files[0])"><button id=choose onclick="file.click()">Choose</button>
    <div id=editor><textarea id=code onkeydown="keys.push((event.ctrlKey ? '^' : '') + event.key)">x</textarea></div>
    <form method=post action=/sorted><select id=sort onchange="form.submit()"><option>up<option>down</select></form>
    <iframe src="${world.other.url("/framed")}"></iframe><script>var keys = []</script>`,
    { uploads: [folder] },
  );
  const picked = await call("select", { selector: "#size", option: "l" });
  expect([picked.selected, picked.effects]).toMatchObject([["Large"], [{ state: "answered" }]]);
  const framed = refOf((await call("snapshot")).snapshot, "Framed");
  expect(paths(await call("select", { selector: framed, option: "2" }))).toEqual(["/framed-pick"]);
  await expect(call("type", { selector: "#size", text: "Small" })).rejects.toMatchObject(
    refusal("INVALID", '"select"'),
  );

  const values = {
    "#who": "ada",
    "#day": "2030-01-02",
    "#box": true,
    "#drawn": true,
    "#radio": true,
    "#many": ["a", "c"],
  };
  const fields = Object.entries(values).map(([selector, value]) => ({ selector, value }));
  expect(await call("fill", { fields })).toMatchObject({ outcome: "done", filled: Object.keys(values) });
  expect(
    await read(
      "[who.value, day.value, box.checked, drawn.checked, radio.checked, many.selectedOptions.length]",
    ),
  ).toEqual(["ada", "2030-01-02", true, true, true, 2]);
  const half = await call("fill", {
    fields: [
      { selector: "#size", value: "Small" },
      { selector: "#day", value: "PRIVATE" },
      { selector: "#who", value: "bob" },
    ],
  });
  expect(half).toMatchObject({ outcome: "partly-done", filled: ["#size"], effects: [{ state: "answered" }] });
  expect(half.note).toMatch(/^(?!.*PRIVATE).*Field 2 of 3.*2030-12-31/);

  await call("press", { selector: "#editor", text: "é1" });
  await call("press", { key: "ctrl+A" });
  expect(await read("[code.value, keys, code.selectionEnd - code.selectionStart]")).toEqual([
    "xé1",
    ["1", "^Control", "^a"],
    3,
  ]);

  expect(paths(await call("upload", { selector: "#file", paths: ["a.txt"] }))).toEqual(["/file"]);
  await read("file.value = ''");
  expect((await call("click", { selector: "#choose" })).note).toContain('"upload"');
  expect(paths(await call("upload", { selector: "#choose", paths: [join(folder, "a.txt")] }))).toEqual([
    "/file",
  ]);
  for (const path of [join(outside, "b.txt"), "link.txt", "missing.txt"])
    await expect(call("upload", { selector: "#file", paths: [path] })).rejects.toMatchObject(
      refusal("SCOPE_DENIED", "upload folders"),
    );
  expect(await read("file.files[0].text()")).toBe("mine");
  expect(paths(await call("select", { selector: "#sort", option: "down" }))).toEqual(["/sorted"]);
});

test("the pointer hovers, drags, scrolls and clicks in a background page, where a menu outlasts the call", async () => {
  const { call, read } = await onPage("");
  world.shop.page(
    "/pointer",
    `<!doctype html>${POST}<style>#item { display: none } #menu:hover #item { display: block }</style>
    <script>var seen = []; onblur = () => popup.remove()</script>
    <div id=menu>Menu<button id=item onclick="post('/item')">Item</button></div><p id=popup>Open</p>
    <p id=row ondblclick="seen.push('double')" oncontextmenu="seen.push('right ' + event.shiftKey); return false">Row</p>
    <p id=card draggable=true>Card</p><p id=knob onmousedown="onmouseup = (up) => seen.push(up.x - event.x); return false">Knob</p>
    <div id=list style="height:50px;overflow:auto" onscroll="post('/more')"><p style="height:500px;margin:0">Long</div>
    <p style="height:3000px"></p><p id=bin ondragover="return false" ondrop="post('/drop')">Bin</p>`,
  );
  const { page } = await call("preview", { url: world.shop.url("/pointer") });
  const act = (name, args) => call(name, { page, ...args });
  await act("hover", { selector: "#menu" });
  expect((await act("snapshot")).snapshot).toMatch(/Item.*Open/s);
  expect(paths(await act("click", { selector: "#item" }))).toEqual(["/item"]);
  await act("click", { selector: "#row", double: true });
  await act("click", { selector: "#row", button: "right", modifiers: ["Shift"] });
  expect(await read("seen", page)).toEqual(["double", "right true"]);
  const listed = await act("scroll", { selector: "#list p", to: "bottom" });
  expect([listed.scroll, paths(listed)]).toEqual([
    { x: 0, y: 450, maxX: 0, maxY: 450, moved: true },
    ["/more"],
  ]);
  expect(await act("scroll", { direction: "up" })).toMatchObject({ scroll: { y: 0, moved: false } });
  expect(paths(await act("drag", { selector: "#card", to: "#bin" }))).toEqual(["/drop"]);
});

test("an action that was never sent says so and why, and does not quote what was to be typed", async () => {
  const { call, read } = await onPage(`<script>var clicks = 0; onclick = () => clicks++</script>
    <button id=gone>Gone</button><input id=hidden hidden><input id=inert inert><button id=off disabled>Off</button><select><option value=s>Small</select>
    <p style="position:relative"><button id=buy>Buy</button><span id=wall style="position:absolute;inset:0"></span></p>`);
  const gone = refOf((await call("snapshot")).snapshot, "Gone");
  await read("gone.remove()");
  await expect(call("click", { selector: gone })).rejects.toMatchObject(refusal("INVALID", "stale"));
  await expect(call("click", { selector: "button" })).rejects.toMatchObject(
    refusal("INVALID", "Nothing was done"),
  );
  const cases = [
    ["click", { selector: "#buy" }, /covered by .*wall/],
    ["click", { selector: "#off" }, /disabled/],
    ["hover", { selector: "#none" }, /No element matches/],
    ["type", { selector: "#hidden", text: "PRIVATE" }, /hidden/],
    ["type", { selector: "#inert", text: "PRIVATE" }, /inert/],
    ["select", { selector: "select", option: "PRIVATE" }, /offers: "Small" \(value "s"\)/],
  ];
  for (const [name, args, why] of cases) {
    // On a slow machine the time may run out before the page has answered, which is also said.
    let result;
    for (let timeoutMs = 200; !result || result.note.includes("in time"); timeoutMs *= 2) {
      result = await call(name, Object.assign(args, { timeoutMs }));
      expect(result).toMatchObject({ outcome: "not-done", effects: [] });
    }
    expect(result.note).toMatch(why);
    expect(result.note).not.toContain("PRIVATE");
  }
  expect(await read("clicks")).toBe(0);
});

test.for([
  ["type", "inert", "not-done"],
  ["press", "inert", "not-done"],
  ["type", "", "unknown"],
])(
  "when time runs out before the page answers the script of %s (%s), it is %s",
  async ([name, state, outcome]) => {
    const { call } = await onPage(`<input ${state}>`);
    const { timeoutMs, expire } = timeoutOnCue();
    onTestFinished(() => void vi.restoreAllMocks());
    vi.spyOn(PageAction.prototype, "dispatching").mockImplementationOnce(function (answered) {
      this.dispatching(answered);
      // The browser is heard again only once Playwright has given up.
      const heard = vi.spyOn(DoorClient.prototype, "emit").mockReturnValue(true);
      const hearAgain = () => {
        const missed = heard.mock.calls.map((args, at) => [heard.mock.contexts[at], args]);
        heard.mockRestore();
        for (const [door, args] of missed) door.emit(...args);
      };
      void this.settled.then(() => setImmediate(hearAgain));
      expire();
    });
    expect(await call(name, { selector: "input", text: "a", timeoutMs })).toMatchObject({ outcome });
  },
);

test("history, new tabs, a password prompt and a refused download are told as they are", async () => {
  const challenge = (scheme) => () =>
    new Response("who", { status: 401, headers: { "www-authenticate": scheme } });
  world.shop.route("/basic", challenge('Basic realm="staging"'));
  world.other.route("/digest", challenge('Digest realm="a", nonce="b"'));
  world.shop.route(
    "/export",
    () => new Response("a,b", { headers: { "content-disposition": "attachment" } }),
  );
  world.shop.route(
    "/ordered",
    () =>
      new Response("<a href=/next>Next</a>", {
        headers: { "content-type": "text/html", "cache-control": "no-store" },
      }),
  );
  const { call, read } =
    await onPage(`<a id=tab target=_blank href=/tab>Tab</a><a id=plain href=/plain>Plain</a><a id=part href=#part>Part</a>
    <a id=locked href=/basic>Locked</a><form method=post action=/ordered><button id=order>Order</button></form>
    <iframe name=inner></iframe><a id=framed target=inner href="${world.other.url("/digest")}">Framed</a>`);
  const start = world.shop.url("/acting");
  for (const args of [{}, { forward: true }]) expect((await call("back", args)).outcome).toBe("not-done");
  await call("click", { selector: "#part" });
  expect(await call("back")).toMatchObject({ outcome: "done", url: start });

  const slowTab = world.receiver.hold({ path: "/tab" });
  expect((await call("click", { selector: "#tab" })).newPages).toMatchObject([
    { url: world.shop.url("/tab") },
  ]);
  (await slowTab.arrived()).release();
  const { newPages } = await call("click", { selector: "#plain", modifiers: ["ControlOrMeta"] });
  expect(newPages).toMatchObject([{ url: world.shop.url("/plain") }]);
  const hold = world.receiver.hold({ path: "/cue" });
  await read("void (tab.onclick = () => (fetch('/cue').then(() => open('/late')), false))");
  expect((await call("click", { selector: "#tab" })).newPages).toBeUndefined();
  (await hold.arrived()).release();
  await world.receiver.waitFor({ path: "/late" });
  expect((await call("snapshot")).newPages).toMatchObject([{ url: world.shop.url("/late") }]);

  const demands = async (selector) => {
    const told = [await call("click", { selector }), await call("snapshot")];
    return told.flatMap(({ passwordDemand }) => passwordDemand ?? []);
  };
  expect(await demands("#framed")).toEqual([{ origin: world.other.origin, scheme: "Digest" }]);
  // The browser's own prompt would keep this waiting, and swallow the next click.
  await read("void (plain.onclick = () => (fetch('/basic', { method: 'POST' }), false))");
  expect(await demands("#plain")).toEqual([{ origin: world.shop.origin, scheme: "Basic" }]);
  expect(await demands("#locked")).toEqual([{ origin: world.shop.origin, scheme: "Basic" }]);
  expect(await call("back")).toMatchObject({ outcome: "done", url: start, status: 200 });
  expect(await call("back", { forward: true })).toMatchObject({ outcome: "login" });
  expect(await call("navigate", { url: world.shop.url("/basic") })).toMatchObject({
    outcome: "login",
    status: 401,
    note: expect.stringMatching(/secret.*request_human/),
  });
  await expect(call("navigate", { url: world.shop.url("/export") })).rejects.toMatchObject(
    refusal("SCOPE_DENIED", "--downloads"),
  );

  expect(await call("navigate", { url: start })).toMatchObject({ url: start, status: 200 });
  for (const selector of ["#order", "text=Next"]) {
    const clicked = await call("click", { selector, timeoutMs: 20_000 });
    expect(clicked.outcome, JSON.stringify(clicked)).toBe("done");
  }
  expect(await call("back")).toMatchObject({ outcome: "partly-done", effects: [] });
  expect(world.receiver.journal({ kind: "request", path: "/ordered" })).toHaveLength(1);
});

test("two agents on one lease keep their refs, effects and approvals apart", async () => {
  const {
    call,
    page: first,
    read,
  } = await onPage(
    `<button onclick="post('/save' + location.search.replace('?', '/'))">Save</button>
    <form method=post action=/form><input onkeydown="event.ctrlKey && event.key === 's' && post('/shortcut')" onclick="document.title = event.ctrlKey"></form>`,
    { effects: "approve", rules: [{ url: "/save", effect: "allow" }] },
  );
  const { page: second } = await call("preview", { url: world.shop.url("/acting?b") });
  const [a, b] = [
    refOf((await call("snapshot", { page: first })).snapshot, "Save"),
    refOf((await call("snapshot", { page: second })).snapshot, "Save"),
  ];
  await expect(call("click", { selector: b })).rejects.toMatchObject(refusal("INVALID", second));
  expect((await call("snapshot")).note).toContain("connected page");

  const hold = world.receiver.hold({ path: "/save" }, "before-answer");
  const slow = call("click", { page: first, selector: a });
  const request = await hold.arrived();
  const held = await call("click", { page: second, selector: b });
  expect([held.outcome, paths(held), held.otherEffects]).toEqual(["held", ["/save/b"], undefined]);
  request.release();
  const done = await slow;
  expect([done.outcome, paths(done), done.otherEffects]).toEqual(["done", ["/save"], undefined]);

  // A chord that an approval cuts short leaves no key held down.
  expect((await call("press", { page: second, selector: "input", key: "Control+s" })).outcome).toBe("held");
  await call("click", { page: second, selector: "input" });
  expect(await read("document.title", second)).toBe("false");
  expect((await call("press", { page: second, key: "Enter" })).outcome).toBe("held");
  expect(await call("snapshot", { page: second })).toMatchObject({ outcome: "held", effects: [] });
});

test("a save that outlasts its call blocks its repeat, whatever another agent on the lease has read", async () => {
  const { call, page, read } = await onPage(
    `<button onclick="post('/outlasting', performance.now()).then((answer) => answer.text()).then(() => saved.postMessage(0))">Save</button>
    <script>var saved = new BroadcastChannel('saved'), told = new Promise((resolve) => (saved.onmessage = resolve))</script>`,
    { effects: "approve" },
  );
  const { page: other } = await call("preview", { url: world.shop.url("/acting?b") });
  const save = async () => (await call("click", { page, selector: "button" })).effects[0];
  await world.client.approve((await save()).id);
  await read("told.then(() => 0)", other);
  await call("pages");
  expect((await call("effects", { wait: true })).effects).toMatchObject([{ state: "answered" }]);
  expect(await save()).toMatchObject({ state: "denied", reason: expect.stringContaining("repeat") });
  expect(await save()).toMatchObject({ state: "held" });
});
