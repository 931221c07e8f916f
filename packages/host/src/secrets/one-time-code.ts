import { LaneproofError } from "@laneproof/core";

const CODE = /^\d{6,8}$/;

/** The code for this moment, from a base32 seed or an otpauth:// URL. A command may also print the code itself. */
export async function oneTimeCode(text: string, fromCommand: boolean): Promise<string> {
  const seed = text.trim();
  if (fromCommand && CODE.test(seed)) return seed;
  const { TOTP, URI } = await import("otpauth");
  try {
    const base32 = seed.replace(/[\s-]/g, "");
    const totp = /^otpauth:/i.test(seed) ? URI.parse(seed) : new TOTP({ secret: base32 });
    const code = totp instanceof TOTP && totp.secret.bytes.length >= 10 ? totp.generate() : "";
    if (CODE.test(code)) return code;
  } catch {
    // The library's error may quote the seed.
  }
  throw new LaneproofError(
    "INVALID",
    "That is no seed for one-time codes. Give the base32 key of 16 or more characters that the site shows beside its QR code, or an otpauth://totp/ URL, for 6 to 8 digits.",
  );
}
