import {
  type Handoff,
  HandoffSchema,
  type LaneEvent,
  LaneproofError,
  type LaneRecord,
  type LaneStatus,
  PAGE_LENGTH,
  parseTimelineQuery,
  storyOf,
  TIMELINE_KINDS,
  timelineOf,
} from "@laneproof/core";
import { type HostClient, recordsFolder } from "@laneproof/host";
import { type Command, Option } from "commander";
import { runningHost } from "../host/find-host.ts";
import { LANE_ID, laneIdOf } from "../host/lane-name.ts";
import { readRecordFile } from "../host/record-file.ts";
import { wholeNumber } from "../input/flags.ts";
import { addStateFlags, stateDirOf, type StateFlags } from "../input/state-dir.ts";
import { sayEndedLanes, sayTimeline } from "../terminal/timeline.ts";
import { say, sayJson, sayTable } from "../terminal/print.ts";

interface Flags extends StateFlags {
  readonly epoch?: number;
}

interface PageFlags extends Flags {
  readonly search?: string;
  readonly kind?: string;
  readonly before?: string;
  readonly limit?: number;
}

export function define(command: Command): void {
  const onLane = <Own extends Flags>(
    name: string,
    summary: string,
    act: (lane: string, flags: Own) => Promise<void>,
  ): Command =>
    addStateFlags(command.command(name).description(summary))
      .argument("<lane>", "its id, or the name of an open lane")
      .action((lane: string, _own, self: Command) => act(lane, self.optsWithGlobals()));
  const epoch = (): Option =>
    new Option("--epoch <n>", "refuse unless the lane is at this epoch").argParser(
      wholeNumber(1, Number.MAX_SAFE_INTEGER),
    );

  addStateFlags(command).enablePositionalOptions().action(list);
  addStateFlags(command.command("list").description("list the open lanes (the default)")).action(
    (_own, self: Command) => list(self.optsWithGlobals()),
  );
  onLane("show", "show a lane's state and history", show);
  withPageFlags(addStateFlags(command.command("ended").description("list the lanes that have ended"))).action(
    (_own, self: Command) => ended(self.optsWithGlobals()),
  );
  withPageFlags(onLane("timeline", "tell what happened in a lane, open or ended", timeline)).option(
    "--kind <kinds>",
    `only these, with commas: ${TIMELINE_KINDS.join(", ")}`,
  );
  onLane("record", "print the record of a lane that has ended, as JSON", async (lane, flags) =>
    sayJson(await recordOf(lane, flags)),
  );
  onLane("renew", "extend the present holder's lease", renew).addOption(epoch());
  onLane("release", "end a lane, whoever holds it", release).addOption(epoch());
  onLane("stop", "end a lane, and tell its agent not to carry on", stop);
  onLane("handoff", "give control to another holder, and print the new lease", handoff)
    .requiredOption("--to <name>", "the new holder")
    .addOption(
      new Option("--pages <mode>", "what becomes of open pages").choices(HandoffSchema.properties.pages.enum),
    )
    .addOption(epoch());
}

function withPageFlags(command: Command): Command {
  return command
    .option("--search <words>", "only those with all these words")
    .option(
      "--limit <n>",
      `the latest so many (default: ${PAGE_LENGTH.usual})`,
      wholeNumber(1, PAGE_LENGTH.most),
    )
    .option("--before <place>", "the page before the one that printed this");
}

async function list(flags: Flags): Promise<void> {
  const host = await runningHost(stateDirOf(flags));
  const lanes = (await host?.client.lanes()) ?? [];
  if (flags.json) return sayJson({ lanes });
  if (lanes.length > 0) return sayLanes(lanes);
  say(host ? "No lane is open." : `No lane is open: no host is running on ${stateDirOf(flags)}.`);
}

async function show(named: string, flags: Flags): Promise<void> {
  const host = await runningHost(stateDirOf(flags));
  const { lane, events } = host
    ? await host.client.history(await laneIdOf(host.client, named))
    : historyIn(await recordOf(named, flags));
  if (flags.json) return sayJson({ lane, events });
  sayLanes([lane]);
  say();
  sayTable([
    ["time", "epoch", "event", ""],
    ...events.map((event) => [
      event.at,
      String(event.epoch),
      "error" in event ? "failed" : event.kind,
      detailOf(event),
    ]),
  ]);
}

async function ended({ search: q, before, limit, ...flags }: PageFlags): Promise<void> {
  const stateDir = stateDirOf(flags);
  const host = await runningHost(stateDir);
  if (!host)
    throw new LaneproofError(
      "UNAVAILABLE",
      `No host is running on ${stateDir}. Start one with "laneproof serve", or look in its "records" folder.`,
    );
  (flags.json ? sayJson : sayEndedLanes)(await host.client.endedLanes({ q, before, limit }));
}

async function timeline(
  named: string,
  { search: q, kind, before, limit, ...flags }: PageFlags,
): Promise<void> {
  const print = flags.json ? sayJson : sayTimeline;
  const host = await runningHost(stateDirOf(flags));
  if (host)
    return print(await host.client.timeline(await laneIdOf(host.client, named), { q, kind, before, limit }));
  const query = parseTimelineQuery({ q, kind, before, limit: limit?.toString() });
  const record = await recordOf(named, flags);
  print(timelineOf({ story: storyOf(record), effects: record.effects, ended: record.ended }, query));
}

async function stop(named: string, flags: Flags): Promise<void> {
  const { client, id } = await resolveLane(named, flags);
  const record = await client.stop(id);
  if (flags.json) sayJson(record);
  else
    say(
      `${id} ${record.ended.stoppedBy ? "is stopped" : "had already ended"}. Its record is ${record.recordFile}`,
    );
}

async function renew(named: string, flags: Flags): Promise<void> {
  const { client, id, epoch } = await resolveLane(named, flags);
  const { holder, expiresAt } = (await client.renew(id, epoch)).lease;
  if (flags.json) sayJson({ id, holder, epoch, expiresAt });
  else say(`${holder} holds ${id} until ${new Date(expiresAt).toISOString()}.`);
}

async function release(named: string, flags: Flags): Promise<void> {
  const { client, id, epoch } = await resolveLane(named, flags);
  const record = await client.release(id, epoch, "cancelled");
  if (flags.json) sayJson(record);
  else say(`Released ${id}. Its record is ${record.recordFile}`);
}

async function handoff(named: string, flags: Flags & Omit<Handoff, "epoch">): Promise<void> {
  const { client, id, epoch } = await resolveLane(named, flags);
  const answer = await client.handoff(id, { epoch, to: flags.to, pages: flags.pages });
  if (flags.json) return sayJson(answer);
  const { lease, pending } = answer;
  say(
    `${lease.holder} holds ${id} at epoch ${lease.epoch}, until ${new Date(lease.expiresAt).toISOString()} unless "laneproof lanes renew" extends it.`,
  );
  if (pending.length > 0)
    say(`Effects not yet settled: ${pending.length}. Look at them before repeating anything.`);
  say(`The holder's CDP URL, which is a secret: ${lease.cdpUrl}`);
}

async function resolveLane(
  named: string,
  flags: Flags,
): Promise<{ client: HostClient; id: string; epoch: number }> {
  const host = await runningHost(stateDirOf(flags));
  if (!host)
    throw new LaneproofError(
      "UNAVAILABLE",
      `No host is running on ${stateDirOf(flags)}, so no lane is open. Check --state.`,
    );
  const id = await laneIdOf(host.client, named);
  return { client: host.client, id, epoch: flags.epoch ?? (await host.client.history(id)).lane.epoch };
}

/** A host that `run` started has often idled out by the time that somebody asks. */
async function recordOf(named: string, flags: Flags): Promise<LaneRecord> {
  const stateDir = stateDirOf(flags);
  const host = await runningHost(stateDir);
  if (host) return host.client.record(await laneIdOf(host.client, named));
  const filed = LANE_ID.test(named) && (await readRecordFile(recordsFolder(stateDir), named));
  if (filed) return filed;
  throw new LaneproofError(
    "UNAVAILABLE",
    `No host is running on ${stateDir}, and its "records" folder has no such lane. Give the lane's id, or look in its --evidence folder.`,
  );
}

function historyIn({ lane, isolation, history }: LaneRecord): { lane: LaneStatus; events: LaneEvent[] } {
  const epoch = history.at(-1)?.epoch ?? 1;
  return {
    lane: { id: lane.id, name: lane.name, state: "released", epoch, slot: isolation.slot, pages: 0 },
    events: history,
  };
}

function sayLanes(lanes: readonly LaneStatus[]): void {
  const row = ({
    id,
    name,
    state,
    holder = "-",
    epoch,
    expiresAt = 0,
    slot = "-",
    pages,
  }: LaneStatus): string[] => {
    const left = state === "held" ? `${Math.max(0, Math.round((expiresAt - Date.now()) / 1000))} s` : "-";
    return [id, name, state, holder, String(epoch), left, slot, String(pages)];
  };
  sayTable([["lane", "name", "state", "holder", "epoch", "time left", "slot", "pages"], ...lanes.map(row)]);
}

function detailOf(event: LaneEvent): string {
  const { at: _at, epoch: _epoch, kind: _kind, ...rest } = event;
  if (event.kind === "refused" && event.error) return `${event.subject} (${event.error}). ${event.message}`;
  if (event.kind === "refused") return `${event.subject} (${event.code})`;
  if (event.kind === "grant") {
    const { id, state, origin, access, rule, decidedBy } = event.grant;
    const by = state === "granted" || state === "declined" ? ` by ${decidedBy}` : "";
    return `${id} ${state}${by}: ${[access && `${access} ${origin}`, rule && JSON.stringify(rule)].filter(Boolean).join(", ")}`;
  }
  return Object.values(rest)
    .map((value) => (typeof value === "string" ? value : JSON.stringify(value)))
    .join(" ");
}
