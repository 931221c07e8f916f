import { LaneproofError } from "../errors/error.ts";

/** A slot's name in lower case. It is one plain folder name on Linux, macOS and Windows. */
export type SlotName = string & { readonly brand: "SlotName" };

const FORM = /^[a-z0-9]([a-z0-9._-]{0,62}[a-z0-9])?$/i;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

export function isSlotName(text: string): text is SlotName {
  return FORM.test(text) && !WINDOWS_DEVICE.test(text) && text === text.toLowerCase();
}

/** Capitals make no difference, so that `Work` and `work` are one slot on every file system. */
export function parseSlotName(text: string, what = "The slot's name"): SlotName {
  const name = text.toLowerCase();
  if (FORM.test(text) && isSlotName(name)) return name;
  const fix = WINDOWS_DEVICE.test(text)
    ? "Windows keeps that name for a device, so choose another"
    : 'use 1 to 64 ASCII letters and digits, with ".", "_" or "-" only between them';
  throw new LaneproofError("INVALID", `${what} is not valid: ${fix}.`);
}
