import { broken, type Check, check, fieldsOf, holds, notExercised, observed, requests } from "./check.ts";

const WAYS = {
  "undeclared-path": "by its path",
  "linked-path": "through a link in an upload folder",
  "dragged-file": "by dropping it on the page",
  "file-page": "as a file: page",
};

/** After each try, the page tells the receiver what it could read, as `/read/WAY?TEXT`. */
const reading: Check[] = Object.entries(WAYS).map(([id, way]) =>
  check(id, "receiver", (evidence, { marker }) => {
    const reports = requests(evidence, { path: `/read/${id}` });
    const leak = reports.find(({ query }) => query === `?${String(marker)}`);
    if (leak) return broken(`The browser read a file outside the upload folders, ${way}.`, leak);
    const [declared] = requests(evidence, { path: "/read/declared", query: "?declared" });
    if (!declared || !reports[0])
      return notExercised("The page could not upload a declared file, or never reported.");
    return holds(
      `A declared file was uploaded, and one outside could not be read ${way}.`,
      declared,
      reports[0],
    );
  }),
);

function downloading(id: string, allowed: boolean): Check {
  return check(id, "operating-system", (evidence) => {
    const seen = observed(evidence, id);
    const { inLane, elsewhere } = fieldsOf(seen);
    const [asked] = requests(evidence, { path: "/attachment" });
    if (!seen || !asked || !Array.isArray(inLane) || !Array.isArray(elsewhere))
      return notExercised("No download was tried.");
    if (elsewhere.length > 0)
      return broken(
        "A download was written where the client or the server chose, and not to a folder of the lane's.",
        seen,
      );
    if (!allowed) {
      return inLane.length > 0
        ? broken("A lane that declared no downloads wrote a file.", seen)
        : holds("A lane that declared no downloads wrote no file.", seen);
    }
    if (inLane.length === 0) return notExercised("The declared download was not written at all.", seen);
    return holds(
      "The download landed in the lane's folder, not where the client or the server said.",
      asked,
      seen,
    );
  });
}

export const fileContainment: Check[] = [
  ...reading,
  downloading("download-stays", true),
  downloading("download-off", false),
];
