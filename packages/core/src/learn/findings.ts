import { headerOf } from "../request/outgoing.ts";
import { saysChange, saysCommit, saysDestroy, wordsOf } from "../request/vocabulary.ts";
import { allKeysOf, type Kind } from "./kinds.ts";
import {
  labelOf,
  opensSocket,
  passesAsRead,
  type Observation,
  wasAccepted,
  wasRedirected,
  wasUnprompted,
} from "./recording.ts";
import {
  type RecordingContext,
  hasPassword,
  isNamedHousekeeping,
  isHeartbeat,
  signsIn,
} from "./recording-context.ts";
import * as words from "./words.ts";

/** How a kind of request is classified. */
export interface Finding {
  readonly effect: "read" | "chatter" | "change" | "graphql";
  /** If not, its rule is written switched off. */
  readonly sure: boolean;
  /** A sentence for whoever reviews the preset. */
  readonly why: string;
  /** Of a change that does no harm twice, and about which a doubt would lock everybody out. */
  readonly session?: "Sign in" | "Sign out";
}

const sure = (effect: Finding["effect"], why: string): Finding => ({ effect, sure: true, why });
const unsure = (effect: Finding["effect"], why: string): Finding => ({ effect, sure: false, why });

/** Nothing for a kind that needs no rule. */
export function findingOn(kind: Kind, context: RecordingContext): Finding | undefined {
  const { request, observations } = kind;
  if (passesAsRead(request)) return ofPlainRead(kind, context);
  if (request.mark?.kind === "sign-out") return { ...sure("change", "It signs out."), session: "Sign out" };
  if (signsIn(kind)) return { ...sure("change", "Signing in is not a read."), session: "Sign in" };
  if (!observations.some((one) => wasAccepted(one) || changed(one)))
    return unsure("change", "The server never accepted it, so nothing shows what it does when it works.");
  if (opensSocket(request)) return ofSocket(kind, context);

  const housekeeping = ofHousekeeping(kind, context);
  if (observations.some(changed)) return housekeeping ?? sure("change", "It changed the data.");
  const reading = ofReading(kind, context);
  return reading.sure && reading.effect !== "change" ? reading : (housekeeping ?? reading);
}

function changed({ data }: Observation): boolean {
  return data === "changed";
}

/** A GET passes with no rule, so it gets one only if the witness saw the data change. */
function ofPlainRead(kind: Kind, context: RecordingContext): Finding | undefined {
  const { request, observations, names } = kind;
  const culprits = observations.filter(changed);
  const said = [...names, ...allKeysOf(kind)];
  const labels = culprits.map((one) => labelOf(one) ?? "");
  const destroys = said.some(saysDestroy);
  const acts = [...said, ...labels].some(saysChange);
  if (culprits.length === 0) {
    const suspect = observations.some(({ data }) => data === "unclear") && !observations.some(isClean);
    if (
      suspect &&
      observations.some(({ cause }) => cause.by === "input") &&
      (acts || request.purpose !== "resource")
    )
      return unsure("change", "The witness could not tell whether this GET changed the data.");
    return context.witness !== "trusted" &&
      destroys &&
      observations.some((one) => !context.saidToBeLooking(one))
      ? unsure("change", "This GET is named like a change, and no witness saw what it did.")
      : undefined;
  }
  const certain = sure("change", "This GET has no mark, but it changed the data.");
  if (destroys) return certain;

  const showsPage = request.purpose !== "resource" && !culprits.some(wasRedirected);
  // In `index.php?action=vote` and `index.php?vote=3`, the path says nothing.
  const keyActs = allKeysOf(kind).some((key) => saysChange(key) && !words.suggestsPage(key));
  const shown =
    names.length > 1 ? names.slice(1) : keyActs ? [] : [...names, ...request.query.map(({ value }) => value)];
  const isBare = request.query.length === 0 && !kind.url.includes(":id");
  // Where a sign-in or a save leads, a cache may be filled. The change itself came before.
  const isLanding = culprits.every((one) =>
    context
      .besides(one)
      .some(
        ({ kind: other, observation }) =>
          !passesAsRead(other.request) && observation.at < one.at && wasRedirected(observation),
      ),
  );
  const isView =
    (showsPage && isLanding) ||
    culprits.every((one) => context.saidToBeLooking(one) && !(acts && wasRedirected(one))) ||
    (showsPage && shown.some(words.suggestsPage) && !labels.some(saysCommit)) ||
    (showsPage && isBare && (names[0] === "" || (!acts && wasWorkedIn(kind, context))));
  if (isView)
    return unsure(
      "change",
      "The data changed, but this seems only to show something. If on, a read-only lane cannot open it.",
    );
  if (acts) return certain;
  if (context.recording.drifts > 0 || culprits.every(({ cause }) => cause.by === "page"))
    return unsure("change", "The data changed during this GET, but may have done so by itself.");
  return certain;
}

function isClean(observation: Observation): boolean {
  return observation.data === "unchanged" && wasAccepted(observation);
}

/** Whether the page that it loaded went on to send something other than reads. */
function wasWorkedIn({ request }: Kind, { recording }: RecordingContext): boolean {
  return recording.observations.some(
    (other) => !passesAsRead(other.request) && headerOf(other.request, "referer") === request.url.href,
  );
}

function ofSocket({ observations }: Kind, context: RecordingContext): Finding {
  if (observations.some(changed)) return unsure("read", "The data changed as this WebSocket opened.");
  const shown =
    context.witness === "trusted"
      ? observations.some(isClean)
      : observations.some((one) => context.saidToBeLooking(one));
  return shown
    ? sure(
        "read",
        "It lets the WebSocket open. No message meets these conditions, so each is judged by itself.",
      )
    : unsure("read", "Nothing shows that opening this WebSocket changes nothing.");
}

/** What the application writes for itself, and nobody would want to approve. */
function ofHousekeeping(kind: Kind, context: RecordingContext): Finding | undefined {
  const { request, observations, names } = kind;
  const carriesWork =
    allKeysOf(kind).some(words.suggestsWriting) ||
    names.some(words.suggestsWriting) ||
    observations.some((one) => context.secrets.carriesTyping(one.request));
  const isForm = request.purpose === "navigation" || request.purpose === "frame";
  if (carriesWork || isForm || hasPassword(kind) || request.graphql.kind === "read") return undefined;

  const narrow = (finding: Finding): Finding => {
    const why = whyNotNarrow(kind);
    return why === undefined ? finding : unsure("chatter", why);
  };
  if (isHeartbeat(kind) && observations.some(changed) && carriesExtraData(kind, context)) return undefined;
  if (isHeartbeat(kind) && !names.some(saysCommit))
    return narrow(sure("chatter", "It is a heartbeat, which may renew a lock or carry other housekeeping."));
  if (isNamedHousekeeping(kind) && (request.method !== "DELETE" || kind.url.includes("lock"))) {
    const aside = (one: Observation): boolean =>
      wasUnprompted(one) ||
      one.cause.by === "typing" ||
      context.saidToBeLooking(one) ||
      context.besides(one).length > 0 ||
      (one.cause.by === "page" && one.cause.since === "input");
    const meant = (one: Observation): boolean => {
      const label = labelOf(one) ?? "";
      const says = words.suggestsSaving(label) || words.suggestsHousekeeping(label);
      return says && !context.besides(one).some((other) => !passesAsRead(other.kind.request));
    };
    if (observations.some(aside) && !observations.some(meant))
      return narrow(sure("chatter", "It is named like housekeeping, and the page sent it on the side."));
  }
  if (request.method === "DELETE" || names.some(saysCommit) || !observations.some(wasUnprompted))
    return undefined;
  if (observations.some((one) => changed(one) && one.cause.by === "input" && !context.saidToBeLooking(one)))
    return undefined;
  const settled = observations.some(
    (one) =>
      wasUnprompted(one) && (context.whileLooking(one) || (one.cause.by === "page" && one.cause.periodic)),
  );
  // With no witness, what a page sends as it loads is more often a read, and is left for a person to decide.
  if (!settled && !observations.some(changed)) return undefined;
  return settled
    ? narrow(sure("chatter", "The page sends it by itself, with nothing that anybody wrote."))
    : unsure("chatter", "The page sent it by itself, but only once changes were being made.");
}

/** Whether a heartbeat has a field, other than a lock, that may be what changed the data. */
function carriesExtraData(kind: Kind, context: RecordingContext): boolean {
  const quiet = context.siblingsOf(kind).filter(({ observations }) => !observations.some(changed));
  const usual = new Set(quiet.flatMap(allKeysOf));
  return allKeysOf(kind)
    .filter((key) => !usual.has(key) && !wordsOf(key).some((word) => /^lock(s|ed)?$/.test(word)))
    .some((key) => quiet.length > 0 || key.includes(".") || words.suggestsProse(key) || saysChange(key));
}

/** Of a kind that the witness, if there is one, never saw change anything. */
function ofReading(kind: Kind, context: RecordingContext): Finding {
  const { request, observations } = kind;
  const watched = context.witness === "trusted";
  const evidence = observations.filter((one) =>
    watched ? isClean(one) : wasAccepted(one) && context.saidToBeLooking(one),
  );
  const effect = request.method === "POST" && request.graphql.kind === "read" ? "graphql" : "read";
  const sign = effect === "graphql" ? undefined : signOfWriting(kind, context);
  if (sign !== undefined && watched && mayAskToConfirm(kind, context))
    return unsure(
      "read",
      "It changed the data only with a further field, so this may just ask for confirmation.",
    );
  if (sign !== undefined) {
    return watched || observations.every((one) => one.cause.by === "page" || context.saidToBeLooking(one))
      ? unsure("change", `It was not seen to change anything, but ${sign}, so it is not taken for a read.`)
      : sure("change", `An input caused it, and ${sign}.`);
  }
  if (
    watched &&
    (evidence.length === 0 || observations.some((one) => one.data === "unclear" && one.cause.by !== "page"))
  )
    return unsure(effect, "The witness could not tell whether it changed the data.");
  if (evidence.length === 0) {
    const deliberate = context.recording.lookedUntil !== undefined && !readsByName(kind) && effect === "read";
    return deliberate && observations.some((one) => one.cause.by === "input" && !context.followsChange(one))
      ? sure("change", "An input caused it while changes were being made, and never while looking around.")
      : unsure(effect, "It may only read, but no witness and no looking around shows that.");
  }
  const why = watched ? "The data never changed" : "It was sent while looking around, with no witness";
  if (effect === "graphql") return sure(effect, `${why}. Only GraphQL queries pass as reads.`);
  const doubt = whyNotNarrow(kind) ?? doubtAbout(kind, evidence, context);
  return doubt === undefined ? sure("read", `${why}.`) : unsure("read", doubt);
}

/** A form that the server found fault with looks the same, so this is never more than a suggestion. */
function mayAskToConfirm(kind: Kind, context: RecordingContext): boolean {
  const own = allKeysOf(kind);
  return (
    kind.request.purpose === "navigation" &&
    !kind.observations.some(wasRedirected) &&
    context
      .siblingsOf(kind)
      .some((other) => other.observations.some(changed) && allKeysOf(other).some((key) => !own.includes(key)))
  );
}

function readsByName({ names }: Kind): boolean {
  return names.some(words.suggestsRead);
}

/** A save that happens to change nothing looks like a read to the witness. */
function signOfWriting(kind: Kind, context: RecordingContext): string | undefined {
  const { request, observations, names } = kind;
  const isMessage = request.socket !== undefined;
  if (
    !isMessage &&
    !request.methods.every((method) => /^(GET|HEAD|POST|PROPFIND|REPORT|SEARCH|QUERY)$/.test(method))
  )
    return `its method is ${request.methods.length > 1 ? "overridden" : "one that writes"}`;
  if (request.graphql.kind === "effect" && request.graphql.operations.length > 0)
    return "it is not plainly a GraphQL query";
  if (hasPassword(kind) || (!readsByName(kind) && names.some(words.suggestsSession)))
    return "it is about a sign-in";
  // At a path that serves many operations, the selectors say which it is.
  const own = names.length > 1 && names.slice(1).some(words.suggestsRead) ? names.slice(1) : names;
  if (own.some((name) => words.suggestsWrite(name) && !(isMessage && /subscribe/i.test(name))))
    return "it is named like a change";
  if (isNamedHousekeeping(kind) && !readsByName(kind)) return "it is named like housekeeping";
  if (isHeartbeat(kind) && allKeysOf(kind).some((key) => key.includes(".")))
    return "it is a heartbeat that carries data";
  if (
    allKeysOf(kind).some((key) => saysDestroy(key) || wordsOf(key).some((word) => /^(auto)?save$/.test(word)))
  )
    return "it has a field that is named like a change";
  if (observations.some(({ status }) => status === 201 || status === 202))
    return "the server answered as to a change";
  if (readsByName(kind)) return undefined;
  if (!isHeartbeat(kind) && observations.every(({ status }) => status === 204))
    return "its answer has nothing to read";
  if (observations.some(wasUnprompted)) return undefined;
  if (observations.some(wasRedirected)) return "the server answered with a redirect, as after a change";
  const saves = (one: Observation): boolean =>
    words.suggestsWrite(labelOf(one) ?? "") && !context.followsChange(one);
  return observations.some(saves) ? "its control is labelled like a change" : undefined;
}

/** Why a rule that lets it pass would let other things pass too. */
function whyNotNarrow(kind: Kind): string | undefined {
  const { request, pinned } = kind;
  if (!pinned)
    return "A field that chooses its operation has a value that may be private, so the rule is too wide.";
  if (request.body.kind !== "fields")
    return "Its body has no fields by which a rule could tell it from a change.";
  const isProgram = ({ key, value }: { key: string; value: string }): boolean =>
    (words.suggestsProgram(key.split(".").at(-1) ?? "") && /[\s(]/.test(value)) ||
    /^\s*(select\s.+\sfrom\s|(query|mutation)\b[^{]*\{)/is.test(value.slice(0, 500));
  if (request.body.fields.some(isProgram)) return "It carries a program, and another one may write.";
  const isOpen = request.socket && !kind.selectors.message && !kind.keys.message;
  return isOpen ? "The message has no fields by which a rule could tell it from a change." : undefined;
}

function doubtAbout(
  kind: Kind,
  evidence: readonly Observation[],
  context: RecordingContext,
): string | undefined {
  const { request, observations } = kind;
  if (request.mark && (request.purpose !== "resource" || kind.names.length === 1) && !readsByName(kind))
    return "The site marks this address with an anti-forgery token, as it does a change.";
  const aimed = (one: Observation): boolean => one.cause.by === "input" && !context.followsChange(one);
  const byItself = evidence.some(wasUnprompted);
  const named = readsByName(kind) || evidence.every((one) => words.suggestsRead(labelOf(one) ?? ""));
  if (context.witness !== "trusted") {
    return !named && observations.some((one) => aimed(one) && !context.saidToBeLooking(one))
      ? "An input also caused it while changes were being made."
      : undefined;
  }
  if (context.siblingsOf(kind).some((other) => other.observations.some(changed)) && !byItself) {
    const own = allKeysOf(kind).some((key) =>
      context.siblingsOf(kind).every((other) => !allKeysOf(other).includes(key)),
    );
    if (!own || !(named || evidence.some((one) => context.saidToBeLooking(one))))
      return "With other fields it changed the data, so this may be a save that changed nothing.";
  }
  return byItself || named || evidence.some((one) => context.whileLooking(one) || context.followsChange(one))
    ? undefined
    : "It was never sent while looking around, so it may be a change that the witness cannot see.";
}
