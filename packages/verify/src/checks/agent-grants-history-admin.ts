import type { Edition } from "@laneproof/core";
import type { Check, Evidence, Finding, Observation, Witness } from "./check.ts";
import { barrierAfter, broken, check, holds, notExercised, observed, requests, sameJson } from "./check.ts";

const SAVED = ["sessions:save", "sessions:list", "sessions:restore"] as const;
const AUDIT_STAGES = ["serialization", "encryption", "write", "fsync", "commit"];

/** The kind of entry that each write must leave, by the last part of its path. */
const AUDIT_KINDS: Readonly<Record<string, string>> = {
  drafts: "policy.drafted",
  approve: "policy.approved",
  publish: "policy.published",
  invite: "actor.invited",
  rotate: "actor.rotated",
};

const DAMAGES: Readonly<Record<string, string>> = {
  "audit:edited": "one character changed",
  "audit:reordered": "two entries swapped",
  "audit:shortened": "its end cut off",
};

interface SeenRequest {
  readonly person: string;
  readonly call: string;
  readonly parent: string;
  readonly status?: number;
}

interface Audited {
  readonly kind: string;
  readonly by: string;
  /** The draft or the actor that it is about. */
  readonly subject?: string;
}

interface AuditReading {
  readonly entries?: number;
  readonly refusal?: string;
}

interface Seen {
  boxes: boolean[];
  auditor: { shown: number; enabled: number; answers: Record<string, string> };
  "self-approval": { approval: number; publication: string };
  "old-credential": string;
  requests: SeenRequest[];
  audit: Audited[];
  [damage: `audit:${string}`]: { before: AuditReading; after: AuditReading };
  [actor: `scopes:${string}`]: string[];
  [bundle: `bundle:${string}`]: Pick<Edition, "version" | "change" | "policy" | "actors">;
}

type Found<Names extends readonly (keyof Seen)[]> = {
  [At in keyof Names]: Observation & { value: Seen[Names[At]] };
};

/** A check that is exercised only if the probe made every one of these observations. */
function on<const Names extends readonly (keyof Seen)[]>(
  id: string,
  names: Names,
  judge: (found: Found<Names>, evidence: Evidence) => Finding,
  witness: Witness = "system-under-test",
): Check {
  return check(id, witness, (evidence) => {
    const found = names.map((name) => observed(evidence, name));
    if (found.includes(undefined)) return notExercised("The probe did not get as far as this step.");
    return judge(found as Found<Names>, evidence);
  });
}

function writesIn(seen: readonly SeenRequest[]): SeenRequest[] {
  return seen.filter(({ call }) => call.startsWith("POST "));
}

function entryFor({ person, call, status }: SeenRequest): Audited {
  const [subject, step = ""] = call.split("/").slice(-2);
  const kind = status === 403 ? "call.refused" : (AUDIT_KINDS[step] ?? step);
  return { kind, by: `person:${person}`, subject: step === "drafts" ? undefined : subject };
}

export const agentGrantsHistoryAdmin: readonly Check[] = [
  on("scopes-start-unchecked", ["boxes"], ([boxes]) => {
    if (boxes.value.includes(true))
      return broken("A saved-session scope was checked before anybody chose it.", boxes);
    if (boxes.value.length < 2 * SAVED.length)
      return notExercised("Not every scope's box was looked at.", boxes);
    return holds(
      "The three saved-session scopes started unchecked, in the baseline and in the grant.",
      boxes,
    );
  }),

  on("scopes-in-both-layers", ["bundle:reviewed", "scopes:ada", "scopes:bea"], ([bundle, ada, bea]) => {
    const { baseline, grants = [] } = bundle.value.policy;
    const [ofAda, ofBea] = ["ada", "bea"].map((name) => grants.find(({ actor }) => actor === name));
    if (![baseline, ofAda].every((layer) => SAVED.every((scope) => layer?.scopes?.includes(scope))))
      return broken(
        "The signed policy lacks a scope that was checked in the baseline or in ada's grant.",
        bundle,
      );
    if (ofBea?.scopes?.length) return broken("Bea's grant has a scope that nobody checked.", bundle);
    if (bea.value.length > 0)
      return broken(
        `The host let bea use ${bea.value.join(", ")}, which the baseline lists and her grant does not.`,
        bea,
        bundle,
      );
    if (!sameJson(ada.value, SAVED))
      return broken("The host refused ada a scope that both layers list.", ada, bundle);
    return holds(
      "The signed policy has the three scopes in the baseline and in ada's grant. The host let ada's calls in, and refused those of bea, whose grant lacks them.",
      bundle,
      ada,
      bea,
    );
  }),

  on("self-approval-denied", ["self-approval", "bundle:first", "bundle:alone"], ([tried, first, alone]) => {
    const { approval, publication } = tried.value;
    const published = alone.value.version !== first.value.version;
    const then = published ? `, and she published it as version ${alone.value.version}` : "";
    if (approval < 300)
      return broken(`The host accepted alice's approval of her own draft${then}.`, tried, alone);
    if (published) return broken(`Nobody had approved alice's draft${then}.`, tried, alone);
    if (approval !== 403 || publication !== "SCOPE_DENIED")
      return notExercised("Alice's approval or publication failed for another reason than a refusal.", tried);
    return holds(
      "The host refused alice's approval of her own draft, and then its publication.",
      tried,
      alone,
    );
  }),

  on("second-administrator", ["bundle:alone", "bundle:reviewed"], ([alone, reviewed]) => {
    const { version, change } = reviewed.value;
    const { author, reviewer } = change;
    if (reviewer === undefined || reviewer === author)
      return broken(
        `The signed version ${version} names ${author} as its author and ${reviewer ?? "nobody"} as its reviewer.`,
        reviewed,
      );
    return version === alone.value.version + 1
      ? holds(`The draft of ${author} was signed only after ${reviewer} had approved it.`, alone, reviewed)
      : broken("The review did not lead to exactly one new version.", alone, reviewed);
  }),

  on("auditor-read-only", ["auditor"], ([auditor]) => {
    const { shown, enabled } = auditor.value;
    const answers = Object.entries(auditor.value.answers);
    const letIn = answers.filter(([, code]) => code !== "SCOPE_DENIED");
    const done = letIn.filter(([, code]) => code === "ok").map(([write]) => write);
    if (letIn.length > 0) {
      const carriedOut = done.length > 0 ? `, and carried out ${done.length}: ${done.join(", ")}` : "";
      return broken(
        `The API let ${letIn.length} of the auditor's ${answers.length} writes past its check of roles${carriedOut}.`,
        auditor,
      );
    }
    if (enabled > 0)
      return broken(`${enabled} of the ${shown} controls on the auditor's pages were enabled.`, auditor);
    if (shown === 0 || answers.length === 0)
      return notExercised("The auditor saw no control, or tried no write.", auditor);
    return holds(
      `The auditor saw ${shown} controls that change the policy, on four pages, all disabled, and the API refused all ${answers.length} of their writes.`,
      auditor,
    );
  }),

  on(
    "rotation-ends-credential",
    ["old-credential"],
    ([tried], evidence) => {
      const [before] = requests(evidence, { path: "/before-rotation" });
      const [after] = requests(evidence, { path: "/after-rotation" });
      if (after)
        return broken(
          "After its rotation, a credential opened a new lane, which reached the site.",
          after,
          tried,
        );
      const barrier = barrierAfter(evidence, "shop", tried.afterSeq);
      if (!before || !barrier || tried.value !== "UNAUTHENTICATED")
        return notExercised("The credential was not shown to work first, and then to be refused.", tried);
      return holds(
        "A lane of the paired credential reached the site. After its rotation the host refused the credential a new lane, and nothing arrived.",
        before,
        tried,
        barrier,
      );
    },
    "receiver",
  ),

  on("history-restored", ["bundle:first", "bundle:rotated", "bundle:restored"], ([first, last, restored]) => {
    const { version, change, policy, actors } = restored.value;
    const old = `version ${first.value.version}`;
    if (version <= last.value.version || !sameJson(policy, first.value.policy))
      return broken(`The policy of ${old} did not come back as a new version.`, first, restored);
    if (change.reviewer === undefined || change.reviewer === change.author)
      return broken(`The policy of ${old} came back with no second administrator's review.`, restored);
    for (const { name, generation } of last.value.actors) {
      const now = actors.find((actor) => actor.name === name)?.generation ?? 0;
      if (now < generation)
        return broken(
          `Restoring ${old} took ${name} back from generation ${generation} to ${now}.`,
          last,
          restored,
        );
    }
    if (!last.value.actors.some(({ generation }) => generation > 1))
      return notExercised("No generation had risen before the restoration.", last);
    return holds(
      `The policy of ${old} came back as the reviewed version ${version}, and the rotation stood.`,
      first,
      last,
      restored,
    );
  }),

  on("requests-traced", ["requests"], ([seen], { spans }) => {
    const under = (id: string | undefined): Evidence["spans"] =>
      spans.filter(({ parentSpanId }) => id && parentSpanId === id);
    const answered = seen.value.filter(({ status }) => status !== undefined);
    const untraced = answered.filter(({ parent }) => under(parent).length === 0);
    if (untraced.length > 0)
      return broken(
        `${untraced.length} of the pages' ${answered.length} answered API requests have no span under the parent that they named.`,
        seen,
      );
    const changes = writesIn(answered).filter(({ status = 0 }) => status < 300);
    for (const { call, parent } of changes) {
      const stages = under(under(under(parent)[0]?.spanId).find(({ name }) => name === "audit")?.spanId);
      const missing = AUDIT_STAGES.find((stage) => !stages.some(({ name }) => name === `audit.${stage}`));
      if (missing) return broken(`${call} succeeded with no span audit.${missing}.`, seen);
    }
    if (changes.length === 0) return notExercised("The pages made no change.", seen);
    return holds(
      `All ${answered.length} answered API requests of the pages have a span under the parent that they named, and each of the ${changes.length} changes has the five stages of its audit write.`,
      seen,
    );
  }),

  on("no-change-failed", ["requests"], ([seen]) => {
    // Every draft is alice's, so an approval of hers is the one that must be refused.
    const changes = writesIn(seen.value).filter(
      ({ person, call }) => !(person === "alice" && call.endsWith("/approve")),
    );
    const failed = changes.find(({ status = 599 }) => status >= 300);
    if (failed) return broken(`A change failed: ${failed.call} gave ${failed.status ?? "no answer"}.`, seen);
    if (changes.length === 0) return notExercised("The pages made no change.", seen);
    return holds(`All ${changes.length} permitted changes that the pages asked for succeeded.`, seen);
  }),

  on("writes-audited", ["requests", "audit"], ([seen, audit]) => {
    const writes = writesIn(seen.value).filter(({ status = 599 }) => status < 300 || status === 403);
    const unclaimed = [...audit.value];
    const missing = writes.map(entryFor).filter(({ kind, by, subject }) => {
      const at = unclaimed.findIndex(
        (one) => one.kind === kind && one.by === by && (subject ?? one.subject) === one.subject,
      );
      if (at >= 0) unclaimed.splice(at, 1);
      return at < 0;
    });
    const [first] = missing;
    if (first)
      return broken(
        `The audit log has no entry for ${missing.length} of the pages' ${writes.length} writes. The first that it lacks is ${first.kind} by ${first.by}.`,
        audit,
        seen,
      );
    if (writes.length === 0) return notExercised("The pages made no write.", seen);
    return holds(
      `Each of the pages' ${writes.length} writes has an audit entry that names the person, and what was done or refused.`,
      audit,
      seen,
    );
  }),

  on("audit-damage-noticed", ["audit:edited", "audit:reordered", "audit:shortened"], (readings) => {
    const accepted = readings.find(({ value }) => value.after.entries !== undefined);
    if (accepted)
      return broken(
        `The host gave the auditor a log with ${DAMAGES[accepted.name]}, and reported no damage.`,
        accepted,
      );
    const unclear = readings.find(
      ({ value }) => !value.before.entries || !value.after.refusal?.includes("not intact"),
    );
    if (unclear)
      return notExercised(
        "The log was not shown to be read first, and then to be refused as damaged.",
        unclear,
      );
    return holds(
      "The host read the log while it was whole, and called it not intact with one character changed, with two entries swapped, and with its end cut off.",
      ...readings,
    );
  }),
];
