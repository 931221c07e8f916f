import type { VNode } from "preact";

const FORMAT = new Intl.DateTimeFormat(undefined, {
  year: "numeric",
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  timeZoneName: "short",
});

/** A moment in the reader's time zone, which it names. */
export function Time({ at }: { at: number | string }): VNode {
  const date = new Date(at);
  return <time dateTime={date.toISOString()}>{FORMAT.format(date)}</time>;
}
