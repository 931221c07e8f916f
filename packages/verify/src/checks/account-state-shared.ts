import { broken, type Check, check, holds, notExercised, requests } from "./check.ts";

/** Each agent's page tells the receiver what it found in a place, as `/read/ACTOR/PLACE?FOUND`. */
function sharing(id: string, place: string, shared: boolean, where: string): Check {
  return check(id, "receiver", (evidence, { marker }) => {
    const query = `?${String(marker)}`;
    const [written] = requests(evidence, { path: `/read/a/${place}`, query });
    const looked = requests(evidence, { path: `/read/b/${place}` }).find(
      ({ seq }) => written && seq > written.seq,
    );
    if (!written || !looked) return notExercised(`Agent B did not look after agent A had written ${where}.`);
    const found = looked.query === query;
    const sentence = `Agent B ${found ? "read" : "did not find"} what agent A wrote ${where}.`;
    return (found === shared ? holds : broken)(sentence, looked, written);
  });
}

export const accountStateShared: Check[] = [
  sharing("browser-storage-separate", "browser", false, "in localStorage"),
  sharing("server-state-shared", "server", true, "on the server"),
];
