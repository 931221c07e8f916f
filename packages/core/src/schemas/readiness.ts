import { type Static, Type } from "typebox";

const ScreenshotSchema = Type.Union(
  [
    Type.Object({
      file: Type.String({ description: "A PNG, relative to the folder of the lane's record." }),
      bytes: Type.Integer(),
      sha256: Type.String(),
    }),
    Type.Object({ notKept: Type.Enum(["person-in-control", "limit", "failed"]) }),
  ],
  { description: "The screenshot that the call asked for, or why there is none." },
);
export type ReadinessScreenshot = Static<typeof ScreenshotSchema>;

/** It holds nothing that the page wrote: a path, a title or a text may be a secret. */
export const ReadinessSchema = Type.Object({
  outcome: Type.Enum(["ready", "login", "challenge", "unexpected-account", "incomplete-shell", "timeout"]),
  observation: Type.Object({
    origin: Type.Optional(Type.String()),
    status: Type.Optional(Type.Integer()),
    error: Type.Optional(Type.String({ description: "If the page did not load: Chromium's name for the failure." })),
    reason: Type.Optional(Type.String({ description: "The cause of that failure, and its fix." })),
    document: Type.Enum(["loading", "interactive", "complete", "unresponsive"]),
    unmet: Type.Array(Type.String(), { description: 'What is missing, like "title" or "enabled[0]".' }),
    waitedMs: Type.Integer(),
  }),
  screenshot: Type.Optional(ScreenshotSchema),
});
export type Readiness = Static<typeof ReadinessSchema>;

