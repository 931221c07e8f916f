import { planRequest } from "@laneproof/reports";
import type { Catalogue } from "@laneproof/verify";
import { readDeclaration, readMcpConfiguration } from "./configuration.ts";

type Request = Omit<Parameters<typeof planRequest>[1], "configuration"> & {
  readonly mcp?: string;
  readonly config?: string;
};

/** Plans a run. The file of `--mcp` or `--config` is read here, with the flags of the commands that it starts. */
export async function planOf(
  catalogue: Catalogue,
  { mcp, config, ...request }: Request,
): ReturnType<typeof planRequest> {
  const declaration = config === undefined ? undefined : await readDeclaration(config);
  const configuration = mcp === undefined ? declaration : await readMcpConfiguration(mcp);
  return planRequest(catalogue, { ...request, configuration });
}
