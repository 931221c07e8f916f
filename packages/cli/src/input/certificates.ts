import { readFile } from "node:fs/promises";
import { decodeText, LaneproofError, messageOf } from "@laneproof/core";
import { parseCertificates } from "@laneproof/host";

export async function readCertificates(file: string): Promise<string[]> {
  const what = `--ca ${file}`;
  const pem = await readFile(file)
    .then((bytes) => decodeText(bytes, "It"))
    .catch((cause: unknown) => {
      throw new LaneproofError(
        "INVALID",
        `${what} cannot be read (${messageOf(cause)}). Give a PEM certificate file; "openssl x509 -inform der" converts a binary one.`,
        { cause },
      );
    });
  return parseCertificates(pem, what);
}
