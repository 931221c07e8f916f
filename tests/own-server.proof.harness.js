// A user's proof about their own server and client, with no lane and no browser. docs/prove/own-proofs.md shows its claim.
import { once } from "node:events";
import { createServer } from "node:http";
import { proves, test } from "laneproof/test";

const order = { site: "shop", method: "POST", path: "/orders" };
const signedOut = { site: "shop", after: { mark: "signed-out" } };
const claim = proves({
  id: "orders-once",
  guarantee: "My server gets an order at most once, and nothing with the session cookie after sign-out.",
  checks: [
    { id: "at-most-once", entries: { ...order, kind: "applied" }, atMost: 1, ran: { ...order, kind: "cut" } },
    { id: "signed-out", entries: { ...signedOut, cookies: { session: true } }, count: 0, ran: signedOut },
  ],
});

async function steps(receiver, { careless }) {
  const server = createServer((_request, response) => response.end("done")).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const upstream = `http://127.0.0.1:${server.address().port}`;
  const shop = await receiver.site("shop", { upstream, scheme: "http", host: "127.0.0.1" });
  const headers = { cookie: "session=1" };
  const post = () => fetch(shop.url("/orders"), { method: "POST", headers });

  const hold = receiver.hold(order, "before-answer");
  const ordering = post().catch(() => careless && post());
  (await hold.arrived()).cut();
  await ordering;

  receiver.mark("signed-out");
  await fetch(shop.url("/account"), careless ? { headers } : {});
}

test("my client is careful", claim, async ({ receiver, proof }) => {
  await steps(receiver, { careless: process.env.REGRESSION === "1" });
  await proof.control("The client's care.", (control) => steps(control.receiver, { careless: true }), {
    browser: false,
  });
});
