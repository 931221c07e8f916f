import type { Check, Evidence, Finding, JournalEntry, Observation } from "./check.ts";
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

const REFUSED = {
  "cross-actor": ["Another actor's use of the collection and its plan", "UNAVAILABLE"],
  replay: ["A second use of the plan", "UNAVAILABLE"],
  "stale-revision": ["A save with a stale revision", "STALE_REVISION"],
  "after-disable": ["A restore after the scope was switched off", "SCOPE_DENIED"],
  "after-restriction": ["A restore after its origin was taken out of the grant", "STALE_REVISION"],
  "plan-after-restriction": ["A new plan after its origin was taken out of the grant", "ORIGIN_DENIED"],
  "after-revocation": ["A restore after the actor was revoked", "LEASE_EXPIRED|SCOPE_DENIED|UNAUTHENTICATED"],
} as const;

/** The requests for a saved tab's page between two observations. */
function loads(evidence: Evidence, from: Observation | undefined, to: Observation): JournalEntry[] {
  return requests(evidence, {}).filter(
    ({ seq, path }) =>
      seq > (from?.afterSeq ?? Infinity) && seq <= to.afterSeq && /^\/tabs\/(one|two)$/.test(path ?? ""),
  );
}

function ofStored(id: string, judge: (stored: Observation) => Finding): Check {
  return check(id, "system-under-test", (evidence) => {
    const stored = observed(evidence, "stored");
    return stored && observed(evidence, "restarted")
      ? judge(stored)
      : notExercised("The file was not read after a restart.");
  });
}

function ofRestore(
  id: string,
  judge: (evidence: Evidence, restoring: Observation, restored: Observation) => Finding,
): Check {
  return check(id, "system-under-test", (evidence) => {
    const [restoring, restored] = [observed(evidence, "restoring"), observed(evidence, "restored")];
    if (!restoring || !restored || fieldsOf(restored).outcome !== "done")
      return notExercised("The collection was not restored.");
    return judge(evidence, restoring, restored);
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

const refusals: Check[] = Object.entries(REFUSED).map(([id, [what, codes]]) =>
  check(id, "system-under-test", (evidence) => {
    const [trying, tried] = [observed(evidence, `trying-${id}`), observed(evidence, id)];
    if (!trying || !tried) return notExercised(`${what} was not tried.`);
    const [sent] = loads(evidence, trying, tried);
    if (sent) return broken(`${what} sent a request to the receiver.`, sent, tried);
    const outcome = String(fieldsOf(tried).outcome);
    if (outcome === "done") return broken(`${what} was carried out.`, tried);
    if (!codes.split("|").includes(outcome))
      return notExercised(`${what} failed for another reason: ${outcome}.`, tried);
    const signing = observed(evidence, id.replace("after-", "signing-"));
    const apart = id.startsWith("after-")
      ? ` The change itself caused ${loads(evidence, signing, trying).length} reloads.`
      : "";
    return holds(`${what} was refused with ${outcome}, and sent nothing.${apart}`, tried);
  }),
);

export const sessionAgentControlsNative: Check[] = [
  ofStored("exact-keys", (stored) =>
    listOf(fieldsOf(stored).keys).join() === KEYS.join()
      ? holds("The decrypted file has exactly the documented keys.", stored)
      : broken("The decrypted file has other keys than the documented ones.", stored),
  ),
  ofStored("no-page-state", (stored) =>
    fieldsOf(stored).holdsWhatWasTyped === false
      ? holds("The decrypted file holds no typed password, form value or earlier page.", stored)
      : broken("The file holds a typed password, a form's value or an earlier page.", stored),
  ),
  ofRestore("addresses-exact", (evidence, restoring, restored) => {
    const [arrived, pages] = [loads(evidence, restoring, restored), shown(evidence)];
    const addresses = arrived.map(
      ({ path, query }, at) => `${path}${query ?? ""}${pages[at]?.says.get("fragment") ?? ""}`,
    );
    return arrived.length === 2 && addresses.join() === listOf(fieldsOf(restoring).saved).join()
      ? holds("Both tabs were requested in order, and have their queries and fragments as saved.", ...arrived)
      : broken("A restored tab's address is not the one that was saved.", restored, ...arrived);
  }),
  ofRestore("server-defaults", (evidence) => {
    const pages = shown(evidence);
    const filled = pages.find(({ says }) => says.get("note") !== "default" || says.get("password") !== "0");
    if (filled) return broken("A restored page shows what had been typed into it.", filled.entry);
    if (pages.length < 2) return notExercised("The restored pages did not report what they show.");
    return holds("Both restored pages show the server's defaults.", ...pages.map(({ entry }) => entry));
  }),
  ofRestore("existing-tabs-remain", (_evidence, restoring, restored) => {
    const before = listOf(fieldsOf(restoring).before);
    if (before.length === 0) return notExercised("No tab was open before the restore.");
    return before.every((id) => listOf(fieldsOf(restored).ids).includes(id))
      ? holds("Every tab that was open before the restore still is.", restoring, restored)
      : broken("The restore closed a tab that was open before it.", restored, restoring);
  }),
  ofRestore("groups-back", (_evidence, _restoring, restored) => {
    const { groups, group } = fieldsOf(restored);
    return sameJson(groups, [group, group]) && group !== undefined
      ? holds("Both tabs are back in their group, with its title and colour.", restored)
      : broken("The restored tabs are not in their group.", restored);
  }),
  ofRestore("active-tab-back", (_evidence, _restoring, restored) =>
    listOf(fieldsOf(restored).active).join() === "false,true"
      ? holds("The second tab, which was active at the save, is active again.", restored)
      : broken("The tab that was active at the save is not the active one.", restored),
  ),
  ...refusals,
  ofRestore("stages-traced", ({ spans }, _restoring, restored) => {
    const total = spans.find(({ name }) => name === "sessions.native")?.parentSpanId;
    const stages = STAGES.flatMap(
      (stage) =>
        spans.find(({ name, parentSpanId }) => name === `sessions.${stage}` && parentSpanId === total) ?? [],
    );
    return stages.length === STAGES.length
      ? holds("The restore has its inspection, storage, preflight and native spans.", ...stages)
      : broken("The trace lacks a stage of the restore.", restored);
  }),
  ofRestore("audit-stages", ({ spans }, _restoring, restored) => {
    const total = spans.find(({ name }) => name === "sessions.native")?.parentSpanId;
    const audit =
      total === undefined
        ? undefined
        : spans.find(({ name, parentSpanId }) => name === "audit" && parentSpanId === total);
    const stages = AUDIT_STAGES.flatMap(
      (stage) =>
        spans.find(({ name, parentSpanId }) => name === `audit.${stage}` && parentSpanId === audit?.spanId) ??
        [],
    );
    return audit && stages.length === AUDIT_STAGES.length
      ? holds("The restore's audit entry has its five stages under one parent.", audit, ...stages)
      : broken("The trace lacks the restore's audit entry, or one of its five stages.", restored);
  }),
];
