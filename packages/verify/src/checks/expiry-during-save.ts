import type { Check } from "./check.ts";

export const expiryDuringSave: Check[] = [];
