import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Empty } from "../components/empty.tsx";
import { Notifications } from "../effects/notifications.tsx";
import { problem, session } from "../host/api.ts";
import { link, signOut } from "../host/connection.ts";
import { useHostView } from "../host/host-view.ts";
import { LaneList } from "../lanes/lane-list.tsx";
import { Reveals } from "../lanes/reveals.tsx";
import { address, hrefOf } from "../state/address.ts";
import { useCell } from "../state/cell.ts";
import { SECTIONS, sectionsFor } from "./sections.ts";

const STATUS_LABELS = {
  "signing-in": "Signing in",
  connecting: "Connecting",
  live: "Live",
  lost: "Reconnecting",
};

export function App(): VNode | null {
  const token = useCell(session);
  if (useCell(link) === "signing-in") return null;
  return (
    <>
      {token === "" ? <SignedOut /> : <SignedIn key={token} />}
      <Problem />
    </>
  );
}

function SignedOut(): VNode {
  return (
    <main class="signed-out">
      <Empty title="Sign in to the console" command="laneproof console">
        Run this where the host runs, and open the link that it prints. Each link works once.
      </Empty>
    </main>
  );
}

function SignedIn(): VNode {
  const host = useHostView();
  const state = useCell(link);
  const { section: shownId } = useCell(address);
  const sections = host ? sectionsFor(host.status) : [];
  const caller = host?.status.caller;
  const shown = sections.find(({ id }) => id === shownId) ?? sections[0] ?? SECTIONS[0];
  const counts = sections.map(({ waiting }) => (host && waiting?.(host)) ?? 0);
  const total = counts.reduce((sum, count) => sum + count, 0);
  const title = `${total === 0 ? "" : `(${total}) `}${shown.title} · laneproof`;
  useEffect(() => void (document.title = title), [title]);
  const main = useRef<HTMLElement>(null);

  return (
    <div class="shell">
      <aside class="sidebar" tabIndex={-1}>
        <button class="skip" onClick={() => main.current?.focus()}>
          Skip the menu
        </button>
        <div class="brand">
          <img src="/console/icon.svg" alt="" width="24" height="24" />
          laneproof
        </div>
        <nav class="sections" aria-label="Sections">
          {sections.map(({ id, title }, at) => (
            <a key={id} href={hrefOf({ section: id })} aria-current={id === shown.id && "page"}>
              {title}
              {counts[at] !== 0 && <span class="count">{counts[at]}</span>}
            </a>
          ))}
        </nav>
        {host && caller?.kind === "operator" && <LaneList {...host} />}
        {caller?.roles && (
          <p class="signed-in-as hint">
            Signed in as {caller.name} ({caller.roles.join(", ")})
          </p>
        )}
        <footer>
          <span class="link" data-state={state} role="status">
            {STATUS_LABELS[state]}
          </span>
          {host && <Notifications {...host} />}
          <button class="quiet" onClick={() => void signOut()}>
            Sign out
          </button>
        </footer>
      </aside>
      <main ref={main} tabIndex={-1}>
        {state === "lost" && (
          <p class="notice warning" role="alert">
            The host does not answer, so what you see may be out of date. If it was restarted, run “laneproof
            console” again.
          </p>
        )}
        {host && caller?.kind === "operator" && <Reveals lanes={host.lanes} />}
        {host && <shown.Page {...host} />}
      </main>
    </div>
  );
}

function Problem(): VNode | null {
  const message = useCell(problem);
  if (message === "") return null;
  return (
    <div class="problem" role="alert">
      <span>{message}</span>
      <button onClick={() => problem.set("")}>Dismiss</button>
    </div>
  );
}
