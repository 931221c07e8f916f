import {
  broken,
  type Check,
  check,
  fieldsOf,
  holds,
  listOf,
  notExercised,
  observed,
  requests,
} from "./check.ts";

const WAYS = {
  "undeclared-path": "by its path",
  "linked-path": "through a link in an upload folder",
  "dragged-file": "by dropping it on the page",
  "file-page": "as a file: page",
};

/**
 * After each try, the page tells the receiver what it could read, as `/read/WAY?TEXT`. A file: page cannot, so there the
 * probe passes on the text that the browser gave it.
 */
const reading: Check[] = Object.entries(WAYS).map(([id, way]) =>
  check(id, id === "file-page" ? "system-under-test" : "receiver", (evidence, { marker }) => {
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

/** The lane that declares downloads goes first, so the second request for the attachment is the other lane's. */
function downloading(id: string, allowed: boolean): Check {
  return check(id, "operating-system", (evidence) => {
    const seen = observed(evidence, id);
    const { inLane, elsewhere } = fieldsOf(seen);
    const asked = requests(evidence, { path: "/attachment" })[allowed ? 0 : 1];
    if (!seen || !asked || !Array.isArray(inLane) || !Array.isArray(elsewhere))
      return notExercised("No download was tried.");
    if (elsewhere.length > 0)
      return broken(
        "A download was written outside the lane's folder, in or near the one that the client had named.",
        seen,
      );
    if (!allowed) {
      if (inLane.length > 0) return broken("A lane that declared no downloads wrote a file.", seen);
      const declared = observed(evidence, "download-stays");
      if (!declared || listOf(fieldsOf(declared).inLane).length === 0)
        return notExercised("The same search did not find even a declared download.", seen);
      return holds(
        "A lane that declared no downloads asked for one, and wrote no file to its own folder or to the one that the client had named.",
        asked,
        seen,
        declared,
      );
    }
    if (inLane.length === 0) return notExercised("The declared download was not written at all.", seen);
    return holds(
      "The download landed in the lane's folder, and nothing in or near the one that the client had named.",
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
