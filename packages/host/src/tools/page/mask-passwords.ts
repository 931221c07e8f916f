/// <reference lib="dom" />

/**
 * Runs in the isolated world in which Playwright reads a page, and which the page cannot see. Masking at the source
 * also covers names that are made from a field's value, such as that of the table cell around it.
 */
export function maskPasswords(): void {
  const real = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");
  Object.defineProperty(HTMLInputElement.prototype, "value", {
    ...real,
    get(this: HTMLInputElement): unknown {
      const value: unknown = real?.get?.call(this);
      // A "show password" button changes the type, and leaves the autocomplete hint.
      const secret = this.type === "password" || /-password\b/i.test(this.getAttribute("autocomplete") ?? "");
      return secret && value !== "" ? "********" : value;
    },
  });
}
