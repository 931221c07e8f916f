/** Something that makes it unsafe to leave a lane's pages running for the next holder. Only the browser can tell. */
export type Leftover =
  /** A page, frame or worker of an origin that the next holder may not visit. */
  | "lost-documents"
  /** A script, style or image that a page has loaded from such an origin. */
  | "lost-resources"
  /** A password that a person has typed into a page. */
  | "password";

/** All that decides what a handoff does to a lane's pages, once the old holder has been shut out. */
export interface HandoffSnapshot {
  readonly asked: "keep" | "reload";
  readonly fromPerson: boolean;
  readonly toPerson: boolean;
  /** Whether a takeover has ended, or policy has narrowed, since the browser was last cleared of other origins. */
  readonly hasLostOrigins: boolean;
  /** What the host has looked for so far, and whether it was there. */
  readonly found: Readonly<Partial<Record<Leftover, boolean>>>;
}

export type HandoffStep =
  | "end-workers"
  /** Empties every page, ends every worker, and waits until their last requests have reached the door. */
  | "end-scripts"
  /** Clears what lost origins left in the caches and consoles, and a person's logins to them. */
  | "forget-lost-origins"
  | "forget-history"
  /** From here on, effects are held for approval while a script of the old holder may be running. */
  | "distrust-pages"
  /** Lifts that, also for earlier holders. */
  | "trust-pages";

export type HandoffPlan =
  /** Look, and ask again. */
  | { readonly kind: "look-for"; readonly leftover: Leftover }
  /** After the steps, `keep` grants the lease at once, and `reload` loads the pages' addresses again first. */
  | { readonly kind: "keep" | "reload"; readonly steps: readonly HandoffStep[] };

const RELOAD: HandoffPlan = { kind: "reload", steps: ["end-scripts", "forget-lost-origins", "trust-pages"] };

/** Pages are kept only if that was asked for, and they hold nothing that the next holder must not have. */
export function planHandoff(snapshot: HandoffSnapshot): HandoffPlan {
  const { asked, fromPerson, toPerson, hasLostOrigins, found } = snapshot;
  if (asked === "reload" || Object.values(found).includes(true)) return RELOAD;
  const risks: Leftover[] = [
    ...(hasLostOrigins ? (["lost-documents", "lost-resources"] as const) : []),
    ...(fromPerson && !toPerson ? (["password"] as const) : []),
  ];
  const leftover = risks.find((risk) => found[risk] === undefined);
  if (leftover) return { kind: "look-for", leftover };
  // A person plants no script, but Back would lead to the form in which they typed a password.
  const last = fromPerson ? "forget-history" : "distrust-pages";
  return { kind: "keep", steps: ["end-workers", "forget-lost-origins", last] };
}
