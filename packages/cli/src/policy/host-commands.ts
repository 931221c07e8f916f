import {
  AppointmentSchema,
  DRAFT_STATUSES,
  type DraftStatus,
  type DraftView,
  LaneproofError,
  type PolicyStatus,
} from "@laneproof/core";
import { PolicyClient } from "@laneproof/host";
import { type Command, Option } from "commander";
import { type AccessFlags, addAccessFlags, addressOf } from "../input/credential.ts";
import { path, wholeNumber } from "../input/flags.ts";
import { say, sayJson, sayTable } from "../terminal/print.ts";
import { readPolicy } from "./file-commands.ts";
import { addPeopleFlags, type PeopleFlags, peopleIn } from "./people.ts";
import { sayDifference, sayDraft, sayUnseen, stateOf } from "./printing.ts";

const version = wholeNumber(1, 999_999_999);

type NoteFlags = AccessFlags & { readonly note?: string };

export async function policyClient(flags: AccessFlags): Promise<PolicyClient> {
  return new PolicyClient(await addressOf(flags));
}

/** The commands that administer the policy of a running host. */
export function defineHostCommands(command: Command): void {
  const onHost = (name: string, summary: string): Command =>
    addAccessFlags(command.command(name).description(summary));
  const onDraft = (
    name: string,
    summary: string,
    act: (client: PolicyClient, id: string, flags: { reason?: string }) => Promise<DraftView>,
  ): Command =>
    onHost(name, summary)
      .argument("<draft>", "its id")
      .action(async (id: string, flags: AccessFlags & { reason?: string }) =>
        show(await act(await policyClient(flags), id, flags), flags),
      );

  onHost("status", "show the host's device, its policy's version, and who you are").action(status);
  onHost("show", "print the policy in force, or an older version, as a file to edit")
    .argument("[version]", "default: the one in force", version)
    .action(async (number: number | undefined, flags: AccessFlags) =>
      sayJson((await (await policyClient(flags)).edition(number)).policy),
    );
  addPeopleFlags(onHost("draft", "propose a policy file, or a change of people"))
    .argument("[file]", "the whole new policy", path)
    .option("--note <text>", "why, for the reviewer and the history")
    .action(draft);
  onHost("drafts", "list the drafts, and what became of them")
    .addOption(new Option("--status <status>", "only drafts with this status").choices(DRAFT_STATUSES))
    .option("--author <name>", "only this person's drafts")
    .action(drafts);
  onDraft("diff", "show what a draft changes", (client, id) => client.difference(id));
  onDraft("approve", "approve another administrator's draft", (client, id) => client.decide(id, "approve"));
  onDraft("reject", "reject or withdraw a draft", (client, id, { reason }) =>
    client.decide(id, "reject", { reason }),
  ).option("--reason <text>", "why, for the author and the audit log");
  onDraft("publish", "sign an approved draft, and put it in force", (client, id) =>
    client.decide(id, "publish"),
  );
  onDraft("seen", "stop being told how a draft of yours ended", (client, id) => client.markSeen(id));
  onHost("history", "list the versions, newest first, with what each changed")
    .option("--from <version>", "start at an older version", version)
    .option("--person <name>", "only those that this person wrote, approved or published")
    .option("--text <words>", "only those with all these words in their note or difference")
    .action(history);
  onHost("restore", "propose an old version's policy as a new draft")
    .argument("<version>", "from the history", version)
    .option("--note <text>", "why, for the reviewer and the history")
    .action(async (restores: number, flags: NoteFlags) =>
      show(await (await policyClient(flags)).draft({ restores, note: flags.note }), flags),
    );
}

async function status(flags: AccessFlags): Promise<void> {
  const client = await policyClient(flags);
  const answer = await client.status();
  if (flags.json) return sayJson(answer);
  const { device, keyCustody, caller, policy } = answer;
  sayTable([
    [
      "device",
      `${device}, with its key in ${keyCustody === "file" ? "a 0600 file" : "the system's keyring"}`,
    ],
    [
      "you",
      `${caller.name ?? caller.kind}${caller.name ? ` (${caller.roles?.join(", ") ?? caller.kind})` : ""}`,
    ],
    ["policy", policyInWords(answer)],
    ...(policy?.problem ? [["problem", policy.problem.message]] : []),
    ...(answer.drafts?.waiting
      ? [["drafts", `${answer.drafts.waiting} waiting for you: laneproof policy drafts`]]
      : []),
  ]);
  if (answer.drafts) sayUnseen(await client.drafts({ author: caller.name }));
}

function policyInWords({ policy, device }: PolicyStatus): string {
  if (policy === null) return "none";
  const { version: number, source, administeredOn, expiresAt, expired } = policy;
  const place = administeredOn === device ? "here" : `on ${administeredOn}`;
  const expiry = expiresAt === null ? "never expires" : `${expired ? "expired" : "expires"} at ${expiresAt}`;
  return `version ${number}, ${source === null ? `administered ${place}` : `from ${source}`}; it ${expiry}`;
}

async function draft(file: string | undefined, flags: NoteFlags & PeopleFlags): Promise<void> {
  if (file === undefined && !flags.appoint && !flags.dismiss)
    throw new LaneproofError("INVALID", "Give a policy file, --appoint or --dismiss.");
  const policy = file === undefined ? undefined : (await readPolicy(file)).written;
  const proposal = { policy, note: flags.note, ...peopleIn(flags, AppointmentSchema) };
  show(await (await policyClient(flags)).draft(proposal), flags);
}

async function drafts(flags: AccessFlags & { status?: DraftStatus; author?: string }): Promise<void> {
  const filter = { state: flags.status, author: flags.author };
  const all = await (await policyClient(flags)).drafts(filter);
  if (flags.json) return sayJson({ drafts: all });
  if (all.length === 0)
    return say((filter.state ?? filter.author) ? "No draft matches." : "There is no draft.");
  sayTable([
    ["draft", "author", "state", "ended", "note", "why it ended"],
    ...all.map((one) => [
      one.id,
      one.author,
      stateOf(one),
      one.outcome?.at ?? "",
      one.note ?? "",
      one.outcome?.reason ?? "",
    ]),
  ]);
  sayUnseen(all);
}

async function history(
  flags: AccessFlags & { from?: number; person?: string; text?: string },
): Promise<void> {
  const versions = await (
    await policyClient(flags)
  ).history(flags.from, { person: flags.person, q: flags.text });
  if (flags.json) return sayJson({ versions });
  if (versions.length === 0) return say("No version matches.");
  for (const { version: number, issuedAt, change, difference, publisher } of versions) {
    const { kind, author, reviewer, restores, note } = change;
    const facts = [
      kind,
      author && `by ${author}`,
      reviewer && `approved by ${reviewer}`,
      kind === "review" && publisher && `published by ${publisher}`,
      restores && `restores ${restores}`,
    ];
    say(`Version ${number}, ${issuedAt}: ${facts.filter(Boolean).join(", ")}.${note ? ` ${note}` : ""}`);
    sayDifference(difference);
  }
}

function show(view: DraftView, { json }: AccessFlags): void {
  if (json) sayJson(view);
  else sayDraft(view);
}
