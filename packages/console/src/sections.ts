import type { FunctionComponent } from "preact";
import { EffectsSection } from "./effects/effects-section.tsx";
import { LanesSection } from "./lanes/lanes-section.tsx";
import type { HostView } from "./host/host-view.ts";

export interface Section {
  readonly id: string;
  readonly title: string;
  readonly Page: FunctionComponent<HostView>;
  /** How many things in it wait for a person. */
  readonly waiting?: (host: HostView) => number;
}

/** The console's pages, in the order of the menu. A page reads with `useAnswer` and writes with `act`. */
export const SECTIONS: readonly [Section, ...Section[]] = [
  {
    id: "lanes",
    title: "Lanes",
    Page: LanesSection,
    waiting: ({ lanes }) => lanes.filter((lane) => lane.humanRequest).length,
  },
  {
    id: "effects",
    title: "Effects",
    Page: EffectsSection,
    waiting: ({ effects }) => effects.filter(({ state }) => state !== "in-flight").length,
  },
];
