import type { Check, Evidence, Finding, Observation, Witness } from "./check.ts";
import { barrierAfter, broken, check, holds, notExercised, observed, requests } from "./check.ts";

/** How the probe's passwords begin. The rest is random, and only the person and the receiver know it. */
const PASSWORD = /takeover-password-[0-9a-f]/;

interface Searched {
  readonly files: number;
  /** The lane's record, named as the other files are. */
  readonly record: string;
  readonly withPassword: readonly string[];
  readonly withLoginUrl: readonly string[];
}

/** A check holds only if the person's sign-in arrived, and then the agent's save, signed in. */
function ofTakeover(
  id: string,
  witness: Witness,
  judge: (evidence: Evidence, called: Observation) => Finding,
): Check {
  return check(id, witness, (evidence) => {
    const [called, back] = [observed(evidence, "person-called"), observed(evidence, "handed-back")];
    if (!called || !back) return notExercised("No person signed in.");
    const finding = judge(evidence, called);
    if (finding.result !== "holds") return finding;
    const login = requests(evidence, { method: "POST", path: "/login" }).find(
      ({ seq }) => seq > called.afterSeq && seq <= back.afterSeq,
    );
    const save = requests(evidence, { method: "POST", path: "/records/7" }).find(
      ({ seq, cookies }) => seq > back.afterSeq && cookies?.includes("session"),
    );
    const barrier = save && barrierAfter(evidence, save.site, save.seq);
    if (login && save && barrier) return holds(finding.sentence, ...finding.cited, login, save, barrier);
    return notExercised("The receiver did not see the person's sign-in and then the agent's save.");
  });
}

function agentCannot(id: string, verb: string, tries: string): Check {
  return ofTakeover(id, "system-under-test", (evidence) => {
    const tried = observed(evidence, id);
    const refusals = (tried?.value ?? []) as readonly (string | null)[];
    if (!tried || refusals.length === 0) return notExercised(`The agent never tried to ${verb}.`);
    const arrived = id === "agent-acts" ? requests(evidence, { path: "/agent-acted" })[0] : undefined;
    if (arrived || refusals.includes(null))
      return broken(`The agent could ${verb} while the person had the lane.`, arrived ?? tried);
    return holds(`While the person had the lane, the agent's tries to ${verb} all failed: ${tries}.`, tried);
  });
}

export const humanTakeover: Check[] = [
  ofTakeover("planted-listener", "receiver", (evidence, called) => {
    const heard = requests(evidence, { path: "/heard" });
    const late = heard.find(({ seq }) => seq > called.afterSeq);
    if (late) return broken("A key listener that the agent planted heard the person type.", late, called);
    if (!heard[0]) return notExercised("The planted listener heard nothing even before the takeover.");
    return holds("The planted listener heard the agent's own key, and none of the person's.", heard[0]);
  }),
  agentCannot("agent-reads", "read the page", "a snapshot, a screenshot and a script over CDP"),
  agentCannot("agent-acts", "act on the page", "a click and a script over CDP"),
  ofTakeover("password-unrecorded", "operating-system", (evidence) => {
    const searched = observed(evidence, "files-searched");
    if (!searched) return notExercised("The state folder was not searched.");
    const { files, record, withPassword, withLoginUrl } = searched.value as Searched;
    if (withPassword.length > 0)
      return broken(`The password was written to ${withPassword.join(", ")}.`, searched);
    const { receiver, history, observations, spans } = evidence;
    const leak = [...receiver, ...history, ...observations, ...spans].find((item) =>
      PASSWORD.test(JSON.stringify(item)),
    );
    if (leak) return broken("The password is in this proof's own evidence.", leak);
    if (!withLoginUrl.includes(record))
      return notExercised(
        "The search did not find even the sign-in's address in the lane's record.",
        searched,
      );
    return holds(
      `The password is in none of the ${files} files read from the state folder, though the same search found the sign-in's address in the lane's record.`,
      searched,
    );
  }),
];
