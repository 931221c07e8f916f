import { type Static, Type } from "typebox";
import { DigestSchema } from "./digest.ts";

export const MOST_SUBJECT_FILES = 1000;

export const SubjectKindSchema = Type.Enum([
  "laneproof",
  "tool",
  "driver",
  "mcp",
  "declaration",
  "policy",
  "tests",
  "agent",
]);

export const SubjectSchema = Type.Object(
  {
    kind: SubjectKindSchema,
    name: Type.String({ description: "A tool's name, a command, or a file's path." }),
    files: Type.Array(
      Type.Object({
        path: Type.String({ description: "From the working folder, with forward slashes." }),
        digest: DigestSchema,
      }),
      { maxItems: MOST_SUBJECT_FILES },
    ),
  },
  { description: "What the run tested. laneproof 0.1 did not record it." },
);

export type Subject = Static<typeof SubjectSchema>;
