import { type Static, Type } from "typebox";
import { LaneproofError } from "../errors/error.ts";
import { patternOfOrigin } from "../request/origin.ts";
import { parseSlotName } from "../schemas/slot-name.ts";

export const PLACEHOLDER_PREFIX = "lp-secret-";
export const MOST_SECRET_CHARACTERS = 1024;
/** Marks the refusal of a request as one that concerns a secret, and not the lane's terms. */
export const ABOUT_SECRET = { details: { secret: true } };

export const SecretForAgentSchema = Type.Object({
  name: Type.String(),
  kind: Type.Enum(["password", "totp", "basic"]),
  origin: Type.String(),
  placeholder: Type.Optional(Type.String({ description: "What to type. HTTP Basic needs nothing typed." })),
  user: Type.Optional(Type.String()),
  address: Type.Optional(
    Type.String({ description: "Where the sign-in must be sent. Without it, to a usual sign-in path." }),
  ),
});

/** All of a secret but its value. */
export interface Secret extends Readonly<Static<typeof SecretForAgentSchema>> {
  /** The name of its field in the request, if that is not a usual one. */
  readonly field?: string;
  /** The sign-in's GraphQL mutation, or the value of a field like `action`, if that is not a usual one. */
  readonly operation?: string;
}

/** A secret as the operator describes it. */
export interface WrittenSecret {
  readonly name: string;
  /** The address to which the sign-in is sent, or only its origin. */
  readonly url: string;
  /** Default: `password`. */
  readonly kind?: Secret["kind"] | undefined;
  readonly user?: string | undefined;
  readonly field?: string | undefined;
  readonly operation?: string | undefined;
  /** Takes `url` as the address even if it is only an origin, for a sign-in that is sent to `/`. */
  readonly exact?: boolean | undefined;
  /** Accepts plain HTTP beyond this machine. */
  readonly insecureHttp?: boolean | undefined;
}

const LOOPBACK = /^((.+\.)?localhost\.?|127(\.\d+){3}|\[::1\])$/;
/** These come along when an address is copied from the browser, and differ from one sign-in to the next. */
const RETURN_ADDRESS = /^(next|continue|reauth|loggedout|(redirect|return|callback)[\w-]*)$/i;

export function parseSecretName(text: string): string {
  return parseSlotName(text, "The secret's name");
}

/** `digits` is the length of a one-time code. */
export function parseSecret(written: WrittenSecret, digits = 6): Secret {
  const { kind = "password", user, field, operation } = written;
  const name = parseSecretName(written.name);
  const url = parseAddress(written);
  const address = url.href === `${url.origin}/` && written.exact !== true ? undefined : url.href;
  for (const [flag, text] of Object.entries({ user, field, operation })) {
    if (text !== undefined && !/^\P{Cc}{1,200}$/u.test(text))
      throw invalid(`--${flag} takes 1 to 200 characters on one line.`);
  }
  if (kind === "basic") {
    if (user === undefined || user.includes(":"))
      throw invalid('HTTP Basic needs --user, with no ":" in it.');
    if ((address ?? field ?? operation) !== undefined)
      throw invalid(
        `HTTP Basic is for a whole origin. Give ${url.origin}, with no --field, --operation or --exact.`,
      );
  }
  const placeholder = {
    password: PLACEHOLDER_PREFIX + name,
    totp: digitsFor(name, digits),
    basic: undefined,
  };
  const optional = Object.entries({ placeholder: placeholder[kind], user, address, field, operation });
  return { name, kind, origin: url.origin, ...Object.fromEntries(optional.filter(([, value]) => value)) };
}

export function checkSecretValue(value: string): void {
  if (value === "") throw invalid("The secret is empty.");
  if (value.length > MOST_SECRET_CHARACTERS)
    throw invalid(`A secret has at most ${MOST_SECRET_CHARACTERS} characters.`);
}

function parseAddress({ url: text, insecureHttp }: WrittenSecret): URL {
  const url = /^https?:\/\//i.test(text) ? URL.parse(text) : null;
  if (url === null)
    throw invalid("The secret's address is not valid: write it like https://shop.example/login.");
  if (url.username !== "" || url.password !== "")
    throw invalid("The secret's address holds a user name or password. Leave them out, and use --user.");
  if (patternOfOrigin(url.origin) === undefined)
    throw invalid("A secret is for one exact origin: write it with no wildcard and no list.");

  if (url.protocol === "http:" && !LOOPBACK.test(url.hostname) && insecureHttp !== true) {
    throw invalid(
      `Anybody on the network can read what is sent to ${url.origin}. Use https, or give --insecure-http.`,
    );
  }
  url.hash = "";
  url.search = String(
    new URLSearchParams([...url.searchParams].filter(([key]) => !RETURN_ADDRESS.test(key))),
  );
  return url;
}

/** A code's placeholder must pass a field that takes only digits. It has no leading zero, so it may be sent as a number. */
function digitsFor(name: string, digits: number): string {
  const least = 10 ** (digits - 1);
  const hash = Buffer.from(name).reduce((sum, byte) => Math.imul(sum ^ byte, 0x1000193), 0x811c9dc5) >>> 0;
  return String(least + (hash % (9 * least)));
}

function invalid(message: string): LaneproofError {
  return new LaneproofError("INVALID", message);
}
