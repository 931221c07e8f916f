import type { Role } from "@laneproof/core";
import type { FunctionComponent } from "preact";
import { EffectsSection } from "../effects/effects-section.tsx";
import { waitingGrants } from "../grants/grant-card.tsx";
import type { HostView } from "../host/host-view.ts";
import { LanesSection } from "../lanes/lanes-section.tsx";
import { AccessSection } from "../policy/access-section.tsx";
import { AuditSection } from "../policy/audit-section.tsx";
import { HistorySection } from "../policy/history-section.tsx";
import { PolicySection } from "../policy/policy-section.tsx";
import { ReviewsSection } from "../policy/reviews-section.tsx";

export interface Section {
  readonly id: string;
  readonly title: string;
  /** Whose menu has it. The host decides what they may do. */
  readonly for: readonly (Role | "operator")[];
  readonly unless?: (status: HostView["status"]) => boolean;
  readonly Page: FunctionComponent<HostView>;
  /** How many things in it wait for a person. */
  readonly waiting?: (host: HostView) => number;
}

/** The console's pages, in the order of the menu. A page reads with `useAnswer` and writes with `act`. */
export const SECTIONS: readonly [Section, ...Section[]] = [
  {
    id: "lanes",
    title: "Lanes",
    for: ["operator"],
    Page: LanesSection,
    waiting: ({ lanes }) => lanes.filter((lane) => lane.humanRequest).length,
  },
  {
    id: "effects",
    title: "Effects",
    for: ["operator", "approver"],
    Page: EffectsSection,
    waiting: ({ effects, lanes }) =>
      effects.filter(({ state }) => state !== "in-flight").length + waitingGrants(lanes).length,
  },
  { id: "policy", title: "Policy", for: ["admin", "auditor"], Page: PolicySection },
  {
    id: "reviews",
    title: "Reviews",
    for: ["admin", "auditor"],
    Page: ReviewsSection,
    waiting: ({ status: { drafts } }) => (drafts ? drafts.waiting + drafts.unseen : 0),
  },
  { id: "access", title: "Access", for: ["admin", "approver", "auditor"], Page: AccessSection },
  { id: "history", title: "History", for: ["admin", "auditor"], Page: HistorySection },
  {
    id: "audit",
    title: "Audit",
    for: ["admin", "auditor", "operator"],
    unless: ({ caller, policy }) => caller.kind === "operator" && policy !== null,
    Page: AuditSection,
  },
];

export function sectionsFor(status: HostView["status"]): Section[] {
  const roles: readonly string[] = status.caller.roles ?? [status.caller.kind];
  return SECTIONS.filter(
    (section) => section.for.some((role) => roles.includes(role)) && !section.unless?.(status),
  );
}
