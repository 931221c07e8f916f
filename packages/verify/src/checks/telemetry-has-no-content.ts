import { broken, type Check, check, fieldsOf, holds, notExercised, observed, requests } from "./check.ts";

const PLACES = {
  "exported-spans": "the spans that reached the collector",
  logs: "what the host's process printed",
  "collection-file": "the collection file",
  "audit-files": "the audit files",
};

export const telemetryHasNoContent: Check[] = Object.entries(PLACES).map(([id, place]) =>
  check(id, "system-under-test", (evidence, { marker }) => {
    const searched = observed(evidence, id);
    const { bytes, found, ofSessions } = fieldsOf(searched);
    if (!searched || !Array.isArray(found)) return notExercised(`Nobody searched ${place}.`);
    if (found.length > 0) return broken(`A marker (${found.join(", ")}) is in ${place}.`, searched);

    // The page was loaded once by the agent, and once by the restore.
    const [, restored] = requests(evidence, { site: "app", path: `/${String(marker)}path` });
    if (!restored) return notExercised("The markers were never saved and restored.");
    // The host's log may be empty, but every other output must have been written.
    if (id !== "logs" && !(Number(bytes) > 0))
      return notExercised(`There was nothing in ${place}.`, searched);
    if (id === "exported-spans" && ofSessions !== true)
      return notExercised("The restore's spans never reached the collector.", searched);
    return holds(`No marker is in the ${Number(bytes)} bytes of ${place}.`, restored, searched);
  }),
);
