import { defineTool, type Tool } from "./tool.ts";

const secrets: Tool = defineTool({
  name: "secrets",
  description:
    "Lists the secrets with which this lane can sign in. Type the user name, type the placeholder as the password or one-time code, and submit: the real value is put in on the way to the server, and you never see it. HTTP Basic needs nothing typed.",
  fields: {},
  readOnly: true,
  run: ({ session }) => ({
    secrets: session.lane.secrets.list().map(({ field: _field, operation: _operation, ...shown }) => shown),
  }),
});

export const SECRET_TOOLS: readonly Tool[] = [secrets];
