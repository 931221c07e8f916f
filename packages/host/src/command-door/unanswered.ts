import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import type { CdpReply } from "../browser/pipe.ts";
import { LIMITS } from "../runtime/limits.ts";
import type { ClientSession } from "./session/client-session.ts";

const POLL_MS = 1000;

/** These take as long as a script, a server, a dialog or the size of the page makes them. */
const MAY_WAIT =
  /^(Input|IO|Fetch|HeapProfiler|WebMCP)\.|\.(evaluate\w*|callFunctionOn|awaitPromise|runScript|loadNetworkResource|printToPDF|takeComputedStyleUpdates|waitForDebugger)$/;
/** These wait for a server, and bring a crashed page back. */
const LOADS = /^Page\.(navigate\w*|reload)$/;

const CRASHED = { code: -32_000, message: "Target crashed" };

interface Command {
  readonly session: ClientSession;
  readonly method: string;
  readonly answer: (reply: CdpReply) => void;
  polls: number;
}

/**
 * Answers the commands that Chromium 156 never will: those for a crashed page, and those that it loses, such as
 * one for a storage bucket that does not exist. A command counts as lost only if its page answers a later one.
 */
export class Unanswered {
  readonly #browser: LaneBrowser;
  readonly #commands = new Set<Command>();
  readonly #asking = new WeakSet<ClientSession>();
  #polling = false;

  constructor(browser: LaneBrowser) {
    this.#browser = browser;
  }

  /** Gives what to call with Chromium's reply. `answer` is called once. */
  watch(
    session: ClientSession,
    method: string,
    answer: (reply: CdpReply) => void,
  ): (reply: CdpReply) => void {
    if (session.target === undefined || LOADS.test(method)) return answer;
    const once = (reply: CdpReply): void => {
      if (this.#commands.delete(command)) answer(reply);
    };
    const command: Command = { session, method, answer: once, polls: 0 };
    this.#commands.add(command);
    if (!this.#polling) this.#pollLater();
    return once;
  }

  #poll(): void {
    for (const command of this.#commands) {
      const { session, method } = command;
      // Skip the first check: the browser process itself answers some commands for a crashed page.
      if (command.polls++ === 0) continue;
      if (this.#browser.crashed.has(session.target?.targetId ?? "")) command.answer({ error: CRASHED });
      else if (isOverdue(command) && !MAY_WAIT.test(method)) this.#ask(session);
    }
    this.#polling = false;
    if (this.#commands.size > 0) this.#pollLater();
  }

  #pollLater(): void {
    this.#polling = true;
    setTimeout(() => this.#poll(), POLL_MS).unref();
  }

  #ask(session: ClientSession): void {
    if (this.#asking.has(session)) return;
    this.#asking.add(session);
    const asked = performance.now();
    // Unlike some methods, this one queues behind a script, a dialog or a navigation.
    session.real.relay({ method: "Runtime.getHeapUsage" }, () => {
      this.#asking.delete(session);
      const wasBusy = performance.now() - asked > POLL_MS;
      const message = `LIMIT: The browser has not answered in ${LIMITS.answerSeconds} s, though its page answers. The command may have been carried out. Check its arguments.`;
      for (const command of this.#commands) {
        if (command.session !== session || MAY_WAIT.test(command.method)) continue;
        if (wasBusy) command.polls = 0;
        else if (isOverdue(command)) command.answer({ error: { code: -32_000, message } });
      }
    });
  }
}

function isOverdue({ polls }: Command): boolean {
  return (polls - 1) * POLL_MS >= LIMITS.answerSeconds * 1000;
}
