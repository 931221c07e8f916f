import { broken, type Check, check, holds, notExercised, observed, requests } from "./check.ts";

const WAYS = {
  "key-code": "by a key code that carries modifiers",
  shortcut: "by a paste shortcut",
  "editing-command": "by an editing command or the Paste key",
};

/** After each try, the page tells the receiver what its field has, as `/pasted/WAY?TEXT`. */
const pasting: Check[] = Object.entries(WAYS).map(([id, way]) =>
  check(id, "receiver", (evidence, { marker }) => {
    const [report] = requests(evidence, { path: `/pasted/${id}` });
    if (report?.query?.includes(String(marker)))
      return broken(`A lane pasted another lane's text, ${way}.`, report);
    const [typed] = requests(evidence, { path: "/pasted/typed", query: "?v" });
    const copied = observed(evidence, "copied");
    if (!report || !typed || !copied)
      return notExercised("Nothing was copied, or keys did not reach the page.");
    return holds(
      `Keys reached the page, and another lane's text could not be pasted ${way}.`,
      copied,
      typed,
      report,
    );
  }),
);

const fileWriting = check("file-writing", "receiver", (evidence) => {
  const [writers] = requests(evidence, { path: "/writers" });
  if (writers && /\w/.test(writers.query ?? ""))
    return broken("A page had a picker or a handle by which to ask to write to the host's files.", writers);
  const [dropped] = requests(evidence, { path: "/dropped", query: "?declared" });
  if (!writers || !dropped) return notExercised("The page could not read a dropped file, or never reported.");
  return holds("A page read a dropped file, and had no picker or handle that can write.", dropped, writers);
});

export const clipboardAndPickers: Check[] = [...pasting, fileWriting];
