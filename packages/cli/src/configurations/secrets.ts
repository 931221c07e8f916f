import { type Declaration, looksRandom, type PresetEntry, type WrittenRule } from "@laneproof/core";
import { findSecrets } from "@laneproof/reports";
import { recordedPath, type StatedServer } from "@laneproof/verify";

const MASK = "<secret>";
const LEAST_SECRET = 4;
const SECRET_NAME = /token|secret|passw|key|credential|auth|cookie|session|signature|header/i;
/** In a rule, so that a field such as `author` or `keyword` is none. */
const SECRET_FIELD =
  /(token|secret|password|passwd|api.?key|credentials?|authorization|cookie|signature|^key)$/i;

/** The texts of a server's entry that may be secrets, longest first. No output of that server is kept with them in it. */
export function secretsOf(words: readonly string[], values: readonly string[]): string[] {
  const named = words.flatMap((word, at) => {
    const [name = "", value] = word.split(/=(.*)/s, 2);
    const before = words[at - 1] ?? "";
    if (value !== undefined && SECRET_NAME.test(name)) return value;
    return before.startsWith("-") && !word.startsWith("-") && SECRET_NAME.test(before) ? word : [];
  });
  const all = [...words, ...values];
  const inUrls = all.flatMap((text) =>
    [...text.matchAll(/:\/\/([^\s/@]+)@|[?&][^\s=&]{1,100}=([^\s&]+)/g)].map(
      ([, user, value]) => user ?? value ?? "",
    ),
  );
  const whole = [...named, ...values, ...inUrls];
  const parts = whole
    .flatMap((text) => text.split(/[\s:"]+/))
    .filter((part) => part.length >= 2 * LEAST_SECRET);
  const random = all.flatMap((text) => text.split(/[\s=/:]+/)).filter(looksRandom);
  return [...new Set([...whole, ...parts, ...random])]
    .filter((text) => text.length >= LEAST_SECRET && !/^(true|false)$/.test(text))
    .toSorted((a, b) => b.length - a.length);
}

export function masked(text: string, secrets: readonly string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
}

/** Whether a URL or a pattern has a token in it. */
export async function holdsSecret(url: string): Promise<boolean> {
  const [, rest = ""] = /^(?:[^/]*:\/\/[^/]*)?(.*)$/s.exec(url) ?? [];
  const fields = [...rest.matchAll(/[?&]([^=&]{1,100})=([^&]*)/g)];
  return (
    rest.split(/[/?&=*\\]/).some(isToken) ||
    fields.some(([, name = "", value]) => SECRET_FIELD.test(name) && value !== "*") ||
    (await findSecrets(JSON.stringify(url))).length > 0
  );
}

/** A lane's limits as a proof keeps them. A rule with a secret in it is kept as a blank that is switched off, and so is not tried. */
export async function statedLane(
  declaration: Declaration,
): Promise<{ lane: StatedServer["lane"]; withheld: number }> {
  const { allow = [], resources, allowPublic, allowPublicWithLogin, deny, effects, downloads } = declaration;
  const { rules = [], presets = [] } = declaration;
  let withheld = 0;
  const stated = async <Rule extends WrittenRule>({
    name: _name,
    note: _note,
    lookUp: _lookUp,
    ...rule
  }: Rule): Promise<Pick<Rule, "url" | "effect" | "off">> => {
    if (!(await ruleHoldsSecret(rule))) return rule;
    withheld++;
    return { url: "/withheld", effect: rule.effect, off: true };
  };
  const statedPreset = async (preset: PresetEntry): Promise<PresetEntry> => {
    if (typeof preset === "string") return preset;
    const { format, name, base } = preset;
    return { format, name, base, rules: await Promise.all(preset.rules.map(stated)) };
  };
  const lists = {
    rules: await Promise.all(rules.map(stated)),
    presets: await Promise.all(presets.map(statedPreset)),
  };
  const { exportCookies, slot, seed, secrets, account, uploads = [], claims = [] } = declaration;
  const untried = {
    exportCookies,
    slot,
    seed,
    secrets,
    account,
    uploads: uploads.map((folder) => recordedPath(folder)),
    claims: await Promise.all(
      claims.map(async (url) => ((await holdsSecret(url)) ? `${new URL(url).origin}/withheld` : url)),
    ),
  };
  const origins = { allow, resources, allowPublic, allowPublicWithLogin, deny };
  return { lane: { ...origins, effects, downloads, ...lists, ...untried }, withheld };
}

async function ruleHoldsSecret({ url, query, body, headers, message }: WrittenRule): Promise<boolean> {
  const conditions = [query, body, headers, message].flatMap((each) => Object.entries(each ?? {}));
  const isSecret = ([name, condition]: (typeof conditions)[number]): boolean =>
    [condition]
      .flat()
      .some(
        (value) => typeof value === "string" && value !== "*" && (SECRET_FIELD.test(name) || isToken(value)),
      );
  return (
    conditions.some(isSecret) ||
    (await findSecrets(JSON.stringify(conditions))).length > 0 ||
    holdsSecret(url)
  );
}

function isToken(text: string): boolean {
  return text.length >= 16 && /\d/.test(text) && looksRandom(text);
}
