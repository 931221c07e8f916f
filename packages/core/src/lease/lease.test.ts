import fc from "fast-check";
import { expect, test } from "vitest";
import { said, thrown } from "../errors/error.harness.ts";
import { asEpoch, refusalToAct, stepLease } from "./lease.ts";

const SEED = Number(process.env.LANEPROOF_SEED ?? 20_261_225);
const TTL = 100;

/** `who` picks any lease ever issued, so most commands come late. `lie` shows today's epoch with an old token. */
const move = fc.oneof(
  fc.record({ kind: fc.constant("jump"), ms: fc.integer({ min: -150, max: 150 }) }),
  fc.record({
    kind: fc.constantFrom("acquire", "acquire", "handoff", "handoff"),
    behind: fc.constantFrom(0, 0, 0, 1),
  }),
  fc.record({
    kind: fc.constantFrom("renew", "renew", "renew", "release"),
    who: fc.nat(),
    lie: fc.boolean(),
  }),
);

test(`one holder at most, epochs only rise, and a late call never touches the successor (seed ${SEED})`, () => {
  const seen = new Set();
  fc.assert(
    fc.property(fc.array(move, { maxLength: 80, size: "max" }), (moves) => {
      let now = 1000;
      let state = { kind: "vacant", epoch: asEpoch(1) };
      const issued = [];
      const model = { epoch: 1, current: undefined, deadline: 0, lapsed: false, over: false };

      for (const next of moves) {
        if (next.kind === "jump") now += next.ms;
        if (model.current && now >= model.deadline) model.lapsed = true;
        const aged = stepLease(state, { kind: "tick" }, now).state;
        let command = { kind: "tick" };
        let accepted = true;

        if (next.kind === "acquire") {
          const epoch = model.epoch - next.behind;
          const lease = { epoch, by: { tokenDigest: `token-${issued.length}` } };
          command = { kind: "acquire", epoch, holder: "agent", ttlMs: TTL, ...lease.by };
          accepted = !model.over && !model.current && next.behind === 0;
          if (accepted) Object.assign(model, { current: lease, deadline: now + TTL, lapsed: false });
          if (accepted) issued.push(lease);
        } else if (next.kind === "handoff") {
          command = { kind: "handoff", epoch: model.epoch - next.behind };
          accepted = model.current !== undefined && next.behind === 0;
          if (accepted) Object.assign(model, { epoch: model.epoch + 1, current: undefined });
        } else if (next.kind !== "jump" && issued.length > 0) {
          const lease = issued[next.who % issued.length];
          command = {
            kind: next.kind,
            ttlMs: TTL,
            by: lease.by,
            epoch: next.lie ? model.epoch : lease.epoch,
          };
          accepted = lease === model.current && (next.kind === "release" || !model.lapsed);
          if (accepted && next.kind === "renew") model.deadline = Math.max(model.deadline, now + TTL);
          if (accepted && next.kind === "release") Object.assign(model, { current: undefined, over: true });
          if (model.current && lease !== model.current) seen.add(`late ${next.kind}`);
        }

        const step = stepLease(state, command, now);
        seen.add(`${command.kind} ${step.refusal?.code ?? "ok"}`);
        expect(step.refusal === undefined).toBe(accepted);
        if (!accepted) expect(step.state).toEqual(aged);
        expect(step.state.epoch).toBeGreaterThanOrEqual(state.epoch);
        expect(step.state.epoch).toBe(model.epoch);
        state = step.state;

        const able = issued.filter((lease) => refusalToAct(state, lease, now) === undefined);
        expect(able).toEqual(model.current && !model.lapsed ? [model.current] : []);
      }
      expect(new Set(issued.map(({ epoch }) => epoch)).size).toBe(issued.length);
    }),
    { seed: SEED, numRuns: 500 },
  );
  expect([...seen]).toEqual(
    expect.arrayContaining([
      "late renew",
      "late release",
      "renew ok",
      "renew LEASE_EXPIRED",
      "handoff STALE_EPOCH",
    ]),
  );
});

test("a lease is over at its deadline, even before a tick has recorded that", () => {
  const lease = { kind: "held", epoch: 3, holder: "a", tokenDigest: "t", expiresAt: 50 };
  const standing = { epoch: 3, by: { tokenDigest: "t" } };
  expect(refusalToAct(lease, standing, 49)).toBeUndefined();
  expect(refusalToAct(lease, standing, 50)?.code).toBe("LEASE_EXPIRED");
});

test("a renewal may ask for less time than the lease has left, and never gets more than the lane's", () => {
  const held = { kind: "held", epoch: 3, holder: "ada", tokenDigest: "t", expiresAt: 90 };
  const renew = { kind: "renew", epoch: 3, by: "operator", ttlMs: TTL };
  const ends = [5, TTL + 1].map((askedMs) => stepLease(held, { ...renew, askedMs }, 10).state.expiresAt);
  expect(ends).toEqual([15, 10 + TTL]);
});

test("a forced release ends any lease once, with no expiry on the way, and keeps its epoch", () => {
  const epoch = asEpoch(3);
  const holding = { epoch, holder: "ada", tokenDigest: "t", expiresAt: 5 };
  const released = { kind: "released", epoch };
  for (const state of [
    { kind: "vacant", epoch },
    { kind: "held", ...holding },
    { kind: "expired", ...holding },
  ])
    expect(stepLease(state, { kind: "force-release" }, 9)).toEqual({
      state: released,
      events: [{ ...released, at: 9 }],
    });
  expect(stepLease(released, { kind: "force-release" }, 9)).toEqual({ state: released, events: [] });
});

test("only an expired lease is resumed, for the same holder, under the next epoch and a new token", () => {
  const held = { kind: "held", epoch: asEpoch(3), holder: "ada", tokenDigest: "old", expiresAt: 5 };
  const resume = { kind: "resume", epoch: held.epoch, tokenDigest: "new", ttlMs: TTL };
  expect(stepLease(held, resume, 4)).toMatchObject({ state: held, refusal: { code: "INVALID" } });
  expect(stepLease(held, resume, 9).state).toEqual({ ...held, epoch: 4, tokenDigest: "new", expiresAt: 109 });
});

test.each([0, -1, 1.5, Number.NaN, 2 ** 53])("%d is not an epoch", (value) => {
  expect(thrown(() => asEpoch(value))).toContain("INVALID: An epoch is a whole number");
});

const HELD = { kind: "held", epoch: 3, holder: "ada", tokenDigest: "t", expiresAt: 50 };
const EXPIRED = { ...HELD, kind: "expired" };
const VACANT = { kind: "vacant", epoch: 3 };
const RELEASED = { kind: "released", epoch: 3 };
const commandOf = (kind, more = {}) => ({
  kind,
  epoch: 3,
  by: { tokenDigest: "t" },
  holder: "bob",
  tokenDigest: "new",
  ttlMs: TTL,
  ...more,
});

test.each([
  ["tick", 49, HELD, []],
  ["tick", 50, HELD, [{ kind: "expired", epoch: 3, holder: "ada" }]],
  ["tick", 51, EXPIRED, []],
  ["acquire", 9, VACANT, [{ kind: "acquired", epoch: 3, holder: "bob" }]],
  ["renew", 9, HELD, [{ kind: "renewed", epoch: 3, holder: "ada" }]],
  ["release", 9, HELD, [{ kind: "released", epoch: 3 }]],
  ["resume", 60, EXPIRED, [{ kind: "acquired", epoch: 4, holder: "ada" }]],
  [
    "handoff",
    50,
    HELD,
    [
      { kind: "expired", epoch: 3, holder: "ada" },
      { kind: "vacated", epoch: 4 },
    ],
  ],
])("a %s at %i reports each change, with its epoch and holder", (kind, at, state, events) => {
  expect(stepLease(state, commandOf(kind), at).events).toEqual(events.map((event) => ({ ...event, at })));
});

test.each([
  ["acquire", {}, RELEASED, "LEASE_EXPIRED: The lane has been released"],
  ["acquire", {}, HELD, "STALE_EPOCH: Epoch 3 does not control this lane"],
  ["acquire", { epoch: 2 }, VACANT, "STALE_EPOCH: Epoch 2 does not control this lane, which is at epoch 3"],
  ["renew", { epoch: 2 }, EXPIRED, "STALE_EPOCH: Epoch 2 does not control this lane"],
  ["renew", {}, EXPIRED, "LEASE_EXPIRED: The lease of epoch 3 has expired"],
  ["renew", {}, VACANT, "STALE_EPOCH: The lane is changing hands"],
  ["release", { by: { tokenDigest: "old" } }, HELD, "STALE_EPOCH: That token is not the one of epoch 3"],
  ["release", {}, RELEASED, "LEASE_EXPIRED: The lane has been released"],
  ["resume", { epoch: 2 }, EXPIRED, "STALE_EPOCH: Epoch 2 does not control this lane"],
  ["resume", {}, HELD, "INVALID: The lease has not expired"],
])("a refused %s with %j changes nothing, and says why: %#", (kind, more, state, why) => {
  const { refusal, ...step } = stepLease(state, commandOf(kind, more), 9);
  expect(step).toEqual({ state, events: [] });
  expect(said(refusal)).toContain(why);
});

test.each(["vacant", "held", "expired"])(
  "a lane that is stopped while %s tells every holder so, past ones too",
  (kind) => {
    const { state } = stepLease(
      { kind, epoch: 2, holder: "a", tokenDigest: "t", expiresAt: 9 },
      { kind: "stop" },
      1,
    );
    const refusals = [
      ...[1, 2].map((epoch) => refusalToAct(state, { epoch, by: { tokenDigest: "t" } }, 1)),
      stepLease(state, { kind: "acquire", epoch: 2 }, 1).refusal,
    ];
    for (const { code, message } of refusals) {
      expect(message).toMatch(/^A person stopped this lane/);
      // A WebSocket's close reason holds no more.
      expect(`${code}: ${message}`.length).toBeLessThanOrEqual(123);
    }
  },
);
