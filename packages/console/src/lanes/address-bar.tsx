import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Decide } from "../decide/decide.tsx";
import type { Perform } from "./input.ts";
import { focusPage } from "./page-focus.ts";
import type { Watched } from "./watch.ts";

interface AddressBarProps {
  readonly pageId: string;
  readonly url: string;
  readonly watched: Watched;
  /** Absent while the person only watches. */
  readonly perform: Perform | undefined;
  readonly mayClose: boolean;
}

const CROSS = "m4 4 8 8m0-8-8 8";
const KEYS = "M1.5 4h13v8h-13zM4 6.7h.01m2.6 0h.01m2.7 0h.01m2.7 0h.01M5.5 9.5h5";

export function AddressBar({ pageId, url, watched, perform, mayClose }: AddressBarProps): VNode {
  const [typed, setTyped] = useState<string>();
  const free = perform !== undefined && watched.question === undefined;
  const go = (event: SubmitEvent): void => {
    event.preventDefault();
    const address = (typed ?? url).trim();
    if (!free || address === "") return;
    perform(address === url ? { kind: "reload" } : { kind: "navigate", url: withScheme(address, url) });
    setTyped(undefined);
    focusPage();
  };
  const button = (
    kind: "back" | "forward" | "reload" | "stop",
    label: string,
    path: string,
    usable = true,
  ): VNode => (
    <button
      type="button"
      class={`icon ${kind}`}
      aria-label={label}
      title={label}
      disabled={!free || !usable}
      onClick={() => perform?.({ kind })}
    >
      <Icon path={path} />
    </button>
  );
  return (
    <form class="address-bar" onSubmit={go}>
      {button("back", "Back", "M13 8H3m4-4L3 8l4 4", watched.back)}
      {button("forward", "Forward", "M3 8h10M9 4l4 4-4 4", watched.forward)}
      {button("reload", "Reload", "M13 8a5 5 0 1 1-1.7-3.8L13 5.8M13 2.5v3.3H9.7")}
      {perform && button("stop", "Stop loading", "M4.5 4.5h7v7h-7z", watched.loading)}
      <input
        aria-label="Address"
        value={typed ?? url}
        readOnly={!perform}
        inputMode="url"
        spellcheck={false}
        autocomplete="off"
        autocapitalize="off"
        maxLength={8000}
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        onKeyDown={({ key }) => key === "Escape" && setTyped(undefined)}
        onBlur={() => setTyped(undefined)}
      />
      {perform ? (
        <>
          <button type="button" class="icon on-touch" aria-label="Show the keyboard" onClick={showKeyboard}>
            <Icon path={KEYS} />
          </button>
          <Decide
            subject={`close ${pageId}`}
            class="icon"
            disabled={!free || !mayClose}
            onDecide={() => perform({ kind: "close" })}
          >
            <Icon path={CROSS} />
            <span class="unseen">Close tab</span>
          </Decide>
        </>
      ) : (
        <span class="tag">watching</span>
      )}
      {watched.loading && !watched.question && (
        <span class="loading" role="progressbar" aria-label="Loading" />
      )}
    </form>
  );
}

function Icon({ path }: { path: string }): VNode {
  return (
    <svg viewBox="0 0 16 16" aria-hidden="true">
      <path d={path} />
    </svg>
  );
}

/** Safari shows its keyboard only for a field that is focused within the tap itself. */
function showKeyboard(): void {
  const field = document.querySelector<HTMLElement>(".live-view textarea");
  field?.blur();
  field?.setAttribute("inputmode", "text");
  field?.focus();
}

/** Without a scheme, the host that is shown keeps its own, and a local server is taken to speak http. */
function withScheme(address: string, shown: string): string {
  if (address.includes("://")) return address;
  const [host = ""] = address.toLowerCase().split(/[/?#]/);
  const local = /^((.+\.)?localhost|127\.[\d.]+|\[::1\])(:\d+)?$/.test(host);
  const plain = shown.startsWith(`http://${host}/`) || (local && !shown.startsWith(`https://${host}/`));
  return `${plain ? "http" : "https"}://${address}`;
}
