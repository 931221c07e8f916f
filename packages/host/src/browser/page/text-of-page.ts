/// <reference lib="dom" />

/** Runs in a page. */
export async function textOfPage(): Promise<string> {
  if (document.readyState !== "complete") await new Promise((loaded) => addEventListener("load", loaded));
  return document.body.textContent;
}
