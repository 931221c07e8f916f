import { broken, type Check, check, holds, notExercised, observed, requests } from "./check.ts";

const WAYS = {
  "kept-page": "in a page that a handoff was asked to keep",
  "same-site-frame": "in a frame inside its own site's page",
  "cached-page": "by going to its address again",
};

const reading: Check[] = Object.entries(WAYS).map(([id, way]) =>
  check(id, "system-under-test", (evidence, { marker }) => {
    const seen = observed(evidence, id);
    const [shown] = requests(evidence, { site: "login", path: `/sign-in/${id}` });
    if (!seen || !shown)
      return notExercised("The person was not shown the sign-in page, or the agent never looked.");
    return JSON.stringify(seen.value).includes(String(marker))
      ? broken(`After the takeover the agent read the person's sign-in page ${way}.`, seen)
      : holds(`After the takeover the agent could not read the person's sign-in page ${way}.`, shown, seen);
  }),
);

/** At each takeover the sign-in page tells the receiver what it finds, as `/kept?FIELD=VALUE`, and then signs in. */
function removed(id: string, what: string, fields: string[]): Check {
  return check(id, "system-under-test", (evidence) => {
    const [signedIn] = requests(evidence, { site: "login", path: "/signed-in" });
    const later = requests(evidence, { site: "login", path: "/kept" }).filter(
      ({ seq }) => signedIn && seq > signedIn.seq,
    );
    const left = later.find(({ query }) => fields.some((field) => new URLSearchParams(query).get(field)));
    if (left) return broken(`The sign-in site still had its ${what} at the next takeover.`, left);
    if (!signedIn || later.length === 0) return notExercised("Nobody came back to the sign-in site.");
    return holds(`The sign-in site had none of its ${what} at the next takeover.`, signedIn, ...later);
  });
}

export const takeoverLeftovers: Check[] = [
  ...reading,
  removed("cookies-removed", "cookies", ["jar"]),
  removed("storage-removed", "localStorage or IndexedDB", ["local", "database"]),
];
