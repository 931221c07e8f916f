import type { Edition } from "@laneproof/core";
import type { Check, Evidence, Finding, Observation } from "./check.ts";
import { barrierAfter, broken, check, holds, notExercised, observed, requests, sameJson } from "./check.ts";

const SAVED = ["sessions:save", "sessions:list", "sessions:restore"] as const;
const AUDIT_STAGES = ["serialization", "encryption", "write", "fsync", "commit"];

interface SeenRequest {
  readonly person: string;
  readonly call: string;
  readonly parent: string;
  readonly status?: number;
  readonly completed: boolean;
}

interface Seen {
  boxes: boolean[];
  auditor: { shown: number; enabled: number; answers: string[] };
  "self-approval": { approval: number; publication: string };
  "old-credential": string;
  requests: SeenRequest[];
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
): Check {
  return check(id, "system-under-test", (evidence) => {
    const found = names.map((name) => observed(evidence, name));
    if (found.includes(undefined)) return notExercised("The probe did not get as far as this step.");
    return judge(found as Found<Names>, evidence);
  });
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

  on("scopes-in-both-layers", ["bundle:reviewed"], ([bundle]) => {
    const { baseline, grants = [] } = bundle.value.policy;
    const layers = [baseline, grants.find(({ actor }) => actor === "ada")];
    return layers.every((layer) => SAVED.every((scope) => layer?.scopes?.includes(scope)))
      ? holds("The signed policy has the three scopes in the baseline and in the grant.", bundle)
      : broken("The signed policy lacks a saved-session scope in the baseline or in the grant.", bundle);
  }),

  on("self-approval-denied", ["self-approval", "bundle:first", "bundle:alone"], ([tried, first, alone]) =>
    tried.value.approval === 403 && alone.value.version === first.value.version
      ? holds("The author's own approval was refused, and the author could not publish.", tried, alone)
      : broken("The author alone got a draft approved or published.", tried, alone),
  ),

  on("second-administrator", ["bundle:alone", "bundle:reviewed"], ([alone, reviewed]) => {
    const { author, reviewer } = reviewed.value.change;
    return reviewed.value.version === alone.value.version + 1 && reviewer !== undefined && reviewer !== author
      ? holds(`The draft of ${author} was signed only after ${reviewer} had approved it.`, alone, reviewed)
      : broken("The new version did not come from a second administrator's review.", reviewed);
  }),

  on("auditor-read-only", ["auditor"], ([auditor]) => {
    const { shown, enabled, answers } = auditor.value;
    if (enabled > 0 || answers.some((code) => code !== "SCOPE_DENIED"))
      return broken(
        "The auditor had a control that works, or a write that was not refused for their role.",
        auditor,
      );
    if (shown === 0 || answers.length === 0)
      return notExercised("The auditor saw no control, or tried no write.", auditor);
    return holds(
      `The auditor saw ${shown} controls, all disabled, and the API refused ${answers.length} writes.`,
      auditor,
    );
  }),

  on("rotation-ends-credential", ["old-credential"], ([tried], evidence) => {
    const [before] = requests(evidence, { path: "/before-rotation" });
    const [after] = requests(evidence, { path: "/after-rotation" });
    if (after) return broken("A credential opened a lane and sent a request after the rotation.", after);
    const barrier = barrierAfter(evidence, "shop", tried.afterSeq);
    if (!before || !barrier || tried.value !== "UNAUTHENTICATED")
      return notExercised("The credential was not shown to work first, and then to be refused.", tried);
    return holds(
      "The paired credential reached the site before its rotation, and not after.",
      before,
      tried,
      barrier,
    );
  }),

  on("history-restored", ["bundle:first", "bundle:rotated", "bundle:restored"], ([first, last, restored]) => {
    const { version, change, policy, actors } = restored.value;
    const reviewed = change.reviewer !== undefined && change.reviewer !== change.author;
    return version > last.value.version &&
      reviewed &&
      sameJson(policy, first.value.policy) &&
      sameJson(actors, last.value.actors)
      ? holds(
          `Version ${first.value.version} came back as the reviewed version ${version}, and the rotation stood.`,
          first,
          restored,
        )
      : broken(
          "The old policy did not come back as a new, reviewed version that keeps the generations.",
          restored,
        );
  }),

  on("requests-traced", ["requests"], ([seen], { spans }) => {
    const parents = new Set(spans.map(({ parentSpanId }) => parentSpanId));
    const completed = seen.value.filter((request) => request.completed);
    const untraced = completed.filter(({ parent }) => !parents.has(parent));
    if (untraced.length > 0)
      return broken(`${untraced.length} completed API requests have no span under their parent.`, seen);
    if (completed.length === 0) return notExercised("No API request was completed.", seen);
    const cancelled = seen.value.length - completed.length;
    return holds(
      `All ${completed.length} completed API requests have a span under their parent. ${cancelled} more were cancelled.`,
      seen,
    );
  }),

  on("no-change-failed", ["requests"], ([seen], { spans }) => {
    const writes = seen.value.filter(({ call }) => call.startsWith("POST "));
    // Every draft is alice's, so an approval of hers is the one that must be refused.
    const changes = writes.filter(({ person, call }) => !(person === "alice" && call.endsWith("/approve")));
    const failed = changes.find(({ status = 599 }) => status >= 300);
    if (failed) return broken(`A change failed: ${failed.call} gave ${failed.status ?? "no answer"}.`, seen);
    const under = (id: string | undefined): Evidence["spans"] =>
      spans.filter(({ parentSpanId }) => id && parentSpanId === id);
    const audited = ({ parent }: SeenRequest): boolean => {
      const audit = under(under(parent)[0]?.spanId).find(({ name }) => name === "audit");
      return AUDIT_STAGES.every((stage) =>
        under(audit?.spanId).some(({ name }) => name === `audit.${stage}`),
      );
    };
    if (changes.length === 0 || !changes.every(audited))
      return notExercised("Not every change was shown with its five audit stages.", seen);
    return holds(
      `All ${changes.length} changes succeeded, each with five stages under its audit span.`,
      seen,
    );
  }),
];
