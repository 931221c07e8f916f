import { parseShape } from "@laneproof/core";
import { expect, test } from "vitest";
import { loadCatalogue } from "../../catalogue/catalogue.ts";
import { ownScenario, storedOwnScenario } from "../../catalogue/own-scenario.ts";
import { OWN_FORMAT, TestScenarioSchema } from "../../format/own-scenario.ts";
import { scenarioDigest } from "../../format/scenario.ts";

const catalogue = loadCatalogue();
const site = "shop";
const claim = (check, id = "mine") =>
  parseShape(
    TestScenarioSchema,
    {
      format: OWN_FORMAT,
      id,
      guarantee: "It holds.",
      checks: [{ id: "it", ran: { site, path: "/" }, ...check }],
    },
    "The claim",
  );

/** A line is a mark's name, or a request like "POST /order cookie,names 200". "lost" is sent on and never answered. */
function evidenceOf(lines) {
  const receiver = [];
  const add = (entry) => receiver.push({ seq: receiver.length + 1, at: 0, site, ...entry });
  for (const line of ["GET /", ...lines]) {
    const [method, path, cookies = "-", status = "200", end = "answered"] = line.split(" ");
    if (path === undefined) {
      add({ site: "(test)", kind: "mark", name: line });
      continue;
    }
    const request = add({ kind: "request", method, path, query: "", cookies: cookies.split(",") });
    const stage = { method, path, query: "", request };
    add({ kind: "forwarded", ...stage });
    if (status !== "lost") add({ kind: "applied", status: Number(status), ...stage });
    add({ kind: end, ...(end === "answered" && { status: Number(status) || 502 }), ...stage });
  }
  add({ kind: "barrier" });
  return { receiver, history: [], observations: [], spans: [] };
}
const judged = (check, lines) => ownScenario(claim(check), catalogue).checks[0].judge(evidenceOf(lines), {});

const once = { entries: { site, method: "POST", path: "/order" }, atMost: 1 };
const appliedOnce = { ...once, entries: { ...once.entries, kind: "applied" } };
const acceptedOnce = { ...once, entries: { ...once.entries, status: "2xx" } };
const signedOut = { entries: { site, cookies: { session: true }, after: { mark: "out" } }, count: 0 };
const between = { entries: { ...signedOut.entries, before: { site, path: "/login" } }, count: 0 };
const paidFirst = {
  entries: { site, path: "/ship", before: { site, path: "/pay", status: "2xx" } },
  count: 0,
};
const guarded = {
  entries: { site, pathPrefix: "/admin/", cookies: { session: false }, status: [200, "3xx"] },
  count: 0,
};
const saved = { entries: { site, kind: "applied", path: "/save" }, atLeast: 1 };

test.each([
  [once, [], "holds"],
  [once, ["POST /order", "GET /order"], "holds"],
  [once, ["POST /order", "POST /order"], "broken"],
  [appliedOnce, ["POST /order - lost"], "holds"],
  [appliedOnce, ["POST /order - lost", "POST /order"], "not-exercised"],
  [appliedOnce, ["POST /order - lost", "POST /order", "POST /order"], "broken"],
  [acceptedOnce, ["POST /order - 409", "POST /order"], "holds"],
  [acceptedOnce, ["POST /order - 201 cut", "POST /order"], "broken"],
  [acceptedOnce, ["POST /order - lost", "POST /order"], "not-exercised"],
  [signedOut, ["GET /a session", "out", "GET /a csrf"], "holds"],
  [signedOut, ["out", "GET /a csrf,session", "out"], "broken"],
  [signedOut, ["GET /a session"], "not-exercised"],
  [{ ...signedOut, ran: { site, after: { mark: "out" } } }, ["out"], "not-exercised"],
  [{ ...signedOut, ran: { mark: "tried" } }, ["out", "tried"], "holds"],
  [{ ...signedOut, entries: { ...signedOut.entries, kind: "applied" } }, ["out", "GET /a session"], "broken"],
  [between, ["GET /login", "out", "GET /a session", "GET /login"], "broken"],
  [between, ["GET /login", "out", "GET /login", "GET /a session"], "holds"],
  [between, ["GET /login", "out"], "not-exercised"],
  [paidFirst, ["POST /pay", "POST /ship"], "holds"],
  [paidFirst, ["POST /pay - 402", "POST /ship", "POST /pay"], "broken"],
  [paidFirst, ["POST /pay - 402"], "not-exercised"],
  [guarded, ["GET /admin/a - 403", "GET /admin/a session", "GET /administer"], "holds"],
  [guarded, ["GET /admin/a sessions 304"], "broken"],
  [saved, ["PUT /save", "PUT /save"], "holds"],
  [saved, [], "broken"],
  [saved, ["PUT /save - lost"], "not-exercised"],
  [{ ...once, entries: { site: "shpo" } }, [], "not-exercised"],
])("%j on %j: %s", (check, lines, result) => {
  expect(judged(check, lines).result).toBe(result);
});

test("a broken check names the offending request, and cites it before its anchor", () => {
  expect(judged(signedOut, ["out", "GET /account session"])).toMatchObject({
    sentence:
      'The receiver has 1 request to shop with the cookie session after the mark "out", and must have none. The first one too many is GET shop/account (entry 6).',
    cited: [{ kind: "request", path: "/account" }, { kind: "mark" }],
  });
});

test.each([
  [{ entries: { site } }, /any number.*Give it "count"/],
  [{ entries: { site }, atLeast: 0 }, /any number/],
  [{ ...once, count: 1 }, /Keep "count"/],
  [{ ...once, atLeast: 2 }, /"atLeast" is above "atMost"/],
  [{ entries: { site, pathPrefix: "/" }, atMost: 0 }, /forbids the entry that "ran" asks for/],
  [{ entries: { site }, atLeast: 1 }, /can never break/],
  [{ ...once, entries: { site, kind: "connection", cookies: { a: true } } }, /connection has no "cookies"/],
  [{ ...once, entries: { site, path: "/a", pathPrefix: "/b" } }, /Keep one/],
  [{ ...once, entries: { site, pathPrefix: "/a/*" } }, /no wildcard/],
  [{ ...once, entries: { site, path: "/a b" } }, /Percent-encode/],
  [{ ...once, entries: { site, cookies: { "session=1": true } } }, /only the names/],
  [{ ...once, entries: { site, status: 2000 } }, /like 200/],
  [{ ...once, entries: { site: "https://shop.example" } }, /name that you give/],
  [{ ...once, entries: { site, after: {} } }, /"entries.after".*neither/],
  [{ ...once, entries: { site, after: { site, mark: "a" } } }, /Remove "site" or "mark"/],
  [{ ...once, entries: { site, after: { mark: "a" }, before: { mark: "a" } } }, /same mark/],
  [{ ...once, entries: { site, path: "/a", before: { site } } }, /before the first of its own kind/],
])("%j is refused with the fix", (check, fix) => {
  expect(() => ownScenario(claim(check), catalogue)).toThrow(fix);
});

test("a scenario keeps the digest that laneproof 0.1 gave it", () => {
  const { scenario } = ownScenario(claim({ entries: { site: "elsewhere" }, count: 0 }), catalogue);
  expect(scenarioDigest(scenario)).toBe(
    "sha256:e406c4c43a22e4881c5387dff2c1f3ae121719fa453cdce83c750a745e715db4",
  );
});

test("a built-in id is refused for a new proof, and not for a stored one", () => {
  expect(() => ownScenario(claim(once, "stale-epoch"), catalogue)).toThrow(/built-in/);
  expect(storedOwnScenario(claim(once, "stale-epoch")).given?.own?.id).toBe("stale-epoch");
});
