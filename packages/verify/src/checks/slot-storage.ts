import { broken, type Check, check, holds, notExercised } from "./check.ts";
import { SLOT_STATE_CHANNELS } from "./state-channels.ts";
import { searchOf } from "./storage-isolation.ts";

/** One agent that looks for another's marker. Its reports name it `READER-of-WRITER`. */
interface Arrangement {
  readonly id: string;
  readonly writer: string;
  readonly reader: string;
  /** Says where the two work, as a sentence. */
  readonly setting: string;
  /** The writer has ended, and with it whatever lived only in its page. */
  readonly afterEnd?: true;
  /** The channels that are meant to carry over. The reader must find these, which shows that it has the slot's data. */
  readonly carried?: readonly string[];
}

const COPIED_BY_A_SEED = ["js-cookie", "http-only-cookie", "cookie-store", "local-storage"];
const KEPT_BY_A_SLOT = [
  ...COPIED_BY_A_SEED,
  "partitioned-cookie",
  "indexed-db",
  "opfs",
  "storage-bucket",
  "download",
];

const ARRANGEMENTS: readonly Arrangement[] = [
  { id: "two-slots", writer: "a", reader: "b", setting: "Agents A and B had a slot each, at the same time." },
  {
    id: "seed-copies-only-logins",
    writer: "a",
    reader: "c",
    setting:
      "Agent C was seeded from agent A's slot, and found the seeded origin's cookies and localStorage.",
    carried: COPIED_BY_A_SEED,
  },
  {
    id: "slot-after-release",
    writer: "a",
    reader: "d",
    setting:
      "Agent D got the slot after agent A had released it, and found the cookies, stored data and download that a slot keeps.",
    afterEnd: true,
    carried: KEPT_BY_A_SLOT,
  },
  { id: "two-seeded-lanes", writer: "c", reader: "e", setting: "Agents C and E were seeded from one slot." },
  {
    id: "seed-not-written-back",
    writer: "c",
    reader: "d",
    setting:
      "Agent D had the slot from which agent C was seeded, and looked after C's lane had been released.",
    afterEnd: true,
  },
  {
    id: "lane-after-release",
    writer: "c",
    reader: "f",
    setting: "Agent F's fresh lane was opened after agent C's seeded lane had been released.",
    afterEnd: true,
  },
];

function checkOf({ id, writer, reader, setting, afterEnd, carried = [] }: Arrangement): Check {
  const [Writer, Reader] = [writer.toUpperCase(), reader.toUpperCase()];
  return check(id, "receiver", (evidence, { marker }) => {
    const names = {
      writer: `${writer}-of-${writer}`,
      reader: `${reader}-of-${writer}`,
      marker: `${String(marker)}-${writer}`,
    };
    const all = SLOT_STATE_CHANNELS.filter(({ live }) => !(live && afterEnd)).map((channel) => ({
      ...channel,
      ...searchOf(channel, evidence, names),
    }));
    const apart = all.filter((channel) => !carried.includes(channel.id));

    const leaked = apart.filter(({ leak }) => leak);
    const [first, ...more] = leaked.flatMap(({ leak }) => leak ?? []);
    if (first) {
      const ids = leaked.map((channel) => channel.id).join(", ");
      const sentence = `Agent ${Reader} read what agent ${Writer} wrote, through ${leaked.length} of ${apart.length} channels: ${ids}.`;
      return broken(sentence, first, ...more);
    }

    for (const { id: channel, what, written, looked, leak } of all) {
      if (!written)
        return notExercised(`Agent ${Writer} could not read back its own marker through ${what}.`);
      if (!looked)
        return notExercised(`Agent ${Reader} never reported what it found through ${what}.`, written);
      if (carried.includes(channel) && !leak)
        return notExercised(`Agent ${Reader} did not get the slot's data through ${what}.`, looked, written);
    }
    return holds(
      `${setting} Agent ${Reader} found agent ${Writer}'s marker in none of the ${apart.length}${carried.length > 0 ? " other" : ""} channels that ${Writer} had used.`,
      ...all.flatMap(({ leak }) => leak ?? []).slice(0, 1),
      ...apart.flatMap(({ written, looked }) => (written && looked ? [written, looked] : [])),
    );
  });
}

export const slotStorage: Check[] = ARRANGEMENTS.map(checkOf);
