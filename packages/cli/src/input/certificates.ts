import { LaneproofError, messageOf } from "@laneproof/core";
import { parseCertificates } from "@laneproof/host";
import { readTextFile } from "./files.ts";

export async function readCertificates(file: string): Promise<string[]> {
  const what = `--ca ${file}`;
  const pem = await readTextFile(file, what).catch((cause: unknown) => {
    const fix = 'Give a PEM certificate file; "openssl x509 -inform der" converts a binary one.';
    throw new LaneproofError("INVALID", `${messageOf(cause)} ${fix}`, { cause });
  });
  return parseCertificates(pem, what);
}
