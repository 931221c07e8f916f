/// <reference lib="dom" />

/**
 * Runs in an isolated world of each page. It is no guard: the browser blocks a `mailto:` link by itself, but would put
 * an error page in the place of the form, and for other schemes an unseen prompt that takes the page's input.
 */
export function stayOnTheWeb(): void {
  navigation.addEventListener("navigate", (event) => {
    if (!/^(https?|blob|data|about|javascript):/.test(event.destination.url)) event.preventDefault();
  });
}
