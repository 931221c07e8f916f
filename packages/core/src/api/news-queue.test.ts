import { expect, test } from "vitest";
import { NewsQueue } from "./news-queue.ts";

const effect = (state, more = {}) => ({
  id: "effect-1",
  method: "POST",
  url: "https://shop.example/save",
  state,
  ...more,
});
const refusal = (key, more = {}) => ({
  key,
  what: key,
  code: "ORIGIN_DENIED",
  message: "No.",
  own: false,
  ...more,
});
const take = (queue, failed = false, awaited = false) => queue.take(failed, () => awaited).news;
const kinds = (queue, failed?) => take(queue, failed).map(({ kind }) => kind);

/** `|` is a result, and `!` a result that is an error. */
function told(steps, own = true) {
  const queue = new NewsQueue();
  return steps.split(" ").flatMap((step) => {
    if (step === "|" || step === "!") return kinds(queue, step === "!").join("+") || "-";
    queue.effect(step === "unheard" ? effect("answered", { unheard: true }) : effect(step), own);
    return [];
  });
}

test.each([
  ["in-flight answered |", "-"],
  ["in-flight answered ! !", "settled -"],
  ["in-flight | | answered | |", "in-flight - settled -"],
  ["in-flight not-sent |", "settled"],
  ["held | | in-flight | answered |", "held - in-flight settled"],
  ["held in-flight answered |", "settled"],
  ["held | denied | |", "held settled -"],
  ["in-flight unknown | unknown | unheard | not-applied |", "in-doubt - in-doubt settled"],
  ["in-flight answered | unheard | applied | applied |", "- in-doubt settled -"],
])("an effect that goes %s is told as %s", (steps, expected) => {
  expect(told(steps)).toEqual(expected.split(" "));
});

test("what a page sends by itself is news only if it is held or in doubt", () => {
  expect(told("in-flight | answered ! held | unknown |", false)).toEqual(["-", "-", "held", "in-doubt"]);
});

test("a doubt sends the agent to a person only once the lane can learn no more", () => {
  const [awaited, final] = [true, false].map((isAwaited) => {
    const queue = new NewsQueue();
    queue.effect(effect("unknown"), true);
    return take(queue, false, isAwaited)[0].text;
  });
  expect(awaited).toMatch(/call "effects" with {"wait":true,"effect":"effect-1"}\.$/);
  expect(final).toMatch(/ask a person to reconcile it\.$/);
});

test("a refusal is counted, told once, and news again when it is repeated", () => {
  const queue = new NewsQueue();
  for (const _ of [1, 2, 3]) queue.refused(refusal("a", { grantable: "refusal-1" }));
  expect(take(queue)).toMatchObject([
    { count: 3, refusal: "refusal-1", text: expect.stringContaining('{"refusal":"refusal-1"') },
  ]);
  expect(take(queue)).toEqual([]);
  queue.refused(refusal("a"));
  expect(take(queue)).toEqual([
    { kind: "refused", code: "ORIGIN_DENIED", text: "Refused (ORIGIN_DENIED): a. No." },
  ]);
});

test("a flood is counted, and hides nothing that the holder did", () => {
  const queue = new NewsQueue();
  const long = `https://shop.example/${'"\n😀'.repeat(5000)}`;
  for (let at = 0; at < 5000; at++) {
    queue.refused(refusal(`page-${at}`, { message: long }));
    queue.effect(effect("held", { id: `page-${at}`, url: long, action: String(at) }), false);
    queue.download(String(at), { state: "landed", path: "/downloads/a", bytes: 1 });
  }
  queue.refused(refusal("mine", { own: true }));
  queue.effect(effect("held", { id: "mine" }), true);
  const news = take(queue);
  expect([news[0].effect, news.find(({ kind }) => kind === "refused").text]).toEqual([
    "mine",
    expect.stringContaining("mine"),
  ]);
  expect(news.at(-1)).toMatchObject({ kind: "more", count: 4995 + 4996 + 4995 });
  expect(JSON.stringify(news).length).toBeLessThan(12_000);
  expect(news.filter(({ text }) => text.includes("\n") || /\p{Cs}/u.test(text))).toEqual([]);
  expect(take(queue)).toEqual([]);
});

test("a download that ends before a result is told only as ended", () => {
  const queue = new NewsQueue();
  for (const id of ["a", "b"]) queue.download(id, { state: "begun", name: id });
  queue.download("a", { state: "landed", path: "/downloads/a", bytes: 3 });
  expect([kinds(queue), queue.downloading]).toEqual([["downloaded", "downloading"], false]);
});

test("failed reads are one item for each origin and cause, and hide neither a refusal nor word of a change", () => {
  const queue = new NewsQueue();
  const read = {
    what: "GET",
    origin: "https://a",
    error: "ERR_A",
    message: "Down.",
    followsChange: false,
    own: false,
  };
  for (let n = 0; n < 50; n++) queue.failed({ ...read, message: `Down ${n}.` });
  for (let n = 0; n < 10; n++) queue.failed({ ...read, error: `ERR_${n}` });
  queue.failed({ ...read, message: "It was sent.", followsChange: true });
  queue.refused(refusal("a"));
  expect(take(queue)).toMatchObject([
    { kind: "refused" },
    { kind: "failed", text: "Failed (ERR_A): GET. It was sent." },
    { kind: "failed", error: "ERR_A", count: 50 },
    { kind: "failed", error: "ERR_0" },
    { kind: "more", count: 9 },
  ]);
  expect(take(queue)).toEqual([]);
});
