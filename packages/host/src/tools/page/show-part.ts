/// <reference lib="dom" />

/** Scrolls to an element if none of it is in view. Gives the middle of the part in view, from its top left corner. */
export async function showPart(element: Element): Promise<{ x: number; y: number }> {
  const look = (): Promise<IntersectionObserverEntry | undefined> =>
    new Promise((resolve) => {
      const observer = new IntersectionObserver(([entry]) => {
        observer.disconnect();
        resolve(entry);
      });
      observer.observe(element);
    });
  let seen = await look();
  if (!seen?.isIntersecting) {
    element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    seen = await look();
  }
  const whole = element.getBoundingClientRect();
  const part = seen?.isIntersecting ? seen.intersectionRect : whole;
  return { x: part.x - whole.x + part.width / 2, y: part.y - whole.y + part.height / 2 };
}
