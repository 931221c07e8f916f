import type { Check } from "./check.ts";

export const slotStorage: Check[] = [];
