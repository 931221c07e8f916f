import type { Budget } from "./budget.ts";
import type { Expression, Instruction, Program } from "./program.ts";

/** A text of ASCII, as all parts of a canonical URL are, and the same in lower case. */
export interface Subject {
  readonly text: string;
  readonly lower: string;
}

/** What starting a match costs, and how many characters a native search or copy takes in the time of one step. */
const START_STEPS = 20;
const CHARACTERS_PER_STEP = 32;

/**
 * Matches as JavaScript would, and gives the groups. It backtracks as JavaScript does, but never tries a choice twice
 * at one position, so its time is linear in the text. Lookarounds and backreferences, which RE2 and its like refuse
 * and URLPattern takes, can cost more, and only the budget bounds those.
 */
export function match(
  { program, registers: count, groups, required }: Expression,
  { text, lower }: Subject,
  budget: Budget,
): (string | undefined)[] | "no" | "unknown" {
  budget.steps -= START_STEPS + count;
  for (const piece of required) {
    if ((budget.steps -= text.length / CHARACTERS_PER_STEP) < 0) return "unknown";
    if (!lower.includes(piece)) return "no";
  }
  const registers = Array.from({ length: count }, () => -1);
  const found = run(program, text, 0, registers, budget);
  if (budget.steps < 0) return "unknown";
  return found ? Array.from({ length: groups }, (_, group) => captured(text, registers, group)) : "no";
}

function run(program: Program, text: string, from: number, registers: number[], budget: Budget): boolean {
  const { instructions, splits, stateless } = program;
  const bytes = stateless ? Math.ceil((splits * (text.length + 1)) / 8) : 0;
  if ((budget.steps -= bytes / CHARACTERS_PER_STEP) < 0) return false;
  const tried = stateless ? new Uint8Array(bytes) : undefined;
  // Pairs of an instruction and a position to go on from, or of a register (inverted) and its earlier value.
  const stack: number[] = [];
  const set = (register: number, value: number): void => {
    stack.push(~register, registers[register] ?? -1);
    registers[register] = value;
  };
  let next = 0;
  let at = from;
  while (budget.steps-- > 0) {
    const instruction = instructions[next++];
    if (instruction === undefined) return true;
    let holds = true;
    switch (instruction.op) {
      case "character":
        holds = takes(instruction, text, instruction.step === 1 ? at : at - 1);
        at += instruction.step;
        break;
      case "split":
        if (tried !== undefined) {
          const choice = at * splits + instruction.id;
          const [byte, bit] = [tried[choice >>> 3] ?? 0, 1 << (choice & 7)];
          holds = (byte & bit) === 0;
          tried[choice >>> 3] = byte | bit;
        }
        if (holds) stack.push(instruction.second, at);
        next = instruction.first;
        break;
      case "jump":
        next = instruction.to;
        break;
      case "boundary":
        instruction.test.lastIndex = at;
        holds = instruction.test.test(text);
        break;
      case "save":
        set(instruction.register, at);
        break;
      case "reset":
        set(instruction.register, 0);
        break;
      case "count":
        set(instruction.register, (registers[instruction.register] ?? 0) + 1);
        break;
      case "counted": {
        const rounds = registers[instruction.register] ?? 0;
        holds = rounds >= instruction.min && rounds <= instruction.max;
        break;
      }
      case "moved":
        holds =
          (registers[instruction.register] ?? 0) <= instruction.min ||
          registers[instruction.register + 1] !== at;
        break;
      case "look": {
        budget.steps -= START_STEPS + registers.length;
        const inner = [...registers];
        holds = run(instruction.program, text, at, inner, budget) !== instruction.negate;
        if (holds && !instruction.negate) inner.forEach((value, register) => set(register, value));
        break;
      }
      case "backreference": {
        const wanted = instruction.groups.map((group) => captured(text, registers, group) ?? "").join("");
        const end = at + instruction.step * wanted.length;
        const there = text.slice(Math.max(0, Math.min(at, end)), Math.max(at, end));
        holds = instruction.fold ? there.toLowerCase() === wanted.toLowerCase() : there === wanted;
        budget.steps -= START_STEPS + wanted.length / CHARACTERS_PER_STEP;
        at = end;
      }
    }
    while (!holds) {
      const value = stack.pop();
      const target = stack.pop();
      if (target === undefined || value === undefined) return false;
      if (target < 0) registers[~target] = value;
      else {
        next = target;
        at = value;
        holds = true;
      }
    }
  }
  return false;
}

function takes(
  { test, known }: Extract<Instruction, { op: "character" }>,
  text: string,
  at: number,
): boolean {
  if (at < 0 || at >= text.length) return false;
  const code = text.charCodeAt(at);
  if (known[code]) return known[code] === 1;
  test.lastIndex = at;
  const fits = test.test(text);
  known[code] = fits ? 1 : -1;
  return fits;
}

function captured(text: string, registers: readonly number[], group: number): string | undefined {
  const [start = -1, end = -1] = registers.slice(2 * group, 2 * group + 2);
  return start < 0 || end < 0 ? undefined : text.slice(start, end);
}
