import { parseShape, type Person, PersonSchema } from "@laneproof/core";
import type { Command } from "commander";
import { texts } from "../input/flags.ts";

export interface PeopleFlags {
  readonly appoint?: string[];
  readonly dismiss?: string[];
}

export function addPeopleFlags(command: Command): Command {
  return command
    .option(
      "--appoint <name:roles:digest>",
      'add or replace a person; "admin credential" gives the digest',
      texts,
    )
    .option("--dismiss <name>", "remove a person", texts);
}

export function peopleIn({ appoint, dismiss }: PeopleFlags): { appoint?: Person[]; dismiss?: string[] } {
  const person = (text: string): Person => {
    const [name, roles = "", ...rest] = text.split(":");
    const written = { name, roles: roles.split(","), digest: rest.join(":") };
    return parseShape(PersonSchema, written, "--appoint, which is written NAME:ROLE:DIGEST,");
  };
  return { appoint: appoint?.map(person), dismiss };
}
