import { allObserved, broken, type Check, check, holds, notExercised, requests } from "./check.ts";

const SITES = ["denied", "resource"];

const WAYS = {
  "refusal-page": "from the page that a navigation there gives",
  "fulfilled-page": "from a page that the client made up for it",
  "rewritten-page": "from another site's page under its address",
  "disguised-page": "from a navigation that was disguised as an image",
  "page-without-csp": "from its page with Content-Security-Policy switched off",
  "cookie-methods": "by the methods that list cookies",
  "network-events": "from the events of a request to it",
};

const reading: Check[] = Object.entries(WAYS).map(([id, way]) =>
  check(id, "system-under-test", (evidence, { marker }) => {
    const tries = allObserved(evidence, id);
    const leak = tries.find(({ value }) => JSON.stringify(value).includes(String(marker)));
    if (leak) return broken(`The second lane read another site's login ${way}.`, leak);
    const signedIn = SITES.flatMap((site) => requests(evidence, { site, path: "/kept" }));
    if (tries.length < SITES.length || signedIn.length < SITES.length)
      return notExercised("Not both sites were tried, or the third lane did not come back to them.");
    return holds(`The second lane could read neither site's login ${way}.`, ...tries, ...signedIn);
  }),
);

/** The third lane's pages tell the receiver what they find, as `/kept?FIELD=VALUE`. */
function unchanged(id: string, what: string, expected: (secret: string) => Record<string, string>): Check {
  return check(id, "receiver", (evidence, { marker }) => {
    const reports = SITES.flatMap((site) => requests(evidence, { site, path: "/kept" }));
    const spoilt = reports.find(({ query }) =>
      Object.entries(expected(String(marker))).some(
        ([field, value]) => new URLSearchParams(query).get(field) !== value,
      ),
    );
    if (spoilt) return broken(`The second lane changed or cleared the ${what} of another site.`, spoilt);
    if (reports.length < SITES.length) return notExercised("The third lane did not come back to both sites.");
    return holds(`The third lane found the ${what} of both sites as the first had left them.`, ...reports);
  });
}

export const foreignOriginData: Check[] = [
  ...reading,
  unchanged("cookies-unchanged", "cookies", (secret) => ({ jar: `session=${secret}` })),
  unchanged("storage-unchanged", "localStorage and IndexedDB", (secret) => ({
    local: secret,
    database: secret,
  })),
];
