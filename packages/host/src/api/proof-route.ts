import { parseShape } from "@laneproof/core";
import type { FastifyInstance } from "fastify";
import { Type } from "typebox";
import { HINT_CHARACTERS, PROOF_HEADER, PROOF_PATH, proofOf } from "../runtime/host-proof.ts";
import type { HostServices } from "./route.ts";
import { cameOverTls } from "./tls-listener.ts";

const ChallengeSchema = Type.Object({
  hint: Type.String({ pattern: `^[0-9a-f]{${HINT_CHARACTERS}}$` }),
  nonce: Type.String({ maxLength: 100 }),
});

/** Proves to a client, before it sends its credential, that this host knows it. Renewals need this, so it has no rate limit. */
export function serveHostProof(app: FastifyInstance, services: HostServices): void {
  app.get(PROOF_PATH, async (request, reply) => {
    const { hint, nonce } = parseShape(ChallengeSchema, { ...(request.query as object) }, "The query");
    // A program on another machine's loopback could pass its caller's challenge on to this listener.
    if (cameOverTls(request.socket)) return reply.status(204).send();
    await services.membership.catchUp();
    const people = services.governance.inForce.current?.edition.people ?? [];
    const digest =
      people.map((one) => one.digest ?? one.invitation?.digest).find((one) => one?.startsWith(hint)) ??
      (await services.store.policies.digestBeginning(hint));
    if (digest !== undefined)
      reply.header(PROOF_HEADER, proofOf(digest, nonce, request.socket.localPort ?? 0));
    return reply.status(204).send();
  });
}
