import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { arrivals, onShop } from "../ledger/effects.harness.ts";
import { useHost } from "../host.harness.ts";

const world = useHost();

const EDITOR = `<title>Edit "post"</title>
<script>var save = (what) => fetch("/" + what, { method: "POST" })</script>
<button id=trash onclick="this.remove(); save('trash')"><span>Move to   trash</span></button>
<button id=icon aria-label="Publish" onclick="confirm('Sure?') && save('publish')">★</button>
<form onsubmit="save('unlock'); return false"><label>Passphrase <input type=password></label></form>
<textarea onclick="save('note')">PRIVATE</textarea>
<select onchange="save('pick')"><option>a<option>b</select>
<iframe srcdoc="<button onclick=&quot;parent.save('framed')&quot;>In a frame</button>"></iframe>`;

test("an effect says what was done to cause it, and never what was typed", async () => {
  world.shop.page("/editor", EDITOR);
  const lane = await onShop(world, { effects: "none" }, "/editor");
  const { page } = lane;
  page.on("dialog", (dialog) => void dialog.accept());
  const steps = {
    trash: () => page.click("#trash"),
    publish: () => page.click("#icon"),
    unlock: () => page.locator("input").pressSequentially("PRIVATE\n"),
    note: () => page.click("textarea"),
    framed: () => page.frameLocator("iframe").locator("button").click(),
    pick: () => page.selectOption("select", "b"),
    script: () => page.evaluate("save('script')"),
  };
  const causes = [];
  for (const [name, step] of Object.entries(steps)) {
    await step();
    causes.push((await lane.effect({ url: world.shop.url(`/${name}`) })).cause);
  }
  expect(causes).toEqual([
    `clicked "Move to trash" on "Edit 'post'"`,
    `clicked "Publish" on "Edit 'post'"`,
    `pressed Enter in "Passphrase" on "Edit 'post'"`,
    `clicked something on "Edit 'post'"`,
    `clicked "In a frame" on "Edit 'post'"`,
    "worked a control",
    "ran a script",
  ]);
  const { recordFile } = await world.client.release(lane.id, lane.lease.epoch);
  expect(await readFile(recordFile, "utf8")).toMatch(/^(?!.*PRIVATE).*Move to trash/s);
});

test("a link with the site's token is refused, held or recorded, and a search passes without its token", async () => {
  world.shop.page("/posts", `<title>Posts</title><a href="/trash?post=7&_wpnonce=S3CRET">Trash</a>`);
  for (const [effects, state] of [
    ["none", "denied"],
    ["approve", "held"],
    ["allow", "answered"],
  ]) {
    const lane = await onShop(world, { effects }, "/posts");
    await lane.page.click("a", { noWaitAfter: true });
    const effect = await lane.effect({ state });
    expect(effect).toMatchObject({ method: "GET", cause: 'clicked "Trash" on "Posts"' });
    expect(effect.fields).toContainEqual(expect.objectContaining({ name: "post", value: "7" }));
    expect([JSON.stringify(effect).includes("S3CRET"), arrivals(world, "/trash", "GET")]).toEqual([
      false,
      Number(effects === "allow"),
    ]);
  }
  const { id, lease } = await onShop(world, { effects: "none" }, "/users?s=eve&_wpnonce=1&action=-1");
  expect(world.receiver.journal({ kind: "request", path: "/users" })[0].query).toMatch(
    /^\??s=eve&action=-1$/,
  );
  const { history, effects } = await world.client.release(id, lease.epoch);
  expect([history.filter(({ kind }) => kind === "token-withheld").length, effects]).toEqual([1, []]);
});

test("a form whose hidden field is new at each load is refused while its first submission is on its way", async () => {
  let loads = 0;
  const form = () =>
    `<form method=post action=/book><input type=hidden name=zq value=${++loads}><input name=seat><button>Book</button></form>`;
  world.shop.route("/seats", () => new Response(form(), { headers: { "content-type": "text/html" } }));
  const lane = await onShop(world);
  const book = async (seat, state) => {
    const page = await lane.context.newPage();
    await page.goto(world.shop.url("/seats"));
    await page.fill("[name=seat]", seat);
    await page.click("button", { noWaitAfter: true });
    await lane.effect({ state });
  };
  const hold = world.receiver.hold({ path: "/book" });
  await book("1A", "in-flight");
  await hold.arrived();
  await book("1A", "denied");
  await book("2B", "answered");
  expect(arrivals(world, "/book")).toBe(2);
});

test("what was typed into a password input is masked, whatever its name", async () => {
  world.shop.page(
    "/door",
    "<form method=post action=/><input name=u><input name=p type=password><button>Enter</button></form>",
  );
  const lane = await onShop(world, { effects: "approve" }, "/door");
  await lane.page.fill("[name=u]", "ann");
  await lane.page.fill("[name=p]", "PRIVATE & long");
  await lane.page.click("button", { noWaitAfter: true });
  const effect = await world.client.effect((await lane.effect({ state: "held" })).id);
  expect(effect).toMatchObject({ repeatable: true, request: { body: "u=ann&p=[masked]" } });
  expect(JSON.stringify(effect)).not.toContain("PRIVATE");
});

test("what was typed does not reach a cause through the page's words", async () => {
  const script = `<script>window.go = new Promise((done) => addEventListener("input", done))</script>`;
  world.shop.page(
    "/todos",
    `${script}<button onclick="go.then(() => fetch('/entries', { method: 'POST' }))">Keep</button><input oninput="document.title = 'About ' + value">`,
  );
  const lane = await onShop(world, {}, "/todos");
  await lane.page.click("button");
  await lane.page.fill("input", "PRIVATE");
  await lane.effect({ state: "answered" });
  await lane.page.click("button");
  await expect.poll(async () => (await lane.effects())[1]?.cause).toBe('clicked "Keep" on "About …"');
});
