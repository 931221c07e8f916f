import {
  type Appointment,
  type AppointmentSchema,
  type FullAppointmentSchema,
  parseShape,
} from "@laneproof/core";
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
      'add a person, or change their roles; "admin credential" gives the digest, which a draft may leave out',
      texts,
    )
    .option("--dismiss <name>", "remove a person", texts);
}

export function peopleIn(
  { appoint, dismiss }: PeopleFlags,
  schema: typeof AppointmentSchema | typeof FullAppointmentSchema,
): { appoint?: Appointment[]; dismiss?: string[] } {
  const person = (text: string): Appointment => {
    const [name, roles = "", ...rest] = text.split(":");
    const written = { name, roles: roles.split(","), ...(rest.length > 0 && { digest: rest.join(":") }) };
    return parseShape(schema, written, "--appoint, which is written NAME:ROLE:DIGEST,");
  };
  return { appoint: appoint?.map(person), dismiss };
}
