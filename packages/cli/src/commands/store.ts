import { acceptStoreLoss } from "@laneproof/host";
import { type Command, Option } from "commander";
import { stateDirOf, stateOption } from "../input/state-dir.ts";
import { say } from "../terminal/print.ts";

export function define(command: Command): void {
  command
    .command("accept")
    .description("go on with a store that was emptied, damaged or replaced, without what it has lost")
    .addOption(stateOption())
    .addOption(
      new Option("--store <url>", "the PostgreSQL database (default: the folder's own store)").env(
        "LANEPROOF_STORE",
      ),
    )
    .action(accept);
}

async function accept({ state, store }: { state?: string; store?: string }): Promise<void> {
  const accepted = await acceptStoreLoss(stateDirOf({ state }), { store });
  if (accepted === undefined)
    return say("The store has all that this state folder knows of. There is nothing to accept.");
  say(accepted.problem);
  if (accepted.movedTo !== undefined) say(`It is now ${accepted.movedTo}.`);
  say(
    `Hosts start on this folder again, above epoch ${accepted.epoch}. The audit log says that you accepted this.`,
  );
  say(
    "Effects that the store has lost block no repeat. Check them at their sites before an agent tries again.",
  );
  say(
    accepted.hasPolicy
      ? 'The policy may be an older one, without later revocations. Check "laneproof policy status".'
      : 'The store has no policy. If it had one, set it up again with "laneproof admin init" or "serve --policy".',
  );
}
