import { type BrowserProblem, LaneproofError } from "@laneproof/core";

const CHECK_IT =
  "Check that it runs by itself, or set LANEPROOF_BROWSER to another Chromium, Chrome or Edge.";

export const LIFT_POLICY =
  "Have the policy lifted (see chrome://policy), or set LANEPROOF_BROWSER to a browser that it does not manage.";

export const DEVTOOLS_OFF: BrowserProblem = {
  cause: "a managed policy such as DeveloperToolsAvailability switches DevTools off",
  fix: LIFT_POLICY,
};

export const OTHER_PROFILE: BrowserProblem = {
  cause: "it does not use the profile folder that it was given",
  fix: "If it is a snap or a Flatpak, give --state a folder that it can write. Otherwise look for a UserDataDir policy, or a script that sets --user-data-dir.",
};

/** What Chromium 156 prints when a policy keeps it from starting. With a window, it may then run on without its pipe. */
const POLICY_LINES: readonly (readonly [RegExp, BrowserProblem])[] = [
  [
    /remote debugging is disallowed by the system admin/,
    { cause: "the managed policy RemoteDebuggingAllowed switches remote debugging off", fix: LIFT_POLICY },
  ],
  [
    /Headless mode is disallowed by the system admin/,
    {
      cause: "the managed policy HeadlessMode forbids it to run headless",
      fix: `Use --headed. ${LIFT_POLICY}`,
    },
  ],
];

/** A sound Chromium prints such lines too. */
const HARMLESS = /^\[[^\]]*(:WARNING:|dbus)|InitializeSandbox\(\) called/;

/** The first of these that a line of its output matches is the cause. */
const FIXES: readonly (readonly [RegExp, string])[] = [
  [
    /requires the \S+ snap|snap install/,
    'Run "sudo snap install chromium", or install Chrome, or set LANEPROOF_BROWSER to another browser.',
  ],
  [
    /error while loading|symbol lookup error|GLIBC_[\d.]+. not found/,
    'Run "npx playwright install-deps chromium" for its system libraries, or set LANEPROOF_BROWSER to another browser.',
  ],
  [
    /Missing X server|\$DISPLAY/,
    'A window needs a display: run this on a desktop, or under xvfb-run. From an MCP client, set DISPLAY and XAUTHORITY under "env" in its configuration.',
  ],
  [/Socket path too long/, "Set TMPDIR to a folder with a shorter path."],
  [
    /is not a snap cgroup/,
    "A snap needs the user's session bus: set DBUS_SESSION_BUS_ADDRESS, or install Chrome.",
  ],
  [
    /SingletonLock|ProcessSingleton|(read and write to|create) (its )?data directory/,
    "It cannot write to the state folder. A snap cannot use a hidden folder in the home directory, or /tmp: give --state another.",
  ],
  [
    /sandbox|namespace/i,
    "Its sandbox cannot run on this machine. Allow user namespaces, or on a CI runner set LANEPROOF_NO_SANDBOX=1.",
  ],
];

/** A browser that cannot be used, where another might. */
export class StartFailure extends LaneproofError {
  constructor(executable: string, { cause, fix }: BrowserProblem) {
    super("BROWSER_FAILED", `${executable} did not start (${cause}). ${fix}`);
  }
}

export function policyIn(output: string): BrowserProblem | undefined {
  return POLICY_LINES.find(([line]) => line.test(output))?.[1];
}

/** `output` is the end of its standard error. `ending` says how it ended or that it hung, for when that tells nothing. */
export function problemIn(output: string, ending: string): BrowserProblem {
  const lines = output.split("\n").filter((line) => line.trim() !== "" && !HARMLESS.test(line));
  const shown = (line: string): string =>
    line
      .replace(/^\[[^\]]*\]\s*/, "")
      .replaceAll(/\p{Cc}/gu, " ")
      .trim()
      .slice(0, 300);
  const known = FIXES.flatMap(([pattern, fix]) =>
    lines.filter((line) => pattern.test(line)).map((line) => ({ cause: shown(line), fix })),
  );
  const last = lines.find((line) => line.includes("FATAL")) ?? lines.at(-1);
  const unknown = { cause: last === undefined ? ending : `${ending}: ${shown(last)}`, fix: CHECK_IT };
  return policyIn(output) ?? known[0] ?? unknown;
}
