import { type AST, RegExpParser, visitRegExpAST } from "@eslint-community/regexpp";

export type Instruction =
  /** Takes one character, forwards or backwards. `known` remembers the answer for each ASCII code: 1 or -1. */
  | { readonly op: "character"; readonly test: RegExp; readonly known: Int8Array; readonly step: 1 | -1 }
  /** `^`, `$`, `\b` or `\B`. */
  | { readonly op: "boundary"; readonly test: RegExp }
  /** Goes on at `first`, and at `second` if that fails. `id` numbers the splits of a program. */
  | { readonly op: "split"; readonly id: number; first: number; second: number }
  | { readonly op: "jump"; to: number }
  /** Sets a register to the position, to 0, or to one more. */
  | { readonly op: "save" | "reset" | "count"; readonly register: number }
  /** The count in `register` must be in this range. */
  | { readonly op: "counted"; readonly register: number; readonly min: number; readonly max: number }
  /** Past `min` rounds, a round must have moved on from the position in `register + 1`. */
  | { readonly op: "moved"; readonly register: number; readonly min: number }
  | { readonly op: "look"; readonly program: Program; readonly negate: boolean }
  | {
      readonly op: "backreference";
      readonly groups: number[];
      readonly step: 1 | -1;
      readonly fold: boolean;
    };

export interface Program {
  readonly instructions: readonly Instruction[];
  readonly splits: number;
  /** True if the position alone decides what follows a split, so that none needs to be tried twice there. */
  readonly stateless: boolean;
}

export interface Expression {
  readonly program: Program;
  /** Group n starts at register 2n and ends at the next. Loops have those after them. */
  readonly registers: number;
  readonly groups: number;
  /** Lower-case texts that every match holds. */
  readonly required: readonly string[];
}

/** Repeats like `\d{4}` are written out up to this size. Larger ones are counted, which makes a program stateful. */
const MOST_WRITTEN_OUT = 4000;
const MOST_TESTS_KEPT = 1000;

const tests = new Map<string, { test: RegExp; known: Int8Array }>();

/** Compiles a JavaScript regular expression with the flag `u`, and perhaps `i`. */
export function compileExpression(source: string, ignoreCase: boolean): Expression {
  const pattern = new RegExpParser().parsePattern(source, 0, source.length, { unicode: true });
  const groups: AST.CapturingGroup[] = [];
  let refersBack = false;
  visitRegExpAST(pattern, {
    onCapturingGroupEnter: (group) => void groups.push(group),
    onBackreferenceEnter: () => void (refersBack = true),
  });
  const shared = { groups, registers: 2 * groups.length };
  const stateless = !refersBack && sizeOf(pattern) <= MOST_WRITTEN_OUT;
  const program = new Compiler(shared, stateless, 1).compile(pattern.alternatives, ignoreCase);
  return { program, registers: shared.registers, groups: groups.length, required: requiredBy(pattern) };
}

class Compiler {
  readonly #shared: { readonly groups: readonly AST.CapturingGroup[]; registers: number };
  readonly #stateless: boolean;
  readonly #step: 1 | -1;
  readonly #code: Instruction[] = [];
  #splits = 0;

  constructor(
    shared: { groups: readonly AST.CapturingGroup[]; registers: number },
    stateless: boolean,
    step: 1 | -1,
  ) {
    this.#shared = shared;
    this.#stateless = stateless;
    this.#step = step;
  }

  compile(alternatives: readonly AST.Alternative[], fold: boolean): Program {
    this.#alternatives(alternatives, fold);
    return { instructions: this.#code, splits: this.#splits, stateless: this.#stateless };
  }

  #alternatives(alternatives: readonly AST.Alternative[], fold: boolean): void {
    const jumps: { op: "jump"; to: number }[] = [];
    for (const [at, { elements }] of alternatives.entries()) {
      const skip = at < alternatives.length - 1 ? this.#optional(true) : undefined;
      for (const element of this.#step === 1 ? elements : elements.toReversed()) this.#element(element, fold);
      if (skip === undefined) break;
      const jump = { op: "jump" as const, to: 0 };
      jumps.push(jump);
      this.#code.push(jump);
      skip();
    }
    for (const jump of jumps) jump.to = this.#code.length;
  }

  #element(node: AST.Element, fold: boolean): void {
    const step = this.#step;
    switch (node.type) {
      case "Quantifier":
        return this.#stateless ? this.#writtenOut(node, fold) : this.#counted(node, fold);
      case "Group": {
        const { add, remove } = node.modifiers ?? {};
        return this.#alternatives(
          node.alternatives,
          !remove?.ignoreCase && (fold || add?.ignoreCase === true),
        );
      }
      case "CapturingGroup": {
        const start = 2 * this.#shared.groups.indexOf(node);
        this.#code.push({ op: "save", register: start + Number(step === -1) });
        this.#alternatives(node.alternatives, fold);
        return void this.#code.push({ op: "save", register: start + Number(step === 1) });
      }
      case "Backreference": {
        const groups = [node.resolved].flat().map((group) => this.#shared.groups.indexOf(group));
        return void this.#code.push({ op: "backreference", groups, step, fold });
      }
      case "Assertion": {
        if (node.kind !== "lookahead" && node.kind !== "lookbehind")
          return void this.#code.push({ op: "boundary", test: testOf(node.raw, fold).test });
        const inner = new Compiler(this.#shared, false, node.kind === "lookahead" ? 1 : -1);
        const program = inner.compile(node.alternatives, fold);
        return void this.#code.push({ op: "look", program, negate: node.negate });
      }
      default:
        this.#code.push({ op: "character", ...testOf(node.raw, fold), step });
    }
  }

  #writtenOut({ element, min, max, greedy }: AST.Quantifier, fold: boolean): void {
    for (let round = 0; round < min; round++) this.#element(element, fold);
    const start = this.#code.length;
    const skips = Array.from({ length: max === Infinity ? 1 : max - min }, () => {
      const skip = this.#optional(greedy);
      this.#element(element, fold);
      return skip;
    });
    if (max === Infinity) this.#code.push({ op: "jump", to: start });
    for (const skip of skips) skip();
  }

  #counted({ element, min, max, greedy }: AST.Quantifier, fold: boolean): void {
    const register = this.#shared.registers;
    this.#shared.registers += 2;
    const start = this.#code.push({ op: "reset", register });
    const skip = this.#optional(greedy);
    this.#code.push(
      { op: "count", register },
      { op: "counted", register, min: 0, max },
      { op: "save", register: register + 1 },
    );
    this.#element(element, fold);
    this.#code.push({ op: "moved", register, min }, { op: "jump", to: start });
    skip();
    this.#code.push({ op: "counted", register, min, max });
  }

  /** Makes what follows optional, up to where the returned function is called. */
  #optional(greedy: boolean): () => void {
    const next = this.#code.length + 1;
    const split = { op: "split" as const, id: this.#splits++, first: next, second: next };
    this.#code.push(split);
    return () => void (split[greedy ? "second" : "first"] = this.#code.length);
  }
}

/** A single character or boundary is tested with a native RegExp, which cannot backtrack there. */
function testOf(raw: string, fold: boolean): { test: RegExp; known: Int8Array } {
  const flags = fold ? "uyi" : "uy";
  const key = `${flags}/${raw}`;
  if (tests.size > MOST_TESTS_KEPT) tests.clear();
  const one = tests.get(key) ?? { test: new RegExp(raw, flags), known: new Int8Array(128) };
  tests.set(key, one);
  return one;
}

function sizeOf(node: AST.Pattern | AST.Element): number {
  if (node.type === "Quantifier")
    return (sizeOf(node.element) + 1) * (node.max === Infinity ? node.min + 1 : node.max);
  if (!("alternatives" in node)) return 1;
  return node.alternatives.flatMap(({ elements }) => elements).reduce((sum, one) => sum + sizeOf(one), 1);
}

function requiredBy({ alternatives: [only, other] }: AST.Pattern): string[] {
  const spelled = (other ? [] : (only?.elements ?? [])).map((node) =>
    node.type === "Character" && node.value < 128 ? String.fromCodePoint(node.value) : "\n",
  );
  return spelled
    .join("")
    .toLowerCase()
    .split("\n")
    .filter((text) => text.length > 1);
}
