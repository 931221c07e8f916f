import type { Catalogue } from "../catalogue/catalogue.ts";
import { bySubject, type TestedRun } from "../folder/tested-runs.ts";
import { sha256 } from "../format/digest.ts";
import type { Proof } from "../format/proof.ts";
import type { Subject } from "../format/subject.ts";
import { type CheckChanges, compareChecks } from "./check-changes.ts";
import { comparePermissions } from "./permissions.ts";

interface PermissionChange {
  /** The scenario that proves the file. */
  readonly scenario: string;
  /** By this a waiver names it. It comes from the sentence alone. */
  readonly id: string;
  readonly finding: string;
}

/** What changed for one subject. */
export interface SubjectChanges extends CheckChanges {
  readonly subject: Pick<Subject, "kind" | "name">;
  /** Its earlier name, if it had another. */
  readonly wasNamed?: string;
  /** The folders of its runs. One of the two is empty for a subject that is new or gone. */
  readonly before: readonly string[];
  readonly after: readonly string[];
  readonly files: Readonly<Record<"changed" | "added" | "removed", readonly string[]>>;
  readonly wider: readonly PermissionChange[];
  readonly narrower: readonly PermissionChange[];
}

export interface Comparison {
  /** Whether there is a new leak, a lost check or a wider permission. */
  readonly worse: boolean;
  readonly subjects: readonly SubjectChanges[];
}

type Group = readonly [TestedRun, ...TestedRun[]];
type Pair = { before?: Group; after: Group } | { before: Group; after?: undefined };

/** What is different in the runs `after`, subject by subject. `gate --baseline` and `diff` both show this. */
export function compareRuns(
  before: readonly TestedRun[],
  after: readonly TestedRun[],
  catalogue: Catalogue,
): Comparison {
  const subjects = pairsOf(bySubject(before), bySubject(after)).map((pair) => changesOf(pair, catalogue));
  const worse = subjects.some(
    ({ newLeaks, lost, wider }) => newLeaks.length + lost.length + wider.length > 0,
  );
  return { worse, subjects };
}

/** By kind and name. A subject was renamed if it is the only one left of its kind and target, on both sides. */
function pairsOf(before: readonly Group[], after: readonly Group[]): Pair[] {
  const isSame = ([a]: Group, [b]: Group): boolean =>
    a.subject.kind === b.subject.kind && a.subject.name === b.subject.name;
  const isAlike = ([a]: Group, [b]: Group): boolean =>
    a.subject.kind === b.subject.kind && a.run.target === b.run.target;
  const gone = before.filter((old) => !after.some((group) => isSame(old, group)));
  const added = after.filter((group) => !before.some((old) => isSame(old, group)));
  const renamed = (group: Group): Group | undefined => {
    const [olds = [], news = []] = [gone, added].map((groups) => groups.filter((one) => isAlike(one, group)));
    return olds.length === 1 && news.length === 1 ? olds[0] : undefined;
  };
  const pairs = after.map((group) => ({
    before: before.find((old) => isSame(old, group)) ?? renamed(group),
    after: group,
  }));
  return [
    ...pairs,
    ...gone.filter((old) => !pairs.some((pair) => pair.before === old)).map((old) => ({ before: old })),
  ];
}

function changesOf(pair: Pair, catalogue: Catalogue): SubjectChanges {
  const [{ subject }] = pair.after ? pair.after : pair.before;
  const [before, after] = [pair.before ?? [], pair.after ?? []];
  const wasNamed = before[0]?.subject.name ?? subject.name;
  return {
    subject: { kind: subject.kind, name: subject.name },
    ...(wasNamed !== subject.name && { wasNamed }),
    before: before.map(({ folder }) => folder),
    after: after.map(({ folder }) => folder),
    files: changedFiles(before, after),
    ...compareChecks(before, after, catalogue),
    ...changedPermissions(before, after),
  };
}

function changedFiles(before: readonly TestedRun[], after: readonly TestedRun[]): SubjectChanges["files"] {
  const digestsOf = (runs: readonly TestedRun[]): Map<string, string> =>
    new Map(runs.flatMap(({ subject }) => subject.files.map(({ path, digest }) => [path, digest])));
  const [was, is] = [digestsOf(before), digestsOf(after)];
  return {
    changed: [...is.keys()].filter((path) => was.has(path) && was.get(path) !== is.get(path)),
    added: [...is.keys()].filter((path) => !was.has(path)),
    removed: [...was.keys()].filter((path) => !is.has(path)),
  };
}

/** Each version of the file that the later runs hold is compared with each that the earlier ones do. */
function changedPermissions(
  before: readonly TestedRun[],
  after: readonly TestedRun[],
): Pick<SubjectChanges, "wider" | "narrower"> {
  const earlier = statedIn(before);
  const compared = statedIn(after).flatMap((proof) =>
    (earlier.length > 0 ? earlier : [undefined]).map((old) => ({
      scenario: proof.id,
      ...comparePermissions(old, proof),
    })),
  );
  const listed = (way: "wider" | "narrower"): PermissionChange[] =>
    compared.flatMap((one) =>
      one[way].map((finding) => ({
        scenario: one.scenario,
        id: `${way}-${sha256(finding).slice(0, 12)}`,
        finding,
      })),
    );
  return { wider: listed("wider"), narrower: listed("narrower") };
}

/** A proof for each version of the subject's file. An expectation's holds the policy too, and yields to the built-in one. */
function statedIn(runs: readonly TestedRun[]): Proof[] {
  const proofs = runs.flatMap((run) => run.proofs).toSorted((a, b) => Number(!a.own) - Number(!b.own));
  const stated = proofs.flatMap((proof) => {
    const digest = (proof.policy ?? proof.configuration)?.digest;
    return digest === undefined ? [] : [[digest, proof] as const];
  });
  return [...new Map(stated).values()];
}
