import type { Gesture } from "@laneproof/core";
import type { VNode } from "preact";
import { useState } from "preact/hooks";

interface AddressBarProps {
  readonly url: string;
  /** Absent while the person only watches. */
  readonly perform: ((gesture: Gesture) => void) | undefined;
  readonly mayClose: boolean;
}

export function AddressBar({ url, perform, mayClose }: AddressBarProps): VNode {
  const [typed, setTyped] = useState<string>();
  const go = (event: SubmitEvent): void => {
    event.preventDefault();
    const address = (typed ?? url).trim();
    perform?.({ kind: "navigate", url: address.includes("://") ? address : `https://${address}` });
    setTyped(undefined);
  };
  const button = (kind: "back" | "reload" | "close", label: string, path: string, usable = true): VNode => (
    <button
      type="button"
      class="icon"
      aria-label={label}
      title={label}
      disabled={!perform || !usable}
      onClick={() => perform?.({ kind })}
    >
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={path} />
      </svg>
    </button>
  );
  return (
    <form class="address-bar" onSubmit={go}>
      {button("back", "Back", "M13 8H3m4-4L3 8l4 4")}
      {button("reload", "Reload", "M13 8a5 5 0 1 1-1.7-3.8L13 5.8M13 2.5v3.3H9.7")}
      <input
        aria-label="Address"
        value={typed ?? url}
        readOnly={!perform}
        spellcheck={false}
        autocomplete="off"
        maxLength={8000}
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        onBlur={() => setTyped(undefined)}
      />
      {perform ? (
        button("close", "Close tab", "m4 4 8 8m0-8-8 8", mayClose)
      ) : (
        <span class="tag">watching</span>
      )}
    </form>
  );
}
