import { EventEmitter } from "node:events";
import { expect, test } from "vitest";
import { HeldPictures } from "./held-pictures.ts";

function lane() {
  const captures = [];
  const state = { person: false };
  const send = async (method) =>
    method === "Page.captureScreenshot" && new Promise((answer) => captures.push((data) => answer({ data })));
  const browser = Object.assign(new EventEmitter(), { pageSessions: new Map([["page", { send }]]) });
  const pictures = new HeldPictures({ count: 1, pageOf: () => "page" }, () => state.person);
  pictures.follow(browser);
  const asked = () => expect.poll(() => captures.length).toBe(1);
  return { browser, captures, state, asked, take: () => pictures.take({}, {}) };
}

test("requests that are held together share one picture", async () => {
  const { captures, asked, take } = lane();
  const both = Promise.all([take(), take()]);
  await asked();
  captures[0]("jpeg");
  expect([await both, captures.length]).toEqual([["jpeg", "jpeg"], 1]);
});

test.each([
  ["a person takes over", ({ state }) => (state.person = true), "jpeg"],
  ["the page moves on", ({ browser }) => browser.emit("committed", "page"), "jpeg"],
  ["it turns out too large", () => undefined, "x".repeat(1_500_000)],
])("a picture is dropped if meanwhile %s", async (_, meanwhile, image) => {
  const one = lane();
  const picture = one.take();
  await one.asked();
  meanwhile(one);
  one.captures[0](image);
  expect(await picture).toBeUndefined();
});

test("no picture is taken while a person holds the lane", async () => {
  const { captures, state, take } = lane();
  state.person = true;
  expect([await take(), captures]).toEqual([undefined, []]);
});
