import type { Tool } from "./tool.ts";

export const SECRET_TOOLS: readonly Tool[] = [];
