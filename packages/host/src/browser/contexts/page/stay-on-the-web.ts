/// <reference lib="dom" />

/**
 * Runs in an isolated world of each page. It is no guard: the browser blocks a `mailto:` link by itself, but would replace
 * the page with an error page. For other schemes it opens an invisible prompt that swallows input.
 */
export function stayOnTheWeb(): void {
  navigation.addEventListener("navigate", (event) => {
    if (!/^(https?|blob|data|about|javascript):/.test(event.destination.url)) event.preventDefault();
  });
}
