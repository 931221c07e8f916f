import type { McpServerRules } from "./mcp-servers.ts";

const NAMES_A_FILE = /file|path|dir$/i;
const LOOKS_LIKE_A_FLAG = /^--?[a-z][\w-]*(=|$)/i;

export interface ListedTool {
  readonly name: string;
  readonly inputSchema?: { readonly properties?: Record<string, unknown>; readonly required?: string[] };
  readonly annotations?: { readonly readOnlyHint?: unknown };
  readonly outputSchema?: unknown;
}

/** A server's tools as its client may see them: without what is withheld, and without what needs that. */
export function offeredTools(rules: McpServerRules, tools: readonly ListedTool[]): ListedTool[] {
  return tools.flatMap((tool) => {
    const { name, inputSchema = {} } = tool;
    const withheld = (argument: string): boolean => isWithheld(rules, name, argument);
    if (!isOffered(rules, name) || inputSchema.required?.some(withheld)) return [];
    const kept = Object.entries(inputSchema.properties ?? {}).filter(([argument]) => !withheld(argument));
    return [{ ...tool, inputSchema: { ...inputSchema, properties: Object.fromEntries(kept) } }];
  });
}

/** Why a call would act outside the lane, or nothing if it would not. */
export async function refusalOfCall(
  rules: McpServerRules,
  tool: string,
  args: object,
  mayUpload: (path: string) => Promise<boolean>,
): Promise<string | undefined> {
  if (!isOffered(rules, tool))
    return `${quoted(tool)} is withheld, because it could act outside the lane. Use the tools that are listed.`;
  for (const [argument, value] of Object.entries(args)) {
    const values: unknown[] = [value].flat();
    if (isWithheld(rules, tool, argument))
      return `The argument ${quoted(argument)} is withheld, because it could act outside the lane. Leave it out.`;
    if (rules.runsCommandLine && values.some((one) => typeof one === "string" && LOOKS_LIKE_A_FLAG.test(one)))
      return `The server could take the value of ${quoted(argument)} for a flag. Give one that does not begin with "-".`;
    if (!rules.uploads.has(`${tool}.${argument}`)) continue;
    for (const path of values) {
      if (typeof path !== "string" || !(await mayUpload(path)))
        return "That is no file in the lane's upload folders. Give an absolute path in one, or ask the operator for --uploads DIR.";
    }
  }
  return undefined;
}

function isOffered({ tools, pageTools }: McpServerRules, tool: string): boolean {
  return tools.has(tool) || pageTools?.test(tool) === true;
}

function isWithheld(
  { withheldArguments, uploads, pageTools }: McpServerRules,
  tool: string,
  argument: string,
): boolean {
  if (withheldArguments.has(argument) || withheldArguments.has(`${tool}.${argument}`)) return true;
  const cookiePath = argument === "path" && tool.includes("cookie");
  return (
    NAMES_A_FILE.test(argument) &&
    !cookiePath &&
    !uploads.has(`${tool}.${argument}`) &&
    !pageTools?.test(tool)
  );
}

function quoted(name: string): string {
  return JSON.stringify(name.slice(0, 80));
}
