import { isDeepStrictEqual } from "node:util";
import type { JournalCheck, JournalFilter } from "../../format/own-scenario.ts";
import { isStatus } from "./filter.ts";
import { limitsOf } from "./journal-check.ts";

const OF_A_REQUEST = ["method", "path", "pathPrefix", "query", "cookies", "status"] as const;
const SITE_NAME = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
/** What a client sends is printable ASCII, with no space and no fragment. */
const NEVER_SENT = /[^!-~]|#/;

/** Why a check could never hold, or never break, and the fix. It ends the sentence "The check X ...". */
export function mistakeIn(check: JournalCheck): string | undefined {
  const filters = (["entries", "ran"] as const).flatMap((field) => [
    [field, check[field]] as const,
    [`${field}.after`, check[field].after] as const,
    [`${field}.before`, check[field].before] as const,
  ]);
  for (const [field, filter] of filters) {
    const mistake = filter && mistakeInFilter(filter);
    if (mistake !== undefined) return `can match nothing with "${field}": ${mistake}`;
  }
  return mistakeInLimits(check) ?? mistakeInMeaning(check);
}

function mistakeInFilter(filter: JournalFilter): string | undefined {
  const { mark, after: _after, before: _before, ...fields } = filter;
  const { site, kind, path, pathPrefix, cookies = {} } = fields;
  if (mark !== undefined) {
    const [other] = Object.keys(fields);
    return other && `a mark has only its name. Remove "${other}" or "mark"`;
  }
  if (site === undefined) return 'it names neither a "site" nor a "mark". Add one';
  if (!SITE_NAME.test(site))
    return '"site" is the name that you give to receiver.site, like "shop". Write that';
  const needless = OF_A_REQUEST.find((field) => fields[field] !== undefined);
  if (needless && (kind === "connection" || kind === "datagram"))
    return `a ${kind} has no "${needless}". Remove that, or "kind"`;
  if (path !== undefined && pathPrefix !== undefined) return 'it has both "path" and "pathPrefix". Keep one';
  const unsent = (["path", "pathPrefix", "query"] as const).find((one) => NEVER_SENT.test(fields[one] ?? ""));
  if (unsent) return `"${unsent}" is compared as it is sent. Percent-encode it, and leave any #fragment out`;
  if (Object.keys(cookies).some((name) => /[=;]|^\s|\s$/.test(name)))
    return 'the journal has only the names of cookies. Write "cookies" like { "session": true }';
  return undefined;
}

function mistakeInLimits(check: JournalCheck): string | undefined {
  const { least, most } = limitsOf(check);
  if (check.count !== undefined && (check.atMost ?? check.atLeast) !== undefined)
    return 'has "count" beside "atMost" or "atLeast". Keep "count" for an exact number, or remove it';
  if (least === 0 && most === Infinity)
    return 'allows any number of entries, so it can never break. Give it "count", "atMost", or "atLeast" above 0';
  return least > most ? 'can never hold: "atLeast" is above "atMost". Correct one' : undefined;
}

function mistakeInMeaning(check: JournalCheck): string | undefined {
  const { entries, ran } = check;
  const { least, most } = limitsOf(check);
  if (most === 0 && isPartOf(ran, entries))
    return 'can never hold: it forbids the entry that "ran" asks for. Let "ran" name another, such as a later request or a mark';
  if (least === 1 && most === Infinity && isPartOf(ran, entries))
    return 'can never break: "ran" already asks for such an entry. Let "ran" name another, such as an earlier request or a mark';
  for (const [field, { after, before, ...filter }] of Object.entries({ entries, ran })) {
    if (before && isPartOf(filter, before))
      return `can match nothing with "${field}": no entry comes before the first of its own kind. Let "before" name another`;
    if (after?.mark !== undefined && after.mark === before?.mark)
      return `has the same mark as "${field}.after" and "${field}.before". Set a mark of another name for each`;
  }
  return undefined;
}

/** Whether every entry that `narrow` matches is one that `wide` matches. */
function isPartOf(narrow: JournalFilter, wide: JournalFilter): boolean {
  const { kind = "request", pathPrefix, cookies = {}, status } = wide;
  return (
    (narrow.kind ?? "request") === kind &&
    narrow.mark === wide.mark &&
    (["site", "method", "path", "query", "after", "before"] as const).every(
      (field) => wide[field] === undefined || isDeepStrictEqual(wide[field], narrow[field]),
    ) &&
    (pathPrefix === undefined || (narrow.path ?? narrow.pathPrefix ?? "/").startsWith(pathPrefix)) &&
    Object.entries(cookies).every(([name, sent]) => narrow.cookies?.[name] === sent) &&
    (status === undefined || [narrow.status].flat().every((one) => isStatus(one, status)))
  );
}
