import fc from "fast-check";
import { expect, test } from "vitest";
import { collectionsOf, NO_COLLECTIONS, purgeCollections, saveCollection } from "./changes.ts";
import { MOST_COLLECTIONS } from "./collection.ts";
import { MOST_PLANS_OF_AN_OWNER, PLAN_MS, plannedCollection, Plans } from "./plans.ts";

const SEED = Number(process.env.LANEPROOF_SEED ?? 20_261_225);
const actor = fc.constantFrom("a", "b");
const weighted = (weight, kind, fields = {}) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), actor, ...fields }),
});
const move = fc.oneof(
  weighted(8, "save", {
    name: fc.nat(11),
    shows: fc.constantFrom("nothing", "nothing", "own", "collectionSet", "old"),
  }),
  weighted(5, "prepare", { back: fc.nat(3), times: fc.constantFrom(1, 1, 1, 9) }),
  weighted(8, "restore", { back: fc.nat(1) }),
  weighted(2, "wait", { ms: fc.constantFrom(1000, PLAN_MS - 1000, PLAN_MS) }),
  weighted(3, "change", { what: fc.constantFrom("policy", "epoch", "generation", "device", "purge") }),
);

function outcomeOf(work) {
  try {
    work();
    return "ok";
  } catch (error) {
    return error.code;
  }
}

test(`collections, revisions, ownership and plans agree with their model (seed ${SEED})`, () => {
  const seen = new Set();
  fc.assert(
    fc.property(fc.array(move, { maxLength: 120, size: "max" }), (moves) => {
      let collectionSet = NO_COLLECTIONS;
      const plans = new Plans();
      const world = {
        now: 0,
        policy: 0,
        device: 0,
        a: { epoch: 1, generation: 1 },
        b: { epoch: 1, generation: 1 },
      };
      // The model keeps plain lists, and knows owners and circumstances only as strings.
      const model = { writes: 0, saved: [], plans: [] };

      moves.forEach((next, step) => {
        const { epoch, generation } = world[next.actor];
        const owner = { device: `d${world.device}`, actor: next.actor, generation };
        const authorization = { owner, lane: next.actor, epoch, policy: String(world.policy) };
        const me = JSON.stringify(owner);
        const circumstances = () => `${epoch} ${world.policy} ${model.writes}`;
        const agree = (expected, work) => {
          const outcome = outcomeOf(work);
          seen.add(`${next.kind} ${outcome}`);
          expect(outcome).toMatch(expected);
          return outcome === "ok";
        };

        if (next.kind === "save") {
          const content = {
            name: `n${next.name}`,
            tabs: [{ url: `https://a.example/?step=${step}#x`, title: "t" }],
            activeIndex: 0,
          };
          const old = model.saved.find((one) => one.me === me && one.content.name === content.name);
          const revision = {
            own: old?.written,
            collectionSet: model.writes,
            old: (old?.written ?? model.writes) - 1,
          }[next.shows];
          const informed = next.shows === "nothing" ? !old : next.shows !== "old";
          const expected = !informed
            ? "STALE_REVISION"
            : !old && model.saved.length === MOST_COLLECTIONS
              ? "LIMIT"
              : "ok";
          if (
            agree(
              expected,
              () =>
                ({ collectionSet } = saveCollection(collectionSet, {
                  owner,
                  content,
                  revision,
                  newId: `c${step}`,
                })),
            )
          ) {
            if (old) Object.assign(old, { content, written: ++model.writes });
            else model.saved.push({ id: `c${step}`, me, content, written: ++model.writes });
          }
        } else if (next.kind === "prepare") {
          const chosen = model.saved.at(-1 - next.back);
          for (let time = 0; time < next.times; time++) {
            const id = `p${step}.${time}`;
            const open = model.plans.filter(
              (plan) =>
                plan.me === me &&
                !plan.used &&
                world.now < plan.until &&
                plan.circumstances === circumstances(),
            );
            const expected =
              chosen?.me !== me ? "UNAVAILABLE" : open.length === MOST_PLANS_OF_AN_OWNER ? "LIMIT" : "ok";
            if (
              agree(expected, () =>
                plans.prepare(id, authorization, collectionSet, chosen?.id ?? "none", world.now),
              )
            ) {
              model.plans.push({
                id,
                me,
                content: chosen.content,
                until: world.now + PLAN_MS,
                circumstances: circumstances(),
              });
            }
          }
        } else if (next.kind === "restore") {
          const plan = model.plans.at(-1 - next.back);
          const usable = plan?.me === me && !plan.used && world.now < plan.until;
          const expected = !usable
            ? "UNAVAILABLE"
            : plan.circumstances === circumstances()
              ? "ok"
              : /^(STALE_|UNAVAILABLE)/;
          let opened;
          if (
            agree(
              expected,
              () =>
                (opened = plannedCollection(
                  plans.consume(plan?.id, owner, world.now),
                  authorization,
                  collectionSet,
                )),
            )
          ) {
            expect(opened).toMatchObject(plan.content);
          }
          if (plan?.me === me) plan.used = true;
        } else if (next.kind === "wait") world.now += next.ms;
        else if (next.what === "purge") {
          collectionSet = purgeCollections(collectionSet, (one) => one.owner.actor === next.actor);
          const left = model.saved.filter((one) => JSON.parse(one.me).actor !== next.actor);
          Object.assign(model, {
            writes: model.writes + Number(left.length < model.saved.length),
            saved: left,
          });
        } else if (next.what in world) world[next.what]++;
        else world[next.actor][next.what]++;

        expect(collectionSet.revision).toBe(model.writes);
        expect(
          collectionsOf(collectionSet, owner)
            .map(({ id, revision }) => `${id}@${revision}`)
            .join(),
        ).toBe(
          model.saved
            .filter((one) => one.me === me)
            .map(({ id, written }) => [id, written].join("@"))
            .join(),
        );
      });
    }),
    { seed: SEED, numRuns: 150 },
  );
  const kinds = [
    "save ok",
    "save STALE_REVISION",
    "save LIMIT",
    "prepare UNAVAILABLE",
    "prepare LIMIT",
    "restore ok",
    "restore UNAVAILABLE",
    "restore STALE_REVISION",
    "restore STALE_EPOCH",
  ];
  expect([...seen]).toEqual(expect.arrayContaining(kinds));
});

test.each([
  [{ cookies: "sid=1" }, {}],
  [{}, { formValues: {} }],
  [{}, { group: { title: "g", color: "blue", token: "x" } }],
  [{ tabs: Array.from({ length: 33 }, () => ({ url: "https://a.example/", title: "" })) }, {}],
  [{ activeIndex: 1 }, {}],
])("nothing but names, URLs, titles, groups and the active index is accepted: %#", (more, inTab) => {
  const content = {
    name: "n",
    tabs: [{ url: "https://a.example/", title: "", ...inTab }],
    activeIndex: 0,
    ...more,
  };
  expect(outcomeOf(() => saveCollection(NO_COLLECTIONS, { owner: {}, content, newId: "c" }))).toBe("INVALID");
});
