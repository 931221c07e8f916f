import type { VNode } from "preact";

/** Characters that draw nothing, or move others. Those that join an emoji are left alone. */
const UNSEEN =
  /((?<!\p{Extended_Pictographic}[\uFE0F\p{Emoji_Modifier}]?)(?:\u200D|\uFE0F)|\r\n|(?!\u200D|\uFE0F)[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800])/u;
const SIGNS: Readonly<Record<string, string>> = { "\n": "↵", "\r\n": "↵", "\t": "⇥" };

/** Text that a page chose. It cannot reorder what is around it, and its invisible characters are spelled out. */
export function PageText({ text, lines = false }: { text: string; lines?: boolean }): VNode {
  const parts = text.split(UNSEEN).map((part, at) => {
    if (at % 2 === 0 || (lines && part in SIGNS)) return part;
    const code = (part.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
    return part in SIGNS ? <span class="sign">{SIGNS[part]} </span> : <mark>U+{code}</mark>;
  });
  return (
    <bdi class="page-text" dir="ltr">
      {parts}
    </bdi>
  );
}
