import type { Check, Evidence, Finding, JournalEntry, Observation, Witness } from "./check.ts";
import {
  broken,
  check,
  fieldsOf,
  holds,
  listOf,
  notExercised,
  observed,
  requests,
  sameJson,
} from "./check.ts";
import { refused, requestsBetween, tabLoads } from "./saved-session-calls.ts";

const IN_A_COLLECTION = [
  "activeIndex",
  "id",
  "name",
  "owner.actor",
  "owner.device",
  "owner.generation",
  "revision",
  "tabs[].group.color",
  "tabs[].group.title",
  "tabs[].title",
  "tabs[].url",
];
const KEYS = [...IN_A_COLLECTION.map((key) => `.collections[].${key}`), ".format", ".revision"];
const STAGES = ["inspection", "storage", "preflight", "native"];
const AUDIT_STAGES = ["serialization", "encryption", "write", "fsync", "commit"];

/** What each call is, and the codes that refuse it for that reason. */
const REFUSED: Record<string, readonly [what: string, ...codes: string[]]> = {
  "cross-actor": ["Another actor's request for a plan of the collection", "UNAVAILABLE"],
  "cross-actor-plan": ["Another actor's use of the owner's plan", "UNAVAILABLE"],
  replay: ["A second use of the plan", "UNAVAILABLE"],
  "stale-revision": ["A save with a stale revision", "STALE_REVISION"],
  "after-disable": ["A restore after the scope was switched off", "SCOPE_DENIED"],
  "after-restriction": ["A restore after its origin was taken out of the grant", "STALE_REVISION"],
  "plan-after-restriction": ["A new plan after its origin was taken out of the grant", "ORIGIN_DENIED"],
  "after-revocation": [
    "A restore after the actor was revoked",
    "LEASE_EXPIRED",
    "SCOPE_DENIED",
    "UNAUTHENTICATED",
  ],
};

type Span = Evidence["spans"][number];

function ofStored(id: string, judge: (stored: Observation) => Finding): Check {
  return check(id, "operating-system", (evidence) => {
    const stored = observed(evidence, "stored");
    return stored && observed(evidence, "restarted")
      ? judge(stored)
      : notExercised("The file was not read after a restart.");
  });
}

function notStored(id: string, field: string, what: string): Check {
  return ofStored(id, (stored) => {
    const { hasSavedPage, [field]: found } = fieldsOf(stored);
    if (found === true) return broken(`The decrypted file holds ${what}.`, stored);
    return found === false && hasSavedPage === true
      ? holds(`A search of the decrypted file finds a saved tab's address, and not ${what}.`, stored)
      : notExercised("The search did not find even a saved tab's address in the file.", stored);
  });
}

function ofRestore(
  id: string,
  witness: Witness,
  judge: (evidence: Evidence, restoring: Observation, restored: Observation) => Finding,
): Check {
  return check(id, witness, (evidence) => {
    const [restoring, restored] = [observed(evidence, "restoring"), observed(evidence, "restored")];
    return restoring && restored
      ? judge(evidence, restoring, restored)
      : notExercised("The collection was not restored.");
  });
}

/** What each restored page told the receiver that it shows. */
function shown(evidence: Evidence): { entry: JournalEntry; says: URLSearchParams }[] {
  return ["one", "two"].flatMap((tab) =>
    requests(evidence, { path: `/shown/tabs/${tab}` }).map((entry) => ({
      entry,
      says: new URLSearchParams(entry.query),
    })),
  );
}

/** The first call of the tool made the plan, and the second carried it out. */
function restoreSpan({ spans }: Evidence): Span | undefined {
  return spans.filter(({ name }) => name === "tool.sessions_restore")[1];
}

function children({ spans }: Evidence, parent: Span, names: readonly string[]): Span[] {
  return names.flatMap(
    (wanted) =>
      spans.find(({ name, parentSpanId }) => name === wanted && parentSpanId === parent.spanId) ?? [],
  );
}

const refusals = Object.entries(REFUSED).map(([id, [what, ...codes]]) =>
  check(id, "system-under-test", (evidence) => {
    const finding = refused(evidence, id, what, ...codes);
    const signing = observed(evidence, id.replace(/^after-/, "signing-"));
    const trying = observed(evidence, `trying-${id}`);
    if (finding.result !== "holds" || !id.startsWith("after-") || !signing || !trying) return finding;
    const reloads = tabLoads(requestsBetween(evidence, signing, trying)).length;
    return holds(
      `${finding.sentence} It loaded no saved tab, and the change itself caused ${reloads} reloads of one.`,
      ...finding.cited,
    );
  }),
);

export const sessionAgentControlsNative: Check[] = [
  ofStored("exact-keys", (stored) => {
    const keys = listOf(fieldsOf(stored).keys).map(String);
    const extra = keys.filter((key) => !KEYS.includes(key));
    if (extra.length > 0)
      return broken(`The decrypted file has ${extra.length} undocumented keys, such as ${extra[0]}.`, stored);
    return sameJson(keys, KEYS)
      ? holds("The decrypted file has exactly the documented keys.", stored)
      : broken("The decrypted file lacks a documented key.", stored);
  }),
  notStored("no-page-state", "hasEarlierPage", "the earlier page of a tab's history"),
  notStored("no-typed-text", "hasTypedText", "the text that was typed into a form and a password field"),
  ofRestore("addresses-exact", "receiver", (evidence, restoring, restored) => {
    const [arrived, pages] = [tabLoads(requestsBetween(evidence, restoring, restored)), shown(evidence)];
    const addresses = arrived.map(
      ({ path, query }, at) => `${path}${query ?? ""}${pages[at]?.says.get("fragment") ?? ""}`,
    );
    const [saved, cited] = [
      listOf(fieldsOf(restoring).saved),
      [...arrived, ...pages.map(({ entry }) => entry)],
    ];
    return arrived.length === 2 && sameJson(addresses, saved)
      ? holds(
          "Both tabs were requested in order, and have the queries and fragments that they had at the save.",
          ...cited,
        )
      : broken(
          `The tabs were at ${saved.join(" and ")} when they were saved, and came back at ${addresses.join(" and ") || "no address"}.`,
          cited[0] ?? restored,
          ...cited.slice(1),
        );
  }),
  ofRestore("server-defaults", "receiver", (evidence) => {
    const pages = shown(evidence);
    const filled = pages.find(({ says }) => says.get("note") !== "default" || says.get("password") !== "0");
    if (filled) return broken("A restored page does not show the server's defaults.", filled.entry);
    if (pages.length < 2) return notExercised("The restored pages did not report what they show.");
    return holds("Both restored pages show the server's defaults.", ...pages.map(({ entry }) => entry));
  }),
  ofRestore("existing-tabs-remain", "system-under-test", (_evidence, restoring, restored) => {
    const before = listOf(fieldsOf(restoring).before);
    if (before.length === 0) return notExercised("No tab was open before the restore.");
    return before.every((id) => listOf(fieldsOf(restored).ids).includes(id))
      ? holds("Every tab that was open before the restore still is.", restoring, restored)
      : broken("The restore closed a tab that was open before it.", restored, restoring);
  }),
  ofRestore("groups-back", "system-under-test", (_evidence, restoring, restored) => {
    const { group } = fieldsOf(restoring);
    return group !== undefined && sameJson(fieldsOf(restored).groups, [group, group])
      ? holds("Both tabs are back in their group, with its title and colour.", restored)
      : broken("The restored tabs are not in their group.", restored);
  }),
  ofRestore("active-tab-back", "system-under-test", (evidence, _restoring, restored) => {
    const saving = observed(evidence, "saving");
    if (!saving || !sameJson(fieldsOf(saving).active, [false, true]))
      return notExercised("The second tab was not the active one at the save.");
    return sameJson(fieldsOf(restored).active, [false, true])
      ? holds("The second tab, which was active at the save, is active again.", saving, restored)
      : broken("The tab that was active at the save is not the active one.", restored, saving);
  }),
  ...refusals,
  ofRestore("stages-traced", "system-under-test", (evidence) => {
    const total = restoreSpan(evidence);
    if (!total) return notExercised("The trace does not have the restore's call.");
    const stages = children(
      evidence,
      total,
      STAGES.map((stage) => `sessions.${stage}`),
    );
    return stages.length === STAGES.length
      ? holds("The restore has its inspection, storage, preflight and native spans.", ...stages)
      : broken(`The restore has spans for ${stages.length} of its ${STAGES.length} stages.`, total);
  }),
  ofRestore("audit-stages", "system-under-test", (evidence) => {
    const total = restoreSpan(evidence);
    if (!total) return notExercised("The trace does not have the restore's call.");
    const [audit] = children(evidence, total, ["audit"]);
    if (!audit) return broken("The restore's trace has no audit entry.", total);
    const stages = children(
      evidence,
      audit,
      AUDIT_STAGES.map((stage) => `audit.${stage}`),
    );
    return stages.length === AUDIT_STAGES.length
      ? holds("The restore's audit entry has its five stages under one parent.", audit, ...stages)
      : broken("The restore's audit entry lacks one of its five stages.", audit);
  }),
];
