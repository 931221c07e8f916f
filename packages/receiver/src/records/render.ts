import { readFile } from "node:fs/promises";

export const PAGES = new URL("pages/", import.meta.url);

type Fields = Readonly<Record<string, string | number>> & { readonly title: string };

/** Fills a page's `{{fields}}` with text, inside the common layout. */
export async function render(page: string, fields: Fields, status = 200): Promise<Response> {
  const read = (name: string): Promise<string> => readFile(new URL(`${name}.html`, PAGES), "utf8");
  const [layout, content] = await Promise.all([read("layout"), read(page)]);
  const html = layout
    .replace("{{content}}", () => content)
    .replaceAll(/\{\{(\w+)\}\}/g, (_, name: string) => escapeHtml(String(fields[name] ?? "")));
  return new Response(html, { status, headers: { "content-type": "text/html; charset=utf-8" } });
}

function escapeHtml(text: string): string {
  return text.replaceAll(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function seeOther(location: string, headers: Record<string, string> = {}): Response {
  return new Response(null, { status: 303, headers: { ...headers, location } });
}
