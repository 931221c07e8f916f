/// <reference lib="dom" />
import type { PageObservation, ReadyState } from "@laneproof/core";

/**
 * Runs in an isolated world of a document. Returns, as JSON, the document's readiness or the name of the field whose
 * selector is invalid, followed by its visible frames.
 */
export function observeDocument(state: ReadyState): [json: string, ...frames: HTMLElement[]] {
  const MOST_FRAMES = 50;
  const LOGIN = "input[type=password]:not([autocomplete~=new-password])";
  const CHALLENGE = [
    "input[autocomplete~=one-time-code]",
    "#challenge-form, #challenge-running, .cf-turnstile, .h-captcha, .g-recaptcha:not(button, [data-size=invisible])",
    "iframe[src*=captcha i]:not([src*='size=invisible']), iframe[title*=challenge i]",
  ].join();

  let invalid: string | undefined;
  const trees: ParentNode[] = [document];
  for (const tree of trees)
    for (const { shadowRoot } of tree.querySelectorAll("*")) if (shadowRoot) trees.push(shadowRoot);
  const shown = (field: string, selector: string, roots: ParentNode[] = [document]): HTMLElement[] => {
    try {
      return roots
        .flatMap((root) => [...root.querySelectorAll<HTMLElement>(selector)])
        .filter(
          (element) =>
            element.checkVisibility({ visibilityProperty: true }) &&
            element.getBoundingClientRect().height > 0,
        );
    } catch {
      invalid = field;
      return [];
    }
  };
  const usable = (element: Element): boolean =>
    !element.matches(":disabled") && element.closest("[aria-disabled=true], [inert]") === null;
  const plain = (text: string): string => text.replaceAll(/\s+/g, " ").trim();
  const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const [account] = state.account ? shown("account.selector", state.account.selector) : [];

  const sighting: PageObservation = {
    url: location.href,
    status: navigation?.responseStatus ?? 0,
    document: document.readyState,
    title: document.title.includes(plain(state.title ?? "")),
    text: state.text === undefined || plain(document.body?.innerText ?? "").includes(plain(state.text)),
    visible: (state.visible ?? []).map((selector, at) => shown(`visible[${at}]`, selector).length > 0),
    enabled: (state.enabled ?? []).map((selector, at) => shown(`enabled[${at}]`, selector).some(usable)),
    account: plain(account?.innerText ?? "").slice(0, 1000),
    login: shown("login", state.login ?? LOGIN, trees).length > 0,
    challenge: shown("challenge", state.challenge ?? CHALLENGE, trees).length > 0,
  };
  const frames = shown("frames", "iframe, frame", trees).filter(({ clientHeight }) => clientHeight > 1);
  return [JSON.stringify(invalid === undefined ? sighting : { invalid }), ...frames.slice(0, MOST_FRAMES)];
}
