/// <reference lib="dom" />
import type { ReadyState, Sighting } from "@laneproof/core";

/** Runs in a page, in a world of its own. Gives what the page shows, or the field whose selector is not CSS. */
export function sight(state: ReadyState): Sighting | { invalid: string } {
  const LOGIN = "input[type=password]:not([autocomplete~=new-password])";
  const CHALLENGE = [
    "input[autocomplete~=one-time-code]",
    "#challenge-form, #challenge-running, .cf-turnstile, .h-captcha, .g-recaptcha:not(button, [data-size=invisible])",
    "iframe[src*=captcha i]:not([src*='size=invisible']), iframe[title*=challenge i]",
  ].join();

  let invalid: string | undefined;
  const shown = (field: string, selector: string): HTMLElement[] => {
    try {
      return [...document.querySelectorAll<HTMLElement>(selector)].filter(
        (element) =>
          element.checkVisibility({ visibilityProperty: true }) && element.getBoundingClientRect().height > 0,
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

  const sighting = {
    url: location.href,
    status: navigation?.responseStatus ?? 0,
    document: document.readyState,
    title: document.title.includes(plain(state.title ?? "")),
    text: state.text === undefined || plain(document.body?.innerText ?? "").includes(plain(state.text)),
    visible: (state.visible ?? []).map((selector, at) => shown(`visible[${at}]`, selector).length > 0),
    enabled: (state.enabled ?? []).map((selector, at) => shown(`enabled[${at}]`, selector).some(usable)),
    account: plain(account?.innerText ?? "").slice(0, 1000),
    login: shown("login", state.login ?? LOGIN).length > 0,
    challenge: shown("challenge", state.challenge ?? CHALLENGE).length > 0,
  };
  return invalid === undefined ? sighting : { invalid };
}
