import { type Static, Type } from "typebox";
import { LaneproofError } from "../errors/error.ts";
import { amend, type Amendment } from "./amendment.ts";
import { AppointmentSchema, type Edition, NoteSchema } from "./bundle.ts";
import { differenceOf } from "./difference.ts";
import { requireTwoAdministrators, whyNotReviewer } from "./people.ts";
import { parsePolicy, PolicySchema, PrincipalNameSchema } from "./policy.ts";

export const ProposalSchema = Type.Object(
  {
    policy: Type.Optional(PolicySchema),
    restores: Type.Optional(
      Type.Integer({ minimum: 1, maximum: 2 ** 31 - 1, description: "The version whose policy comes back." }),
    ),
    appoint: Type.Optional(Type.Array(AppointmentSchema, { maxItems: 100 })),
    dismiss: Type.Optional(Type.Array(PrincipalNameSchema, { maxItems: 100 })),
    note: Type.Optional(NoteSchema),
    revision: Type.Optional(Type.Integer({ description: "The revision that the author was looking at." })),
  },
  { additionalProperties: false },
);
export type Proposal = Static<typeof ProposalSchema>;

export const RejectionSchema = Type.Object(
  { reason: Type.Optional({ ...NoteSchema, description: "Why, for the author and the audit log." }) },
  { additionalProperties: false },
);

type DraftState =
  | { readonly state: "open" }
  | { readonly state: "approved"; readonly reviewer: string }
  | { readonly state: "rejected"; readonly reviewer: string; readonly reason?: string | undefined }
  | {
      readonly state: "published";
      readonly reviewer: string;
      readonly version: number;
      readonly publisher?: string | undefined;
    };

/** A proposed version. Its content never changes, so what was approved is what is published. */
export type Draft = Proposal &
  DraftState & {
    readonly format: "laneproof/draft/v1";
    readonly id: string;
    readonly author: string;
    readonly revision: number;
    readonly createdAt: string;
    /** When it was rejected or published. An earlier release stored neither this nor `publisher`. */
    readonly endedAt?: string;
  };

export function propose(
  current: Edition,
  proposal: Proposal,
  id: string,
  author: string,
  now: number,
): Draft {
  const twice = proposal.appoint?.find(({ name }, at, all) => all.findIndex((one) => one.name === name) < at);
  if (twice) throw new LaneproofError("INVALID", `That draft appoints ${twice.name} twice. Keep one.`);
  const draft: Draft = {
    format: "laneproof/draft/v1",
    id,
    author,
    createdAt: new Date(now).toISOString(),
    state: "open",
    ...proposal,
    revision: proposal.revision ?? current.revision,
  };
  if (differenceOf(current, editionOf(current, draft, now)).length > 0) return draft;
  throw new LaneproofError("INVALID", "That draft changes nothing. Edit the policy first.");
}

/** Anybody who administers may reject, the author too. Only somebody else may approve. */
export function review(
  current: Edition,
  draft: Draft,
  decision: "approve" | "reject",
  reviewer: string,
  now: number,
  reason?: string,
): Draft {
  if (draft.state !== "open" && !(draft.state === "approved" && decision === "reject")) throw settled(draft);
  if (decision === "reject")
    return {
      ...draft,
      state: "rejected",
      reviewer,
      reason: reason?.trim() || undefined,
      endedAt: new Date(now).toISOString(),
    };
  if (reviewer === draft.author) {
    throw new LaneproofError(
      "SCOPE_DENIED",
      "You wrote this draft, so you cannot approve it. Ask a different administrator.",
    );
  }
  editionOf(current, draft, now);
  const related = whyNotReviewer(current.people, draft.author, reviewer);
  if (related !== undefined) throw new LaneproofError("SCOPE_DENIED", related);
  return { ...draft, state: "approved", reviewer };
}

export function publication(
  current: Edition,
  draft: Draft,
  now: number,
  publisher?: string,
): { edition: Edition; draft: Draft } {
  if (draft.state === "open") {
    throw new LaneproofError(
      "SCOPE_DENIED",
      `Nobody has approved ${draft.id}. Ask an administrator other than ${draft.author} to review it.`,
    );
  }
  if (draft.state !== "approved") throw settled(draft);
  const edition = editionOf(current, draft, now);
  return {
    edition,
    draft: { ...draft, state: "published", version: edition.version, publisher, endedAt: edition.issuedAt },
  };
}

export function amendmentOf(draft: Draft): Amendment {
  const { policy, appoint, dismiss, author, note, restores } = draft;
  const reviewer = draft.state === "open" ? undefined : draft.reviewer;
  return { policy, appoint, dismiss, change: { kind: "review", author, reviewer, note, restores } };
}

/** The version that a draft would make. Throws if it could not be published. */
function editionOf(current: Edition, draft: Draft, now: number): Edition {
  if (draft.revision !== current.revision) {
    throw new LaneproofError(
      "STALE_REVISION",
      `That draft was written for version ${draft.revision}, and version ${current.revision} has changed the policy since. Draft it again.`,
    );
  }
  const edition = amend(current, amendmentOf(draft), now);
  requireTwoAdministrators(edition);
  if (now < parsePolicy(edition.policy).baseline.expiresAt) return edition;
  throw new LaneproofError("INVALID", 'That policy has expired. Draft it with a later "expiresAt".');
}

function settled({ id, state }: Draft): LaneproofError {
  return new LaneproofError(
    "STALE_REVISION",
    `${id} is already ${state}. List the drafts to see what is open.`,
  );
}
