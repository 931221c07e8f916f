import { expect, onTestFinished, test, vi } from "vitest";
import { connect, useHost } from "../host.harness.ts";
import { OpenPrompts } from "./open-prompts.ts";
import { toolsOf } from "./tools.harness.ts";

const world = useHost();

/** A lane on a page that has links to one that asks for a password. */
async function beforeLock(name) {
  const [start, locked] = [world.shop.url(`/${name}`), world.shop.url(`/${name}-locked`)];
  const withPassword = locked.replace("//", "//ada:right@");
  world.shop.page(
    `/${name}`,
    `<a id=locked href=${locked}>Locked</a><a id=tab target=_blank href=${withPassword}>Tab</a>
    <button id=save onclick="fetch('/${name}-save', { method: 'POST' })">Save</button>`,
  );
  world.shop.route(`/${name}-locked`, ({ headers }) =>
    headers.get("authorization") === `Basic ${btoa("ada:right")}`
      ? new Response(`<img src=${start}-inside>`, { headers: { "content-type": "text/html" } })
      : new Response("Ask the desk", { status: 401, headers: { "www-authenticate": 'Basic realm="a"' } }),
  );
  const { lease } = await world.lane({ effects: "allow" });
  const call = toolsOf(world, lease);
  await call("navigate", { url: start });
  return { lease, call, start, locked, withPassword };
}

test.for(["alone", "shared"])(
  "a page takes clicks straight after one that asked for a password (%s)",
  async (name) => {
    const { lease, call, start, locked } = await beforeLock(name);
    if (name === "shared") await connect(lease);
    const login = { outcome: "login", status: 401, passwordDemand: { scheme: "Basic" } };
    const ways = [
      async () => expect(await call("navigate", { url: locked })).toMatchObject(login),
      async () => expect(await call("back")).toMatchObject(login),
      () => call("click", { selector: "#locked" }),
    ];
    for (const [index, meetLock] of ways.entries()) {
      await meetLock();
      await call("navigate", { url: start });
      await call("click", { selector: "#save" });
      expect(world.receiver.journal({ kind: "request", path: `/${name}-save` })).toHaveLength(index + 1);
    }
  },
);

test("the site's own refusal can be read, and a password in an address still answers it", async () => {
  const typed = await beforeLock("typed");
  await typed.call("navigate", { url: typed.locked });
  expect((await typed.call("snapshot")).snapshot).toContain("Ask the desk");
  expect(await typed.call("navigate", { url: typed.withPassword })).toMatchObject({
    outcome: "done",
    status: 200,
  });

  const linked = await beforeLock("linked");
  await linked.call("click", { selector: "#tab" });
  await world.receiver.waitFor({ path: "/linked-inside" });
});

test.for([
  ["script", "fetch(locked.href)"],
  ["frame", "document.body.append(Object.assign(document.createElement('iframe'), { src: locked.href }))"],
])(
  "input that the browser's prompt for a %s would drop is not said to be done",
  async ([name, expression]) => {
    const { lease, call, start } = await beforeLock(name);
    const saves = () => world.receiver.journal({ kind: "request", path: `/${name}-save` });
    const { page } = await connect(lease);
    const challenged = vi.spyOn(OpenPrompts.prototype, "challenged");
    onTestFinished(() => challenged.mockRestore());
    await page.evaluate(`void ${expression}`);
    await expect.poll(() => challenged).toHaveBeenCalled();

    const kept = { outcome: "not-done", note: expect.stringContaining("password prompt") };
    expect(await call("click", { selector: "#save" })).toMatchObject(kept);
    expect(await call("press", { selector: "#save", key: "Enter" })).toMatchObject(kept);
    expect(saves()).toHaveLength(0);
    await call("navigate", { url: start });
    expect(await call("click", { selector: "#save" })).toMatchObject({ outcome: "done" });
    expect(saves()).toHaveLength(1);
  },
);

test("a prompt that another client answers stops no click", async () => {
  const { lease, call, start, locked } = await beforeLock("answered");
  const { page } = await connect(lease);
  const session = await page.context().newCDPSession(page);
  const authChallengeResponse = { response: "ProvideCredentials", username: "ada", password: "right" };
  session.on(
    "Fetch.requestPaused",
    ({ requestId }) => void session.send("Fetch.continueRequest", { requestId }),
  );
  session.on(
    "Fetch.authRequired",
    ({ requestId }) => void session.send("Fetch.continueWithAuth", { requestId, authChallengeResponse }),
  );
  await session.send("Fetch.enable", { handleAuthRequests: true, patterns: [{ urlPattern: locked }] });
  await call("click", { selector: "#save" });
  expect(await page.evaluate(async (url) => (await fetch(url)).status, locked)).toBe(200);
  expect(await call("click", { selector: "#save" })).toMatchObject({ outcome: "done" });
  expect(world.receiver.journal({ kind: "request", path: `${new URL(start).pathname}-save` })).toHaveLength(
    2,
  );
});
