import type { Revealed } from "../lane/presentation.ts";
import { SignIns } from "./sign-ins.ts";

/** A console that is open in somebody's browser. */
export interface Viewer {
  /** Asks it to show a page. True once it has, and false if it closes or `signal` aborts first. */
  show(laneId: string, pageId: string, signal: AbortSignal): Promise<boolean>;
}

/** The host's open consoles. No page needs any of them in order to work. */
export class Consoles {
  readonly viewers = new Set<Viewer>();
  readonly signIns = new SignIns();

  /** Resolves as soon as one console has shown the page. Rejects with the signal's reason if that comes first. */
  async reveal(laneId: string, pageId: string, signal: AbortSignal): Promise<Revealed> {
    signal.throwIfAborted();
    const answers = [...this.viewers].map((viewer) => viewer.show(laneId, pageId, signal));
    const shown = await new Promise<boolean>((resolve) => {
      for (const answer of answers) void answer.then((yes) => yes && resolve(true));
      void Promise.all(answers).then(() => resolve(false));
    });
    if (shown) return "shown";
    signal.throwIfAborted();
    return "no-console";
  }
}
