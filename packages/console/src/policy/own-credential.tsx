import type { PolicyStatus } from "@laneproof/core";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Modal } from "../components/modal.tsx";
import { call } from "../host/api.ts";

/** Every person can replace their own credential, whatever their roles. */
export function OwnCredential({ status: { caller, policy } }: { status: PolicyStatus }): VNode {
  const [credential, setCredential] = useState<string>();
  const file = `${JSON.stringify({ format: "laneproof/credential/v1", credential }, null, 2)}\n`;
  return (
    <section class="card" aria-label="Your credential">
      <h2>Your credential</h2>
      <div class="row">
        <p class="hint">
          {policy?.source
            ? "It can be replaced only on the host that signs the policy."
            : "Replace it if anybody else may have seen it."}
        </p>
        <div class="buttons">
          <button disabled={Boolean(policy?.source)} onClick={() => setCredential(newCredential())}>
            Replace my credential
          </button>
        </div>
      </div>
      {credential !== undefined && (
        <Modal
          title="Replace your credential"
          confirm="I have saved it"
          onConfirm={async () => call("/v1/policy/credential", { digest: await digestOf(credential) })}
          onClose={() => setCredential(undefined)}
        >
          <p>
            Save this as your credential file first. It is not shown again. Your old credential stops working,
            and you will be signed out.
          </p>
          <pre>{file}</pre>
          <a download={`${caller.name}.json`} href={`data:application/json,${encodeURIComponent(file)}`}>
            Download {caller.name}.json
          </a>
        </Modal>
      )}
    </section>
  );
}

/** It is made here, so the host only ever stores its digest. */
function newCredential(): string {
  const base64 = btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))));
  return `lpt_${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

async function digestOf(credential: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(credential));
  return [...new Uint8Array(digest)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}
