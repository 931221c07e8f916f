/// <reference lib="dom" />

/** What a page's isolated world tells the host. */
export type InputReport =
  | { readonly kind: "click"; readonly x: number; readonly y: number }
  | { readonly kind: "release" }
  | { readonly kind: "key"; readonly key: string; readonly modifiers: number }
  | { readonly kind: "text"; readonly text: string };

/** Runs in each document, in a world of its own, where no script of the page can see it or call `binding`. */
export function reportInput(binding: string): void {
  const tell = (report: InputReport): void =>
    (globalThis as unknown as Record<string, ((text: string) => void) | undefined>)[binding]?.(
      JSON.stringify(report),
    );
  const on = <Type extends keyof WindowEventMap>(
    type: Type,
    listener: (event: WindowEventMap[Type]) => void,
  ): void => addEventListener(type, (event) => event.isTrusted && listener(event), true);

  on("pointerdown", ({ clientX, clientY }) => {
    let [x, y] = [clientX, clientY];
    for (let frame = frameElement; frame; frame = frame.ownerDocument.defaultView?.frameElement ?? null) {
      const { left, top } = frame.getBoundingClientRect();
      [x, y] = [x + left, y + top];
    }
    tell({ kind: "click", x, y });
  });
  on("pointerup", () => tell({ kind: "release" }));
  on("keydown", ({ key, altKey, ctrlKey, metaKey, shiftKey }) => {
    const modifiers = [altKey, ctrlKey, metaKey, shiftKey].reduce(
      (all, held, bit) => all | (Number(held) << bit),
      0,
    );
    tell({ kind: "key", key, modifiers });
  });
  on("input", (event) => {
    const field = event.composedPath()[0] as Partial<HTMLInputElement>;
    if (field.localName === "select" || /^(checkbox|radio|file|range)$/.test(field.type ?? "")) return;
    tell({ kind: "text", text: (field.value ?? field.textContent ?? "").slice(0, 200) });
  });
}
