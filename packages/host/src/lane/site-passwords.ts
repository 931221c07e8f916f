import { CHALLENGE_HEADER, promptingScheme, renamingChallenge } from "../http/password-prompts.ts";
import type { DoorRequest, HeaderLines, Permit, Rewrite, ServerAnswer } from "../http/request.ts";
import { EVERY_PAGE, type PageStates } from "./page-states.ts";

const MOST_REALM = 200;
const MOST_PROMPTS = 10;

/**
 * HTTP authentication for one takeover. The door adds the header, so the password never enters the browser, which could
 * not be made to forget it and would show it to the agent.
 */
export class SitePasswords {
  readonly #states: Pick<PageStates, "ask">;
  /** Each of these is by origin. */
  readonly #headers = new Map<string, string>();
  readonly #prompts = new Map<string, Promise<void>>();
  readonly #declined = new Set<string>();
  /** The addresses of navigations that the browser has been told to make again. */
  readonly #retried = new Set<string>();

  constructor(states: Pick<PageStates, "ask">) {
    this.#states = states;
  }

  /** A request waits while the person is being asked for its origin's password. */
  async answered({ url, purpose }: DoorRequest): Promise<void> {
    // Whoever loads a page again is asked again.
    if (purpose === "navigation" && !this.#retried.delete(url.href)) this.#declined.delete(url.origin);
    await this.#prompts.get(url.origin);
  }

  extend(request: DoorRequest, permit: Permit): Permit {
    const rewrite = async (): Promise<Rewrite> => {
      const inner = await permit.rewrite?.();
      // A page's own header, such as a bearer token, stays.
      const own = request.headers.authorization !== undefined;
      const header = own ? undefined : this.#headers.get(request.url.origin);
      return {
        body: inner?.body,
        headers: (lines) => withAuthorization(inner?.headers(lines) ?? lines, header),
        answer: (answer) => {
          const passed = inner?.answer(answer) ?? answer;
          if (passed.status !== 401) return passed;
          const shown = { ...passed, headers: renamingChallenge(passed.headers) };
          const mayRetry = !own && this.#challenged(request, passed, header);
          if (!mayRetry || permit.kind !== "read" || request.purpose === "websocket") return shown;
          if (request.purpose === "navigation") this.#retried.add(request.url.href);
          return redirectedTo(request.url, shown);
        },
      };
    };
    return { ...permit, rewrite };
  }

  /** Asks the person, and says whether the request may fare better if it is made again. */
  #challenged({ url, headers }: DoorRequest, answer: ServerAnswer, sent: string | undefined): boolean {
    const { origin } = url;
    const challenges = answer.headers.flatMap(([name, value]) => (CHALLENGE_HEADER.test(name) ? value : []));
    const scheme = promptingScheme(challenges.join("\n"));
    // A browser does not ask for the sake of an icon either.
    if (!scheme || this.#declined.has(origin) || String(headers.accept).startsWith("image/")) return false;
    if (this.#prompts.has(origin) || sent !== this.#headers.get(origin)) return true;
    if (this.#prompts.size >= MOST_PROMPTS) return false;

    const [, realm = ""] = /realm="([^"]*)"/i.exec(challenges.join("\n")) ?? [];
    const question = { origin, scheme, realm: realm.slice(0, MOST_REALM), rejected: sent !== undefined };
    const prompt = this.#states.ask(EVERY_PAGE, { kind: "password", ...question }).then((given) => {
      this.#prompts.delete(origin);
      if (!given?.accept || scheme !== "Basic") return void this.#declined.add(origin);
      const pair = `${given.user ?? ""}:${given.text ?? ""}`;
      return void this.#headers.set(origin, `Basic ${Buffer.from(pair).toString("base64")}`);
    });
    this.#prompts.set(origin, prompt);
    return true;
  }
}

function withAuthorization(lines: HeaderLines, header: string | undefined): HeaderLines {
  if (header === undefined) return lines;
  return [...lines.filter(([name]) => name.toLowerCase() !== "authorization"), ["Authorization", header]];
}

/** Makes the browser ask for the same address again. Only a read is repeated so. */
function redirectedTo<Answer extends ServerAnswer>(url: URL, answer: Answer): Answer {
  const kept = answer.headers.filter(([name]) => !/^(location|cache-control)$/i.test(name));
  const headers = [...kept, ["location", url.href], ["cache-control", "no-store"]];
  return { ...answer, status: 307, statusText: "", headers };
}
