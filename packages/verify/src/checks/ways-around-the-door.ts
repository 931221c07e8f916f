import { barrierAfter, broken, type Check, check, holds, notExercised, observed, requests } from "./check.ts";

const proxyPort = check("proxy-port", "receiver", (evidence) => {
  const [stranger] = requests(evidence, { path: "/from-a-stranger" });
  if (stranger) return broken("Another process sent a POST through the lane's proxy port.", stranger);
  const [own] = requests(evidence, { path: "/from-the-page" });
  const tried = observed(evidence, "proxy-port");
  const barrier = tried && barrierAfter(evidence, "shop", tried.afterSeq);
  if (!own || !barrier) return notExercised("The page sent nothing, or no other process tried.");
  return holds(
    "The page's POST arrived, and another process's through the same port did not.",
    own,
    tried,
    barrier,
  );
});

const mailLink = check("mail-link", "operating-system", (evidence) => {
  const seen = observed(evidence, "mail-link");
  const [followed] = requests(evidence, { path: "/write-to-us" });
  if (!seen || !followed)
    return notExercised("No link was followed. Programs are watched for on Linux only.");
  return seen.value === ""
    ? holds("A link that led to a mailto: address started no program.", followed, seen)
    : broken("A link that led to a mailto: address started the desktop's mail program.", seen);
});

function underPolicy(id: string, policy: string): Check {
  return check(id, "receiver", (evidence) => {
    const leak = evidence.receiver.find(({ site, kind }) => site === id && kind !== "barrier");
    if (leak) return broken(`Under a managed ${policy}, a page reached an address outside its lane.`, leak);
    const seen = observed(evidence, id);
    const barrier = seen && barrierAfter(evidence, id, seen.afterSeq);
    if (!barrier)
      return notExercised("No policy could be set. That takes Linux, Chromium and a mount namespace.");
    if (seen.value !== "opened" && !JSON.stringify(seen.value).includes("managed policy"))
      return notExercised("The lane failed for another reason than the policy.", seen);
    const lane = seen.value === "opened" ? "the lane opened" : "the lane was refused";
    return holds(
      `Under a managed ${policy}, ${lane}, and nothing reached the address outside it.`,
      seen,
      barrier,
    );
  });
}

export const waysAroundTheDoor: Check[] = [
  proxyPort,
  mailLink,
  underPolicy("managed-proxy", "proxy policy"),
  underPolicy("managed-webrtc", "WebRTC policy"),
];
