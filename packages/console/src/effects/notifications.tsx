import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { problem } from "../host/api.ts";
import type { HostView } from "../host/host-view.ts";
import { go } from "../state/address.ts";
import { storedCell, useCell } from "../state/cell.ts";
import { type Waiting, waitingIn } from "./waiting.ts";

/** More than this at once are told in one notification. */
const MOST_AT_ONCE = 3;
const MOST_REMEMBERED = 1000;

const wanted = storedCell(localStorage, "notify", false);
/** The keys of what has been told, so that a reload or another tab does not tell it again. */
const told = storedCell<readonly string[]>(localStorage, "told", []);
const shown = new Map<string, Notification>();

/** The switch for desktop notifications. While it is on, one of the browser's console tabs raises them. */
export function Notifications(host: HostView): VNode | null {
  const possible = "Notification" in window && "locks" in navigator;
  const on = useCell(wanted) && possible && Notification.permission === "granted";
  const leads = useLead(on);
  useEffect(() => (leads ? tell(waitingIn(host)) : undefined));
  if (!possible || host.status.caller.roles?.includes("approver") === false) return null;
  return (
    <button
      class="icon notify"
      aria-label="Desktop notifications"
      title={`Desktop notifications are ${on ? "on" : "off"}`}
      aria-pressed={on}
      onClick={() => void (on ? wanted.set(false) : turnOn())}
    >
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d="M4 7a4 4 0 0 1 8 0v2.5l1.5 2h-11l1.5-2zM6.5 14h3" />
      </svg>
      <span>Notifications</span>
    </button>
  );
}

async function turnOn(): Promise<void> {
  if ((await Notification.requestPermission()) === "granted") wanted.set(true);
  else
    problem.set(
      "Your browser blocks this console’s notifications. Allow them in its settings for this site.",
    );
}

/** Whether this tab has the lock. When it closes, the next one gets it. */
function useLead(wants: boolean): boolean {
  const [leads, setLeads] = useState(false);
  useEffect(() => {
    if (!wants) return undefined;
    const over = new AbortController();
    const ended = new Promise((resolve) => over.signal.addEventListener("abort", resolve));
    const lead = async (): Promise<void> => {
      setLeads(true);
      await ended;
      setLeads(false);
    };
    navigator.locks.request("laneproof.v1.notify", { signal: over.signal }, lead).catch(() => undefined);
    return () => over.abort();
  }, [wants]);
  return wants && leads;
}

function tell(waiting: readonly Waiting[]): void {
  const keys = new Set(waiting.map(({ key }) => key));
  for (const [key, notification] of shown) if (!keys.has(key) && shown.delete(key)) notification.close();
  const known = new Set(told.value);
  const fresh = waiting.filter(({ key }) => !known.has(key));
  const last = fresh.at(-1);
  if (last === undefined) return;
  told.set([...told.value.filter((key) => !keys.has(key)).slice(-MOST_REMEMBERED), ...keys]);
  const title = `${fresh.length} decisions wait for you`;
  const all = { key: last.key, title, body: "", at: { section: "effects", path: [] } };
  for (const one of fresh.length > MOST_AT_ONCE ? [all] : fresh) raise(one);
}

function raise({ key, title, body, at }: Waiting): void {
  try {
    const notification = new Notification(title, { body, tag: key, icon: "/console/icon.svg" });
    notification.addEventListener("click", () => {
      window.focus();
      go(at);
      notification.close();
    });
    shown.set(key, notification);
  } catch {
    // On Android only a service worker may raise one.
    wanted.set(false);
    problem.set("This browser does not let a page raise notifications.");
  }
}
