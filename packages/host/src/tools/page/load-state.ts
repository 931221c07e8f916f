/// <reference lib="dom" />

export interface LoadState {
  readonly document: DocumentReadyState;
  readonly status: number | undefined;
  /** The start of a plain-text document, as the network door's refusals are. */
  readonly text: string | undefined;
}

export function loadState(): LoadState {
  const [entry] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  return {
    document: document.readyState,
    status: entry?.responseStatus || undefined,
    text: document.contentType === "text/plain" ? document.body.textContent.slice(0, 2000) : undefined,
  };
}
