import type { Check } from "./check.ts";

export const slotEgress: Check[] = [];
