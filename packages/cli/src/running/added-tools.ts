import { MOST_MCP_WAIT_MS, relayedTools } from "@laneproof/host";
import type { ListedTool } from "./mcp-tools.ts";

const PREFIX = "laneproof_";

const INSTRUCTIONS = `The browser is in a laneproof lane, limited to the origins and changes that your operator allowed.
A result may end with a note under "### laneproof". It says what the lane held, refused, downloaded or has in doubt, and what to do.
Never repeat a change that is held, in flight or in doubt, and do not leave its page. Call "effects" with {"wait":true} instead.
For a login or a second factor, call "request_human" and then "wait_for_control".`;

/** The lane's tools, beside a server's. Where the server has a tool of the same name, the lane's gets a prefix. */
export class AddedTools {
  readonly #tools: readonly ListedTool[];
  readonly #servers = new Set<string>();

  constructor(hasSecrets: boolean) {
    this.#tools = relayedTools().filter(({ name }) => hasSecrets || name !== "secrets");
  }

  /** Notes one page of the server's list. */
  seen(tools: readonly ListedTool[]): void {
    for (const { name } of tools) this.#servers.add(name);
  }

  listed(): ListedTool[] {
    return this.#tools.map((tool) => ({ ...tool, name: this.#nameOf(tool.name) }));
  }

  /** The lane's tool that a client means by this name, if any. */
  meant(name: string): string | undefined {
    return this.#tools.find((tool) => this.#nameOf(tool.name) === name)?.name;
  }

  /** For a text that tells the agent to call one of these tools: what it is called here, if that differs. */
  renamedIn(text: string): string[] {
    return this.#tools
      .filter(({ name }) => this.#servers.has(name) && text.includes(`"${name}`))
      .map(({ name }) => `The lane's tool "${name}" is called "${this.#nameOf(name)}" here.`);
  }

  instructions(servers: unknown): string {
    const secrets = this.#tools.some(({ name }) => name === "secrets")
      ? '\nTo sign in, call "secrets", and type a placeholder where the password or the code goes.'
      : "";
    return `${typeof servers === "string" && servers ? `${servers}\n\n` : ""}${INSTRUCTIONS}${secrets}`;
  }

  #nameOf(name: string): string {
    return this.#servers.has(name) ? this.#nameOf(PREFIX + name) : name;
  }
}

/** The arguments, with a time limit that ends before the client's. */
export function withinPatience(args: object): object {
  const { timeoutMs } = args as { timeoutMs?: unknown };
  return typeof timeoutMs === "number" && timeoutMs > MOST_MCP_WAIT_MS
    ? { ...args, timeoutMs: MOST_MCP_WAIT_MS }
    : args;
}
