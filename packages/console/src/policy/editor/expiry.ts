const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);
const DATES = [
  /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?!\d)/,
  /^(?<day>\d\d?)\.? (?<month>[a-z]{3,})\.?,? (?<year>\d{4})(?!\d)/i,
  /^(?<month>[a-z]{3,})\.? (?<day>\d\d?),? (?<year>\d{4})(?!\d)/i,
];
const TIME =
  /^(?:(?:T|,? )(?<hour>\d\d?):(?<minute>\d\d)(?<seconds>:\d\d(?:\.\d{1,3})?)?(?: ?(?<half>[ap])m\b)?)? ?(?<zone>\S*)$/i;

/**
 * A typed date and time as a policy writes it, or undefined if it is none. Without a zone it is in `ownZone`, by
 * default the browser's. A date that could be read two ways, like 1/2/2030, is not guessed at.
 */
export function readExpiry(typed: string, ownZone?: string): string | undefined {
  const text = typed.trim().replaceAll(/\s+/g, " ");
  const date = DATES.map((form) => form.exec(text)).find((found) => found !== null);
  const time = date && TIME.exec(text.slice(date[0].length))?.groups;
  if (!date?.groups || !time) return undefined;
  const { year, month = "", day = "" } = date.groups;
  const { hour = "0", minute = "00", seconds = ":00", half, zone = "" } = time;
  const monthNumber = Number(month) || MONTHS.findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
  const hours = half && Number(hour) <= 12 ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : hour;
  const local = `${year}-${two(monthNumber)}-${two(day)}T${two(hours)}:${minute}${seconds}`;
  const asUtc = new Date(`${local}Z`);
  // Date reads 31 February as a day in March.
  if (Number.isNaN(asUtc.getTime()) || !asUtc.toISOString().startsWith(local)) return undefined;
  const offset = writtenOffset(zone) ?? offsetIn(zone || ownZone, local);
  return offset === undefined || Number.isNaN(Date.parse(local + offset)) ? undefined : local + offset;
}

export function showExpiry(time: string): string {
  return time.replace(/T(\d\d:\d\d)(?::00(?:\.0+)?|(:[\d.]+))(?=[Z+-])/, " $1$2 ").replace(/Z$/, "UTC");
}

function writtenOffset(zone: string): string | undefined {
  if (/^(Z|UTC|GMT)$/i.test(zone)) return "Z";
  const [, sign, hours = "", minutes = "00"] = /^(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?$/i.exec(zone) ?? [];
  return sign && `${sign}${two(hours)}:${minutes}`;
}

function offsetIn(timeZone: string | undefined, local: string): string | undefined {
  // An abbreviation stands for several zones: to a browser, BST is in Bangladesh.
  if (timeZone?.includes("/") === false) return undefined;
  try {
    const format = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
    const at = (offset = "Z"): string | undefined =>
      writtenOffset(format.format(new Date(local + offset)).replace(/.* /, ""));
    // The first answer may be from the other side of a change of the clocks.
    return at(at());
  } catch {
    return undefined;
  }
}

function two(number: number | string): string {
  return String(number).padStart(2, "0");
}
