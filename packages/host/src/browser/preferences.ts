import { LaneproofError } from "@laneproof/core";
import { within } from "../runtime/deadline.ts";
import { type Chromium, isDevToolsRefusal } from "./chromium.ts";
import { PROXY_BYPASS_NOTHING, WEBRTC_THROUGH_PROXY_ONLY } from "./flags.ts";
import { UNPROMPTED_LINKS } from "./outside-programs.ts";
import { textOfPage } from "./page/text-of-page.ts";
import { LIFT_POLICY } from "./start-failure.ts";

const READ_MS = 30_000;

/** A browser's settings in force, as chrome://prefs-internals lists them. A managed policy outranks every flag. */
export type Preferences = Readonly<Record<string, unknown>>;

/** Undefined if the page does not load. Chromium 156 serves it only in the default context, and while another page is open. */
export async function readPreferences({
  pipe,
  targets,
  defaultContextId,
}: Chromium): Promise<Preferences | "devtools-off" | undefined> {
  const own = await pipe.browserSession();
  const read = async (): Promise<Preferences> => {
    const hidden = { url: "about:blank", hidden: true, background: true };
    const targetId =
      (await targets.ownerOf(defaultContextId)?.newHiddenPage(own, defaultContextId)) ??
      (await own.send("Target.createTarget", hidden)).targetId;
    const page = await own.attach(targetId);
    await page.send("Page.navigate", { url: "chrome://prefs-internals" });
    const expression = `(${textOfPage.toString()})()`;
    const { result } = await page.send("Runtime.evaluate", { expression, awaitPromise: true });
    return JSON.parse(String(result.value)) as Preferences;
  };
  const preferences = await within(
    READ_MS,
    read().catch((error: unknown) => (isDevToolsRefusal(error) ? ("devtools-off" as const) : undefined)),
  );
  await own.detach();
  return preferences === "late" ? undefined : preferences;
}

/** Why no lane may use a browser with these settings. `profileProxy` is the door of a lane that uses the profile itself. */
export function objectionTo(
  preferences: Preferences | "devtools-off" | undefined,
  profileProxy: string | undefined,
  canOpenLinks: boolean,
): LaneproofError | undefined {
  if (preferences === "devtools-off")
    return managed("DeveloperToolsAvailability", "DevTools are off and no page can be driven");
  const valueOf = (name: string): unknown =>
    [...name.split("."), "value"].reduce<unknown>(
      (node, key) => (node as Preferences | undefined)?.[key],
      preferences,
    );
  const listOf = (name: string): unknown[] => [valueOf(name) ?? []].flat();

  const handling = valueOf("webrtc.ip_handling_policy");
  if (handling === undefined)
    return managed("URLBlocklist", "the host cannot read chrome://prefs-internals to check the others");
  if (handling !== WEBRTC_THROUGH_PROXY_ONLY)
    return managed("WebRtcIPHandling", "WebRTC would go around a lane's network door");
  if (listOf("webrtc.ip_handling_url").some((one) => (one as Preferences).handling !== handling))
    return managed("WebRtcIPHandlingUrl", "WebRTC would go around a lane's network door");

  if (profileProxy !== undefined) {
    const proxy = (valueOf("proxy") ?? {}) as Preferences;
    if (proxy.server !== profileProxy || proxy.bypass_list !== PROXY_BYPASS_NOTHING)
      return managed("ProxySettings", "a slot would not be behind its network door");
    if (listOf("proxy_override_rules").length > 0)
      return managed("ProxyOverrideRules", "a slot would not be behind its network door");
  }

  // It finds no program to open a link with, whatever its policy says.
  if (!canOpenLinks) return undefined;
  if (!UNPROMPTED_LINKS.every((link) => listOf("policy.url_blocklist").includes(link)))
    return managed(
      "URLBlocklist",
      `a link would start a program unless it lists ${UNPROMPTED_LINKS.join(", ")}`,
    );
  if (listOf("protocol_handler.policy.auto_launch_protocols_from_origins").length > 0)
    return managed("AutoLaunchProtocolsFromOrigins", "a link would start a program");
  return listOf("policy.url_allowlist").some((entry) =>
    /^(?!https?:)[a-z][\w+.-]*:(\/\/)?\*/i.test(String(entry)),
  )
    ? managed("URLAllowlist", "a link would start a program")
    : undefined;
}

export function managed(policy: string, consequence: string): LaneproofError {
  return new LaneproofError(
    "BROWSER_FAILED",
    `This browser is under a managed policy such as ${policy}, with which ${consequence}. ${LIFT_POLICY}`,
  );
}
