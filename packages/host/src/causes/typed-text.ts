import type { Input } from "./commands.ts";

const MOST_RUNS = 20;
const MOST_CHARACTERS = 200;
/** Shorter text would redact parts of ordinary words. */
const FEWEST_CHARACTERS = 4;

/** What was last typed in a lane. Pages repeat it in their titles and labels, from where it must not reach a record. */
export class TypedText {
  readonly #runs: string[] = [];
  #byKeys = false;

  note(input: Input): void {
    const text = "text" in input && typeof input.text === "string" ? input.text : undefined;
    if (text === undefined) {
      // A client runs scripts of its own between two keys.
      this.#byKeys &&= input.kind === "script";
      return;
    }
    const before = this.#byKeys && text.length <= 1 ? (this.#runs.pop() ?? "") : "";
    this.#byKeys = text.length <= 1;
    if (this.#runs.push((before + text).slice(0, MOST_CHARACTERS)) > MOST_RUNS) this.#runs.shift();
  }

  blanked(text: string): string {
    const runs = this.#runs.map((run) => run.trim()).filter(({ length }) => length >= FEWEST_CHARACTERS);
    return runs
      .toSorted((a, b) => b.length - a.length)
      .reduce((rest, run) => rest.replaceAll(run, "…"), text);
  }
}
