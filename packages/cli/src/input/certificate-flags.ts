import type { Command } from "commander";
import { paths, texts } from "./flags.ts";

export interface CertificateFlags {
  readonly ca?: string[] | undefined;
  readonly acceptCert?: string[] | undefined;
  readonly clientCert?: string[] | undefined;
  readonly clientKey?: string[] | undefined;
  readonly clientPassphraseFile?: string[] | undefined;
}

/** `ca` is how `--ca` is spelled in the help. */
export function addCertificateFlags(command: Command, ca = "--ca <file>"): Command {
  return command
    .optionsGroup("Certificates (repeat a flag for more):")
    .option(ca, "an authority to trust beside the system's and your own, as PEM or DER", paths)
    .option(
      "--accept-cert <origin=file|sha256:hex>",
      "accept this one certificate from this one origin, though it is self-signed, expired or for another name; in place of curl's --insecure",
      texts,
    )
    .option(
      "--client-cert <origin=file>",
      "a client certificate for this origin, as PEM or PKCS#12 (.p12, .pfx)",
      texts,
    )
    .option("--client-key <origin=file>", "its PEM key, if that is in another file", texts)
    .option("--client-passphrase-file <origin=file>", "a file with its passphrase", texts);
}

/** The certificate flags, and the others. */
export function splitCertificateFlags<Flags extends CertificateFlags>(
  flags: Flags,
): [CertificateFlags, Omit<Flags, keyof CertificateFlags>] {
  const { ca, acceptCert, clientCert, clientKey, clientPassphraseFile, ...others } = flags;
  return [{ ca, acceptCert, clientCert, clientKey, clientPassphraseFile }, others];
}
