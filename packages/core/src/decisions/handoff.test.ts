import { expect, test } from "vitest";
import { planHandoff } from "./handoff.ts";

/** Answers each question as a browser with these leftovers would. */
function follow(snapshot, leftovers = []) {
  const found = {};
  for (;;) {
    const plan = planHandoff({
      fromPerson: false,
      toPerson: false,
      hasLostOrigins: false,
      ...snapshot,
      found,
    });
    if (plan.kind !== "look-for") return { ...plan, lookedFor: Object.keys(found) };
    found[plan.leftover] = leftovers.includes(plan.leftover);
  }
}

test("a reload ends every script before it trusts the pages, and needs to look for nothing", () => {
  expect(follow({ asked: "reload", fromPerson: true, hasLostOrigins: true })).toEqual({
    kind: "reload",
    steps: ["end-scripts", "forget-lost-origins", "trust-pages"],
    lookedFor: [],
  });
});

test("pages kept from an agent are distrusted, and pages kept from a person lose their history", () => {
  expect(follow({ asked: "keep" })).toEqual({
    kind: "keep",
    steps: ["end-workers", "forget-lost-origins", "distrust-pages"],
    lookedFor: [],
  });
  expect(follow({ asked: "keep", fromPerson: true, hasLostOrigins: true })).toEqual({
    kind: "keep",
    steps: ["end-workers", "forget-lost-origins", "forget-history"],
    lookedFor: ["lost-documents", "lost-resources", "password"],
  });
});

test.each(["lost-documents", "lost-resources", "password"])(
  "pages with %s are reloaded, whatever was asked",
  (one) => {
    expect(follow({ asked: "keep", fromPerson: true, hasLostOrigins: true }, [one]).kind).toBe("reload");
  },
);

test("a password may stay in a page that goes from a person to a person", () => {
  expect(follow({ asked: "keep", fromPerson: true, toPerson: true }, ["password"]).kind).toBe("keep");
});
