import type { Check } from "./check.ts";

export const collectionLimits: Check[] = [];
