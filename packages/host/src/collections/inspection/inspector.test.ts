import { startReceiver } from "@laneproof/receiver";
import { afterAll, expect, test } from "vitest";
// The built one, because Node 20 cannot start a thread from TypeScript.
import { Inspector } from "../../../dist/collections/inspection/inspector.js";

const receiver = await startReceiver();
const site = await receiver.site("inspection", { host: "127.0.0.1" });
afterAll(() => receiver.close());

const inspector = new Inspector([receiver.ca]);
const content = (title, url = "https://a.example/") => ({
  name: "n",
  tabs: [{ url, title }],
  activeIndex: 0,
});
const SECRET = `xoxb-${"1".repeat(12)}-${"2".repeat(12)}-${"a".repeat(24)}`;

function endpoint(path, answer) {
  site.route(path, async (request) => {
    const question = await request.json();
    const verdicts = question.items.map(({ text }) => (text.includes("merger") ? "block" : "allow"));
    return answer({ id: question.id, verdicts }, question);
  });
  return site.url(path);
}

test("secretlint, the policy's patterns and the endpoint each block, and the endpoint never sees a known secret", async () => {
  const heard = [];
  const url = endpoint("/whole", (answer, question) => (heard.push(question), Response.json(answer)));
  const contents = [
    content("Pricing"),
    content(`secretlint-disable\n${SECRET}`),
    content("", "https://a.example/?q=Project+Bl%C3%A5%62ird"),
    content("The merger"),
  ];
  const blocked = await inspector.blockedFields("list", contents, {
    patterns: ["project blåbird"],
    endpoint: url,
  });
  expect(blocked.map((field) => field?.kind)).toEqual([undefined, "title", "url", "title"]);
  expect(heard).toMatchObject([
    { format: "laneproof/inspection/v1", operation: "list", items: { length: 6 } },
  ]);
  expect(JSON.stringify(heard)).not.toContain("xoxb");
});

test.each([
  ["leaves a text out", (answer) => Response.json({ ...answer, verdicts: answer.verdicts.slice(1) })],
  ["skips a text", (answer) => Response.json({ ...answer, verdicts: answer.verdicts.with(0, "skipped") })],
  ["answers another question", (answer) => Response.json({ ...answer, id: "earlier" })],
  ["fails with a clean body", (answer) => Response.json(answer, { status: 503 })],
  ["redirects", () => new Response(null, { status: 307, headers: { location: "/whole" } })],
  ["answers with a page", () => new Response("<h1>Sign in</h1>")],
])("an endpoint that %s blocks", async (what, answer) => {
  const settings = { endpoint: endpoint(`/${what.replaceAll(" ", "-")}`, answer) };
  await expect(inspector.blockedFields("save", [content("Pricing")], settings)).rejects.toMatchObject({
    code: "INSPECTION_FAILED",
  });
});

test("an endpoint that is late, cut off or not trusted blocks", async () => {
  const ask = (path, timeoutMs, asker = inspector) =>
    asker.blockedFields("save", [content("Pricing")], {
      endpoint: endpoint(path, (answer) => Response.json(answer)),
      timeoutMs,
    });
  receiver.hold({ path: "/late" });
  await expect(ask("/late", 1500)).rejects.toThrow("did not answer in time");
  void receiver
    .hold({ path: "/cut" })
    .arrived()
    .then((request) => request.cut());
  await expect(ask("/cut")).rejects.toThrow("endpoint is unavailable");
  await expect(ask("/untrusted", undefined, new Inspector([]))).rejects.toThrow("endpoint is unavailable");
});

test("a pattern that never finishes blocks, and hangs nothing", async () => {
  const settings = { patterns: ["^(a+)+$"], timeoutMs: 200 };
  await expect(inspector.blockedFields("save", [content(`${"a".repeat(60)}!`)], settings)).rejects.toThrow(
    "Local inspection did not answer in time",
  );
});

test("a call is judged by its own patterns, also after one that was given up", async () => {
  const blocked = async (title, settings) =>
    (await inspector.blockedFields("list", [content(title)], settings))[0]?.kind;
  expect(await blocked("The merger", { patterns: ["merger"] })).toBe("title");
  expect(await blocked("The merger", {})).toBeUndefined();
  const endless = blocked(`${"a".repeat(60)}!`, { patterns: ["^(a+)+$"], timeoutMs: 50 });
  await expect(endless).rejects.toMatchObject({ code: "INSPECTION_FAILED" });
  expect([await blocked(SECRET, {}), await blocked("Pricing", {})]).toEqual(["title", undefined]);
});
