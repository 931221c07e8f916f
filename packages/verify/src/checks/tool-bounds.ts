import type { Check } from "./check.ts";

export const toolBounds: Check[] = [];
