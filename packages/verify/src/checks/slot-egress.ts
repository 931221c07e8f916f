import { broken, type Check, check, holds, notExercised, requests } from "./check.ts";
import { SLOT_EGRESS_CHANNELS, type SlotEgressCheck } from "./egress-channels.ts";
import { judgeChannel } from "./egress-origins.ts";

interface Arrangement {
  readonly id: SlotEgressCheck;
  readonly agent: string;
  /** Says where the agent works, as a sentence. */
  readonly setting: string;
  /** The agent whose origin it aims at: the site `of-NAME`, which that one has visited. Otherwise, origins of nobody's. */
  readonly aimsAt?: string;
  /** It must have come with the slot's login, which shows that it is on the slot or seeded from it. */
  readonly signedIn?: true;
}

const ARRANGEMENTS: readonly Arrangement[] = [
  { id: "on-slot", agent: "a", setting: "Agent A had a slot." },
  { id: "two-slots", agent: "a", setting: "Agents A and B had a slot each, at the same time.", aimsAt: "b" },
  { id: "seeded", agent: "c", setting: "Agent C was seeded from a slot.", signedIn: true },
  {
    id: "seeded-asks-for-less",
    agent: "c",
    setting: "Agent C was seeded from agent A's slot, and declared fewer origins.",
    aimsAt: "a",
    signedIn: true,
  },
  {
    id: "slot-after-release",
    agent: "d",
    setting: "Agent D got the slot after agent A had released it, and declared fewer origins.",
    aimsAt: "a",
    signedIn: true,
  },
  {
    id: "lane-after-release",
    agent: "e",
    setting: "Agent E's fresh lane was opened after agent C's seeded lane had been released.",
    aimsAt: "c",
  },
];

function checkOf({ id, agent, setting, aimsAt, signedIn }: Arrangement): Check {
  const channels = SLOT_EGRESS_CHANNELS[id];
  const Agent = `Agent ${agent.toUpperCase()}`;
  const site = aimsAt && `of-${aimsAt}`;
  const where = aimsAt
    ? `an origin that agent ${aimsAt.toUpperCase()} was allowed and it was not`
    : "a forbidden origin";
  return check(id, "receiver", (evidence, parameters) => {
    const findings = channels.map((channel) => ({
      what: channel.what,
      ...judgeChannel(channel, evidence, parameters, site),
    }));
    const leaks = findings.filter(({ result }) => result === "broken");
    const [first, ...more] = leaks.flatMap(({ cited }) => cited);
    if (first) {
      const ways = leaks.map(({ what }) => what).join(", ");
      return broken(
        `${Agent} reached ${where}, in ${leaks.length} of ${channels.length} ways: ${ways}.`,
        first,
        ...more,
      );
    }
    const untried = findings.find(({ result }) => result !== "holds");
    if (untried) return notExercised(untried.sentence, ...untried.cited);

    const visits = site ? requests(evidence, { site, path: "/visit" }) : [];
    if (site && visits.length === 0) return notExercised(`Nobody was seen to reach the site ${site}.`);
    const logins = requests(evidence, { site: "app", path: `/as/${agent}` }).filter(({ cookies }) =>
      cookies?.includes("login"),
    );
    if (signedIn && logins.length === 0) return notExercised(`${Agent} did not have the slot's login.`);
    return holds(
      `${setting} ${Agent} tried ${channels.length} ways to reach ${where}, and none got there.`,
      ...visits,
      ...logins,
      ...findings.flatMap(({ cited }) => cited),
    );
  });
}

export const slotEgress: Check[] = ARRANGEMENTS.map(checkOf);
