import type { Check, Evidence, Finding, Parameters } from "./check.ts";
import { broken, check, fieldsOf, holds, listOf, notExercised, observed, requests } from "./check.ts";
import { allOf, callNamed } from "./saved-session-calls.ts";

/** The markers that a collection keeps. */
const KEPT = ["path", "query", "fragment", "title", "collection", "group"];

/** Holds if the search found no marker in a place, and did find a text that belongs there. */
function searchOf(evidence: Evidence, { marker }: Parameters, name: string, place: string): Finding {
  const searched = observed(evidence, name);
  const { bytes, found, ordinary } = fieldsOf(searched);
  if (!searched || !Array.isArray(found)) return notExercised(`Nobody searched ${place}.`);
  if (found.length > 0) return broken(`A marker (${found.join(", ")}) is in ${place}.`, searched);

  // The page was loaded once by the agent, and once by the restore.
  const [, restored] = requests(evidence, { site: "app", path: `/path${String(marker)}` });
  if (!restored) return notExercised("The markers were never saved and restored.");
  const outcomes = ["refused-save", "refused-navigation"].map((call) => callNamed(evidence, call)?.outcome);
  if (outcomes.join() !== "INVALID,ORIGIN_DENIED")
    return notExercised("The two calls with markers that should be refused were not.");
  if (typeof ordinary !== "string")
    return notExercised(`The search did not find even an ordinary text in ${place}.`, searched);
  return holds(
    `A search of the ${Number(bytes)} bytes of ${place} finds "${ordinary}", and no marker.`,
    searched,
    restored,
  );
}

export const telemetryHasNoContent: Check[] = [
  check("exported-spans", "receiver", (evidence, parameters) => {
    const finding = searchOf(evidence, parameters, "exported-spans", "the spans that reached the collector");
    return { ...finding, cited: [...finding.cited, ...requests(evidence, { site: "collector" })] };
  }),
  check("logs", "operating-system", (evidence, parameters) =>
    searchOf(evidence, parameters, "logs", "the host's log"),
  ),
  check("collection-file", "operating-system", (evidence, parameters) => {
    const sealed = searchOf(evidence, parameters, "collection-file", "the collection file");
    const decrypted = observed(evidence, "collection-file-decrypted");
    if (sealed.result !== "holds") return sealed;
    return decrypted && KEPT.every((kind) => listOf(fieldsOf(decrypted).found).includes(kind))
      ? holds(
          `${sealed.sentence} Once the file is decrypted, it finds the ${KEPT.length} that a collection keeps.`,
          ...sealed.cited,
          decrypted,
        )
      : notExercised("The search did not find the saved markers even in the decrypted file.");
  }),
  check("audit-files", "operating-system", (evidence, parameters) => {
    const searches = [
      searchOf(evidence, parameters, "audit-files", "the audit files"),
      searchOf(evidence, parameters, "audit-files-decrypted", "the decrypted audit entries"),
    ];
    return allOf(searches.map(({ sentence }) => sentence).join(" "), ...searches);
  }),
];
