import { parseRequest } from "@laneproof/core";
import { expect, test } from "vitest";
import { Causes } from "./causes.ts";
import { Routines } from "./routines.ts";

const post = (body) =>
  parseRequest(
    { method: "POST", url: new URL("https://shop.example/rpc"), purpose: "resource" },
    Buffer.from(JSON.stringify(body)),
  );

test("what a page sends on loading is routine, and another word in the same field is not", () => {
  const routines = new Routines();
  routines.note(post({ what: "notes", page: 1 }), "nothing", 0);
  expect(
    [post({ what: "notes", page: 2 }), post({ what: "remove", page: 1 })].map((one) =>
      routines.noteInput(one),
    ),
  ).toEqual([true, false]);
});

test("a page's third request in a row is periodic, unless it is retrying what an input caused", () => {
  const routines = new Routines();
  const thrice = (body) => [1, 2, 3].map(() => routines.note(post(body), "input", 1));
  routines.noteInput(post({ entry: 1 }));
  expect([thrice({ beat: 1 }), thrice({ entry: 1 })]).toEqual([
    [false, false, true],
    [false, false, false],
  ]);
  expect(routines.noteInput(post({ entry: 1 }))).toBe(false);
});

test("typing does not hide a click whose request is still to come", () => {
  const causes = new Causes();
  causes.notice("page", { kind: "press", verb: "clicked", point: { x: 1, y: 1 } });
  causes.notice("page", { kind: "typing", verb: "typed", text: "a" });
  expect(causes.arriving(post({}))(post({}))).toMatchObject({ by: "input", text: "clicked something" });
});
