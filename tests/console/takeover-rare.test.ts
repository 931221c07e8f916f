import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Screencast } from "../../packages/host/src/console-server/screencast.ts";
import { at, FILE, hasKeys, html, listenTo, TELL, useTakeovers } from "./takeover.harness.ts";

const { world, signedIn, serve, atPage } = useTakeovers();
const soak = test.runIf(import.meta.env.MODE === "soak");
const FORM = (action) =>
  `<title>Cart</title><form method=post action=${action}><button>Order</button></form>`;

const PAINTED =
  "<script>requestAnimationFrame(() => requestAnimationFrame(() => fetch('/painted')))</script>";

function ordersAt(site, path) {
  const orders = [];
  site.route(path, ({ method }) => {
    orders.push(method);
    return html(
      `<title>${method} ${orders.length}</title><button onclick=location.reload()>Again</button>${PAINTED}`,
    );
  });
  return orders;
}

/** A person holds a lane whose page has a form, and is under a service worker with that script. */
async function atCartOfWorker(folder, script) {
  const worker = `onactivate = (event) => event.waitUntil(clients.claim()); ${script}`;
  world.shop.route(
    `${folder}/worker.js`,
    () => new Response(worker, { headers: { "content-type": "text/javascript" } }),
  );
  serve(`${folder}/cart`, FORM(`${folder}/order`));
  serve(
    `${folder}/install`,
    `<script>navigator.serviceWorker.oncontrollerchange = () => location.replace('cart');
    navigator.serviceWorker.register('worker.js')</script>`,
  );
  serve("/start", "<title>Start</title>");
  const held = await atPage("/start");
  await held.person.takeOver("reload");
  await held.page.getByLabel("Address").fill(world.shop.url(`${folder}/install`));
  await held.keyboard.press("Enter");
  await held.person.tab("Cart").waitFor();
  return held;
}

soak(
  "the agent's own POST, in a kept page and through a service worker, is not repeated unasked",
  async () => {
    const orders = ordersAt(world.shop, "/sw/order");
    const script = `const anew = async (form) => fetch(form.url, { method: "POST", body: await form.blob() });
      onfetch = (event) => event.respondWith((event.request.method === "POST" ? anew : fetch)(event.request))`;
    world.shop.route(
      "/sw/worker.js",
      () => new Response(script, { headers: { "content-type": "text/javascript" } }),
    );
    serve("/sw/cart", `${FORM("/sw/order")}<script>navigator.serviceWorker.register('worker.js')</script>`);
    const { lane, person, page, keyboard, question } = await atPage("/sw/cart", { effects: "allow" });
    await lane.page.click("button");
    await person.tab("POST 1").waitFor();
    await person.takeOver("keep");
    await person.button("Reload").click();
    await question("Send the form again?").waitFor();
    await keyboard.press("Escape");
    await hasKeys(page);
    await person.button("Back").click();
    await person.tab("Cart").waitFor();
    await person.button("Forward").click();
    await question("Send the form again?").waitFor();
    await person.handBack();

    await person.takeOver("reload");
    const go = async (url) => (await page.getByLabel("Address").fill(url), keyboard.press("Enter"));
    await go(world.shop.url("/sw/cart"));
    await person.tab("Cart").waitFor();
    await world.receiver.waitFor({ path: "/sw/worker.js", kind: "answered" });
    await person.click(...at(0));
    await person.tab("POST").waitFor();
    await keyboard.press("F5");
    await question("Send the form again?").waitFor();
    expect(orders.filter((method) => method === "POST")).toHaveLength(2);
  },
);

test("a form that a service worker sends on to other addresses is repeated only after a yes", async () => {
  const [checks, orders] = [ordersAt(world.shop, "/api/check"), ordersAt(world.shop, "/api/order")];
  const script = `const sendOn = async (form) => {
      const body = await form.blob();
      await fetch("/api/check", { method: "PUT", body }).catch(() => undefined);
      return fetch("/api/order", { method: "POST", body });
    };
    onfetch = (event) => { if (event.request.method === "POST") event.respondWith(sendOn(event.request)) }`;
  const { person, page, keyboard, question } = await atCartOfWorker("/on", script);
  await person.click(...at(0));
  await person.tab("POST 1").waitFor();
  await world.receiver.waitFor({ path: "/painted" });

  // The page's own script reloads, which only the door can stop.
  await person.click(...at(0));
  await question("Send the form again?").waitFor();
  await keyboard.press("Escape");
  await hasKeys(page);
  await page.getByRole("progressbar").waitFor({ state: "detached" });
  await person.button("Reload").click();
  await person.button("Send again").click();
  await person.tab("POST 2").waitFor();
  await person.handBack();
  expect([checks, orders]).toEqual([
    ["PUT", "PUT"],
    ["POST", "POST"],
  ]);
});

test("a form that a service worker answers at once, and sends later, is repeated only after a yes", async () => {
  const orders = ordersAt(world.shop, "/later/send");
  const script = `let count = 0;
    const page = (text) => new Response(text, { headers: { "content-type": "text/html" } });
    onmessage = (event) => event.waitUntil(fetch("send", { method: "POST" }));
    onfetch = (event) => { if (event.request.method === "POST") event.respondWith(page(
      "<title>Queued " + ++count + "</title><script>navigator.serviceWorker.controller.postMessage(0)</script>")) }`;
  serve("/later/order", "<title>No form</title>");
  const { person, page, keyboard, question } = await atCartOfWorker("/later", script);
  const sent = (count) => expect.poll(() => orders).toHaveLength(count);
  const refuse = async (button) => {
    await person.button(button).click();
    await question("Send the form again?").waitFor();
    await keyboard.press("Escape");
    await hasKeys(page);
  };
  await person.click(...at(0));
  await person.tab("Queued 1").waitFor();
  await sent(1);
  await refuse("Reload");
  await person.button("Back").click();
  await person.tab("Cart").waitFor();
  await refuse("Forward");

  await person.button("Forward").click();
  await person.button("Send again").click();
  await person.tab("Queued 2").waitFor();
  await sent(2);
  await person.button("Reload").click();
  await person.button("Open the address without the form").click();
  await person.tab("No form").waitFor();
  serve("/later/order", "<title>Reloaded</title>");
  await person.button("Reload").click();
  await person.tab("Reloaded").waitFor();
  await person.handBack();
  expect(orders).toEqual(["POST", "POST"]);
});

soak(
  "a frame of another site that reloads the answer to its form asks too, and its edits are seen",
  async () => {
    const orders = ordersAt(world.other, "/order");
    serve("/inner", `${FORM("/order")}<div contenteditable></div>`, world.other);
    serve("/outer", `<iframe style=height:200px src=${world.other.url("/inner")}></iframe>`);
    const { person, page, keyboard, question } = await atPage("/outer", {
      allow: [world.shop.origin, world.other.origin],
    });
    await person.takeOver("reload");
    await person.click(...at(1));
    await keyboard.type("a note");
    await keyboard.press("F5");
    await question("Reload this page?").waitFor();
    await keyboard.press("Escape");
    await hasKeys(page);
    await person.click(...at(0));
    await expect.poll(() => orders).toEqual(["POST"]);
    await world.receiver.waitFor({ site: "other", path: "/painted" });
    await person.click(...at(0));
    await question("Send the form again?").waitFor();
    expect(orders).toEqual(["POST"]);
    await person.button("Send again").click();
    await expect.poll(() => orders).toEqual(["POST", "POST"]);
  },
);

soak("a form that was refused is loaded by GET once its origin is admitted, also by the dialog", async () => {
  const orders = ordersAt(world.other, "/saml");
  serve("/out", FORM(world.other.url("/saml")));
  const lane = await world.drive({ effects: "allow" });
  await lane.page.goto(world.shop.url("/out"));
  await lane.page.click("button");
  await lane.page.getByText("is outside this lane").waitFor();
  const person = await signedIn();
  await person.takeOver("keep", world.other.origin);
  await person.tab("GET 1").waitFor();
  expect(orders).toEqual(["GET"]);
});

soak("a script's request goes on after the password, and a download can be given to a page", async () => {
  const told = listenTo(world.shop);
  const challenge = { status: 401, headers: { "www-authenticate": "Basic" } };
  world.shop.route("/data", ({ headers }) =>
    headers.has("authorization") ? new Response("data") : new Response("", challenge),
  );
  world.shop.route(
    "/bill",
    () => new Response("due", { headers: { "content-disposition": "attachment; filename=bill.txt" } }),
  );
  serve(
    "/app",
    `${TELL}<button onclick="fetch('/data').then((r) => r.text()).then(tell)">Load</button><a href=/bill>Bill</a>${FILE}`,
  );
  const uploads = await world.folder();
  for (let n = 0; n < 20; n++) await writeFile(join(uploads, `scan-${n}.txt`), "");
  const { lane, person, page, keyboard } = await atPage("/app", { downloads: true, uploads: [uploads] });
  await person.takeOver("reload");
  await person.click(...at(0));
  await page.getByLabel("User name").fill("ada");
  await person.button("Sign in").click();
  await person.click(...at(1));
  await expect
    .poll(async () => JSON.stringify(await world.client.history(lane.id)))
    .toContain('"downloaded"');
  await person.click(...at(2));
  await page.getByRole("searchbox").waitFor();
  await keyboard.type("BILL");
  await page.getByRole("radio").check();
  await person.button("Choose").click();
  await expect.poll(() => told).toEqual(["data", "bill.txt due"]);
});

test("the picture follows a resize whose frames the browser has dropped", async () => {
  serve("/start", "<title>Start</title>");
  const { person, page } = await atPage("/start");
  await person.takeOver("reload");
  await page.locator("[data-fitted=true]").waitFor();
  const before = await person.view.getAttribute("src");
  const { hear } = Object.getOwnPropertyDescriptors(Screencast.prototype);
  const starts = vi.spyOn(Screencast.prototype, "start");
  let resized = false;
  vi.spyOn(Screencast.prototype, "hear").mockImplementation(function (event) {
    if (event.method === "Page.frameResized") {
      resized = true;
      starts.mockClear();
    }
    const isDropped = event.method === "Page.screencastFrame" && !(resized && starts.mock.calls.length > 0);
    if (!isDropped) hear.value.call(this, event);
  });
  onTestFinished(() => void vi.restoreAllMocks());
  await page.setViewportSize({ width: 1100, height: 650 });
  await expect.poll(() => person.view.getAttribute("src")).not.toBe(before);
  await page.locator("[data-fitted=true]").waitFor();
});
