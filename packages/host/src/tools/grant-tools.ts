import type { Tool } from "./tool.ts";

export const GRANT_TOOLS: readonly Tool[] = [];
