/// <reference lib="dom" />

export interface ScrollRequest {
  readonly direction: "up" | "down" | "left" | "right" | undefined;
  /** Without it, most of what is in view. */
  readonly pixels: number | undefined;
}

export interface ScrollPosition {
  readonly x: number;
  readonly y: number;
  readonly maxX: number;
  readonly maxY: number;
  readonly moved: boolean;
}

/**
 * Scrolls the nearest area around an element that scrolls, or without a direction brings the element into view. Many
 * applications never scroll their document, so for the root it falls back to the largest area that does.
 */
export function scrollArea(element: Element, request: ScrollRequest): ScrollPosition {
  const { direction, pixels } = request;
  const across = direction === "left" || direction === "right";
  const root = document.scrollingElement ?? document.documentElement;
  const scrolls = (one: Element): boolean =>
    (across ? one.scrollWidth - one.clientWidth : one.scrollHeight - one.clientHeight) > 1 &&
    (one === root || /auto|scroll/.test(getComputedStyle(one)[across ? "overflowX" : "overflowY"]));
  const size = (one: Element): number => one.clientWidth * one.clientHeight;
  const around: Element[] = [];
  const parentOf = (one: Element): Element | undefined =>
    one.parentElement ?? (one.getRootNode() as Partial<ShadowRoot>).host;
  for (let one: Element | undefined = element; one; one = parentOf(one)) around.push(one);
  const isWhole = element === document.documentElement || element === document.body;
  const largest = (): Element | undefined =>
    [...element.querySelectorAll("*")].filter(scrolls).toSorted((a, b) => size(b) - size(a))[0];
  const area =
    (isWhole ? ([root].find(scrolls) ?? [document.body].find(scrolls) ?? largest()) : around.find(scrolls)) ??
    root;

  const [left, top] = [area.scrollLeft, area.scrollTop];
  const distance = pixels ?? 0.8 * (across ? area.clientWidth : area.clientHeight);
  const by = direction === "up" || direction === "left" ? -distance : distance;
  if (direction === undefined)
    element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  else area.scrollBy({ [across ? "left" : "top"]: by, behavior: "instant" });
  return {
    x: Math.round(area.scrollLeft),
    y: Math.round(area.scrollTop),
    maxX: area.scrollWidth - area.clientWidth,
    maxY: area.scrollHeight - area.clientHeight,
    moved: area.scrollLeft !== left || area.scrollTop !== top,
  };
}

/** A page hears of a scroll in its next frame, and its observers just after. */
export function afterNextFrame(): Promise<unknown> {
  return new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
}
