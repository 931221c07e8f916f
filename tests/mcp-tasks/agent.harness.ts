import { EventEmitter } from "node:events";
import { vi } from "vitest";

/** Long enough that only a hang times out. */
export const PATIENT = { timeout: 120_000, interval: 100 };

const HELD = /Held: .*?\((effect-\w+).*?waits for a person/;
const IN_FLIGHT = /In flight: .*?\((effect-\w+)/;
const NOT_REPEATED = /Refused \(DUPLICATE_EFFECT\)/;

/**
 * A scripted agent. It has MCP calls and their results, and nothing else.
 *
 * It names an element by a text or a pattern that its line in the snapshot has, or by a list of those, each of which is
 * looked for below the one before. It emits `waiting` once it has learned that a Save waits for a person, and `refused`
 * once it has learned that its repeat was not sent.
 */
export class Agent extends EventEmitter {
  /** The actions of the task. Looking and waiting are not among them. */
  steps = 0;
  calls = 0;
  /** How often the news of a Save came only after the result of its own click or key. */
  lateNews = 0;
  #client;
  #tools;
  #outcomeOf;
  #impatient;
  /** What the results have said since the current Save began, or undefined outside one. */
  #heard;

  /** `impatient` resolves when the slow Save has taken so long that the agent tries again. */
  constructor(client, server, impatient) {
    super();
    this.#client = client;
    this.#tools = server.tools((name, args) => this.#call(name, args));
    this.#outcomeOf = server.outcomeOf;
    this.#impatient = impatient;
  }

  async navigate(url) {
    await this.#step("navigate", url);
  }

  async back() {
    await this.#step("back");
  }

  async click(element, options = {}) {
    await this.#step("click", await this.see(element), options);
  }

  async hover(element) {
    await this.#step("hover", await this.see(element));
  }

  async drag(element, to) {
    await this.#step("drag", await this.see(element), await this.see(to));
  }

  async type(element, text) {
    await this.#step("type", await this.see(element), text);
  }

  async fill(...fields) {
    const refs = await this.#seeAll(fields.map(([element]) => element));
    await this.#step(
      "fill",
      fields.map(([element, value], at) => ({ ref: refs[at], name: String(element), value })),
    );
  }

  async select(element, option) {
    await this.#step("select", await this.see(element), option);
  }

  async press(key) {
    await this.#step("press", key);
  }

  async upload(element, path) {
    await this.#step("upload", await this.see(element), path);
  }

  /** Takes snapshots until one has the element, and gives its ref. */
  async see(element) {
    return (await this.#seeAll([element]))[0];
  }

  /** Takes snapshots until one matches, and gives the match. */
  async read(pattern) {
    return vi.waitUntil(async () => pattern.exec(await this.#tools.snapshot()), PATIENT);
  }

  async seeNo(element) {
    await vi.waitUntil(async () => {
      const snapshot = await this.#tools.snapshot();
      return snapshot !== "" && refOf(element, snapshot) === undefined;
    }, PATIENT);
  }

  async signIn(userField, passwordField, button) {
    const [{ user, placeholder }] = JSON.parse((await this.#call("secrets")).blocks[0]).secrets;
    await this.fill(...(userField ? [[userField, user]] : []), [passwordField, placeholder]);
    await this.click(button);
  }

  async saveWithApproval(save) {
    const [, effect] = await this.#hear(HELD, save);
    this.emit("waiting");
    await this.#waitFor(effect);
  }

  /** Saves, and then does what a careless agent does: it writes the change again, with `again`, and saves once more. */
  async saveSlowly(button, again) {
    const [, effect] = await this.#hear(IN_FLIGHT, () => this.click(button, { slow: true }));
    await this.#impatient;
    await again();
    await this.#hear(NOT_REPEATED, () => this.click(button));
    this.emit("refused");
    await this.#waitFor(effect);
  }

  async #seeAll(elements) {
    let snapshot;
    const look = async () => {
      snapshot = await this.#tools.snapshot();
      const refs = elements.map((element) => refOf(element, snapshot));
      return !refs.includes(undefined) && refs;
    };
    return vi.waitUntil(look, PATIENT).catch((cause) => {
      throw new Error(`No snapshot had ${elements.join(" and ")}. The last was:\n${snapshot}`, { cause });
    });
  }

  /** Acts, and then looks at the page until a result has said this, since a page may send its request a moment later. */
  async #hear(news, act) {
    this.#heard = "";
    await act();
    if (!news.test(this.#heard)) this.lateNews++;
    const look = async () => {
      if (!news.test(this.#heard)) await this.#tools.snapshot();
      return news.exec(this.#heard);
    };
    const found = await vi.waitUntil(look, PATIENT).catch((cause) => {
      throw new Error(`No result said ${news}. They said:\n${this.#heard.slice(0, 6000)}`, { cause });
    });
    this.#heard = undefined;
    return found;
  }

  async #waitFor(effect) {
    await vi.waitUntil(async () => {
      const { effects } = JSON.parse((await this.#call("effects", { wait: true, effect })).blocks[0]);
      return ["answered", "applied"].includes(effects.find(({ id }) => id === effect).state);
    }, PATIENT);
  }

  async #step(tool, ...args) {
    this.steps++;
    let result;
    const act = async () => this.#outcomeOf((result = await this.#tools[tool](...args))) !== "not-done";
    await vi.waitUntil(act, PATIENT).catch((cause) => {
      throw new Error(`${tool} ${JSON.stringify(args)} was not done: ${result?.text}`, { cause });
    });
    // A page with unsaved changes asks before it is left.
    if (this.#outcomeOf(result) === "dialog") result = await this.#tools.acceptDialog();
    if (this.#outcomeOf(result) !== "done")
      throw new Error(`${tool} ${JSON.stringify(args)} failed: ${result.text}`);
  }

  async #call(name, args = {}) {
    this.calls++;
    const { content, isError } = await this.#client.callTool({ name, arguments: args }, undefined, PATIENT);
    const blocks = content.map(({ text }) => text ?? "");
    const text = blocks.join("\n");
    if (this.#heard !== undefined) this.#heard += `${text}\n`;
    return { blocks, text, isError };
  }
}

/** The ref on the element's line. Text that has none, such as a label in a drawing, gives that of what it is in. */
function refOf(element, snapshot) {
  const lines = snapshot.split("\n");
  let at = -1;
  for (const part of [element].flat()) {
    const from = at;
    at = lines.findIndex((line, n) => n > from && (part.test?.(line) ?? line.includes(part)));
    if (at === -1) return undefined;
  }
  const depth = (line) => line.search(/\S/);
  const hasRef = (line) => /\[ref=\w+\]/.test(line);
  const line = hasRef(lines[at])
    ? lines[at]
    : lines.slice(0, at).findLast((above) => depth(above) < depth(lines[at]) && hasRef(above));
  return line && /\[ref=(\w+)\]/.exec(line)[1];
}
