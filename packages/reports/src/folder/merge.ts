import { type KeyObject, randomUUID } from "node:crypto";
import { realpath } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { LaneproofError } from "@laneproof/core";
import { type OpenedFolder, proofFileName, type Run, type RunContents, runFolders } from "@laneproof/verify";
import { signerOf, type SigningKey } from "../signing/signing-key.ts";
import { openIntact } from "./open-intact.ts";
import { clearRun } from "./write-run.ts";
import { signFiles } from "./write-signed.ts";

type OpenedShard = OpenedFolder &
  RunContents & { readonly folder: string; readonly shard: NonNullable<Run["shard"]> };

/**
 * Joins the shards of one run, and signs the whole with `key`. If there are `signedBy` keys, one of them must
 * have signed each shard. Nothing is written unless the shards are intact and cover their plan exactly once.
 */
export async function mergeShards(
  folders: readonly string[],
  out: string,
  key: SigningKey,
  signedBy: readonly KeyObject[] = [],
): Promise<RunContents> {
  const parts: OpenedShard[] = [];
  for (const folder of await runFolders(folders)) parts.push(await openShard(folder, out, signedBy));
  const [first = refuse("No shard was given. Name each shard's folder.")] = parts.sort(
    (a, b) => a.shard.index - b.shard.index,
  );
  for (const part of parts) requireSameRun(first, part);
  requireEachShardOnce(parts, first.shard.total);
  requireEachScenarioOnce(parts, first.shard.plan);

  const { plan } = first.shard;
  const proofs = parts
    .flatMap((part) => part.proofs)
    .toSorted((a, b) => plan.indexOf(a.id) - plan.indexOf(b.id));
  const bytes = new Map(parts.flatMap(({ files }) => [...files]));
  const files = new Map(proofs.map(({ id }) => [proofFileName(id), bytes.get(proofFileName(id)) ?? ""]));
  const notRejudged = parts.flatMap((part) => part.notRejudged ?? []);
  const contents: RunContents = {
    kind: "run",
    run: wholeRun(first.run, parts, proofs, key),
    proofs,
    notRejudged,
  };
  const write = await signFiles(contents, files, key);
  await clearRun(out, plan);
  await write(out);
  return contents;
}

async function openShard(folder: string, out: string, signedBy: readonly KeyObject[]): Promise<OpenedShard> {
  const opened = await openIntact(folder, signedBy);
  if ((await realpath(folder)) === (await realpath(out).catch(() => undefined))) {
    throw new LaneproofError(
      "INVALID",
      `--out is the shard ${folder}, which would be lost. Give another folder.`,
    );
  }
  if (opened.kind === "run" && opened.run.shard) return { ...opened, folder, shard: opened.run.shard };
  return refuse(`${folder} is not a shard. Make each part with "laneproof prove --shard I/N".`);
}

function requireSameRun(first: OpenedShard, other: OpenedShard): void {
  const terms = ({ run, shard, proofs }: OpenedShard): Record<string, unknown> => ({
    commit: run.commit,
    "working tree": run.dirty ? "changed" : "clean",
    target: run.target,
    subject: run.subject ?? null,
    suite: run.suite,
    repeat: run.repeat,
    policy: run.policy?.digest ?? null,
    "number of shards": shard.total,
    plan: shard.plan,
    "laneproof version": proofs[0]?.environment.versions.laneproof,
  });
  for (const [term, value] of Object.entries(terms(first))) {
    if (isDeepStrictEqual(value, terms(other)[term])) continue;
    refuse(
      `The shards differ in their ${term}: ${first.folder} has ${JSON.stringify(value)}, and ${other.folder} has ` +
        `${JSON.stringify(terms(other)[term])}. Run every shard with the same arguments, at one commit.`,
    );
  }
}

function requireEachShardOnce(parts: readonly OpenedShard[], total: number): void {
  for (const [at, { shard, folder }] of parts.entries()) {
    const before = parts[at - 1];
    if (shard.index > total) refuse(`${folder} is shard ${shard.index} of only ${total}. Run it again.`);
    if (before?.shard.index === shard.index)
      refuse(
        `The shards overlap: ${before.folder} and ${folder} are both ${shard.index}/${total}. Give one.`,
      );
  }
  for (let index = 1; index <= total; index++) {
    if (parts[index - 1]?.shard.index === index) continue;
    refuse(
      `Shard ${index}/${total} is missing. Add its folder, or run "laneproof prove --shard ${index}/${total}".`,
    );
  }
}

function requireEachScenarioOnce(parts: readonly OpenedShard[], plan: readonly string[]): void {
  const open = new Set(plan);
  for (const { folder, proofs } of parts) {
    const extra = proofs.find(({ id }) => !open.delete(id));
    if (extra)
      refuse(`The shards overlap: ${extra.id} in ${folder} is not its share. Run every shard again.`);
  }
  if (open.size > 0)
    refuse(`The shards leave a gap: none has ${[...open].join(", ")}. Run every shard again.`);
}

function wholeRun(
  { shard: _shard, ...run }: Run,
  parts: OpenedShard[],
  proofs: OpenedShard["proofs"],
  key: SigningKey,
): Run {
  return {
    ...run,
    runId: randomUUID(),
    startedAt: parts.map((part) => part.run.startedAt).reduce((a, b) => (a < b ? a : b)),
    finishedAt: parts.map((part) => part.run.finishedAt).reduce((a, b) => (a > b ? a : b)),
    mergedFrom: parts.map(({ run: { runId, seed }, proofs: own }) => {
      return { runId, seed, scenarios: own.map(({ id }) => id) };
    }),
    locations: Object.fromEntries(parts.flatMap((part) => Object.entries(part.run.locations ?? {}))),
    planned: proofs.map(({ id, scenarioDigest }) => ({ id, scenarioDigest })),
    signer: { ...signerOf(key), signedAt: new Date().toISOString() },
  };
}

function refuse(message: string): never {
  throw new LaneproofError("REFUSED", `Nothing was merged. ${message}`);
}
