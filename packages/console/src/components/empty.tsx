import type { ComponentChildren, VNode } from "preact";

/** An empty state, with the command that would put something there. */
export function Empty(props: { title: string; command?: string; children: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <img src="/console/icon.svg" alt="" width="44" height="44" />
      <h1>{props.title}</h1>
      <p>{props.children}</p>
      {props.command !== undefined && <pre>{props.command}</pre>}
    </div>
  );
}
