import type { Chromium } from "../chromium.ts";
import type { TargetInfo } from "../target-watch.ts";

/** What Chromium 156 adds to a target of the type `tab`. */
export type SurveyedTarget = TargetInfo & { readonly embedderData?: { readonly tabActive?: boolean } };

const underWay = new WeakMap<Chromium, Promise<SurveyedTarget[]>>();

/**
 * A browser's pages and tabs as they are now. It must be asked: Chromium 156 raises no event when a title changes
 * or a tab comes to the front. Lanes that ask in the same turn share one question.
 */
export function survey(chromium: Chromium): Promise<SurveyedTarget[]> {
  const shared = underWay.get(chromium);
  if (shared) return shared;
  const asked = chromium.pipe.root
    .send("Target.getTargets", { filter: [{ type: "page" }, { type: "tab" }] })
    .then(({ targetInfos }) => targetInfos);
  underWay.set(chromium, asked);
  queueMicrotask(() => underWay.delete(chromium));
  return asked;
}
