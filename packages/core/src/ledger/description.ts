import type { PassingEffect } from "../egress/egress.ts";
import { contentOf } from "../request/content.ts";
import type { Field } from "../request/fields.ts";
import { isCredential } from "../request/masking.ts";
import { headerOf } from "../request/outgoing.ts";
import { MESSAGE, type ParsedRequest } from "../request/parse.ts";
import { showFields } from "../request/shown-fields.ts";
import { looksRandom } from "../request/vocabulary.ts";
import type { ShownField, SiteLink } from "../schemas/effect.ts";
import { blockingOf, type Cause, isChatter } from "./cause.ts";
import type { Description } from "./ledger-commands.ts";
import { lookUpOf } from "./look-up.ts";
import { siteLinkOf } from "./site-link.ts";

/** How long a doubt blocks when the page sent the request by itself, some time after an input. */
export const BRIEF_BLOCK_MS = 60_000;

const WHOLE_SOCKET =
  "Approving this WebSocket approves every message that the page sends over it from then on. None of them is shown, held or recorded.";
const MOST_OF_SOCKET =
  'Approving this WebSocket approves every message that the page sends over it from then on, but for those that a "message" rule matches.';

/** What the ledger's secret key is used for. */
export interface LedgerKey {
  /** True if whoever reads the store has the digests' key too, and so could test guesses at what went into one. */
  readonly readable?: boolean;
  digest(bytes: Uint8Array): string;
  seal(value: readonly ShownField[] | SiteLink): string;
}

/** What people are shown of a request. It is all that is kept of one that was refused. */
export function describeRequest(request: ParsedRequest, cause: Cause, name: string | undefined): Description {
  return described(
    request,
    cause,
    name,
    showFields(request, cause.by === "page" ? undefined : cause.form).open,
  );
}

/** The same, with all that it takes to tell a repeat and to look the effect up. `isRead` is as for `siteLinkOf`. */
export function describeEffect(
  request: ParsedRequest,
  cause: Cause,
  decision: PassingEffect,
  key: LedgerKey,
  now: number,
  isRead: (url: URL) => boolean = () => false,
): Description {
  const input = cause.by === "page" ? undefined : cause;
  const { open, whole } = showFields(request, input?.form);
  const { exact, loose } = contentOf(
    key.readable ? withoutPasswords(request, input?.form?.passwords) : request,
    input?.form?.hidden,
  );
  const lookUp = decision.lookUp && lookUpOf(decision.lookUp, request);
  const opensSocket = request.purpose === "websocket" && request.method !== MESSAGE;
  const blocking =
    decision.repeatable || opensSocket
      ? "never"
      : decision.knownChange
        ? "until-settled"
        : blockingOf(request, cause);
  const site = blocking === "never" ? undefined : siteLinkOf(request, lookUp, isRead);
  const digestOf = (text: string | undefined): string | undefined =>
    text ? key.digest(Buffer.from(JSON.stringify([request.action.text, text]))) : undefined;
  return {
    ...described(request, cause, decision.name, open),
    warning:
      opensSocket && decision.needsApproval
        ? decision.judgesMessages
          ? MOST_OF_SOCKET
          : WHOLE_SOCKET
        : undefined,
    repeatable: blocking === "never" ? true : undefined,
    lapsesAt: blocking === "briefly" ? now + BRIEF_BLOCK_MS : undefined,
    digest: key.digest(exact),
    looseDigest: loose && key.digest(loose),
    keyDigest: decision.idempotencyKey ? digestOf(headerOf(request, "idempotency-key")) : undefined,
    findDigest: lookUp?.findsOwnValue ? digestOf(lookUp.find) : undefined,
    gesture: input?.gesture,
    control: input?.control,
    sealed: whole.length === 0 ? undefined : key.seal(whole),
    sealedSite: site && key.seal(site),
    chatter: !decision.knownChange && isChatter(request, cause) ? true : undefined,
  };
}

/** Random tokens cannot be guessed, and a bare `key` or `code` often says which change this is. So those stay. */
function withoutPasswords(request: ParsedRequest, passwords: readonly string[] = []): ParsedRequest {
  const isPassword = ({ name, value }: Field): boolean =>
    passwords.includes(name) ||
    /passw/i.test(name) ||
    (isCredential(name) && !looksRandom(value) && !/^(key|code)$/i.test(name));
  const blanked = (fields: readonly Field[]): Field[] =>
    fields.map((field) => (isPassword(field) ? { ...field, value: "" } : field));
  return {
    ...request,
    query: blanked(request.query),
    body: { ...request.body, fields: blanked(request.body.fields) },
  };
}

/** The agent can read a lane's effects, so the labels and titles of a person's pages stay out. */
function causeToKeep(cause: Cause): string {
  const byPerson = cause.by !== "page" && cause.person;
  return byPerson ? cause.text.replace(/ (something on )?".*/s, " something") : cause.text;
}

function described(
  request: ParsedRequest,
  cause: Cause,
  name: string | undefined,
  fields: ShownField[],
): Description {
  const { method, sentAs, action, graphql } = request;
  // With no `graphql` rule a query is an effect, and must not be taken for a mutation that is in doubt.
  const operations = graphql.kind === "read" ? ["query"] : [...graphql.operations];
  return {
    method,
    sentAs: sentAs === method ? undefined : sentAs,
    action: action.text,
    operations: operations.length === 0 ? undefined : operations,
    name,
    cause: causeToKeep(cause),
    fields: fields.length === 0 ? undefined : fields,
  };
}
