import {
  EmptySchema,
  InvitationSchema,
  JoinedSchema,
  JoinSchema,
  parseShape,
  PrincipalNameSchema,
} from "@laneproof/core";
import { callerAs } from "./caller.ts";
import { route } from "./route.ts";

const NAME = { name: { ...PrincipalNameSchema, description: "The person's name." } };

export const PEOPLE_ROUTES = [
  route(
    "person.invite",
    "POST /v1/people/:name/invite",
    "Get a one-time code for a person who has no credential",
  )
    .schema({ params: NAME, body: EmptySchema, status: 201, answer: InvitationSchema })
    .handle(({ services, caller, id, trace }) => {
      const name = parseShape(PrincipalNameSchema, id, "The person's name");
      return services.governance.administration.invite(callerAs("person", caller).person, name, trace);
    }),
  route(
    "person.join",
    "POST /v1/people/join",
    "Redeem a person's code, with the digest of their new credential",
  )
    .schema({ body: JoinSchema, status: 201, answer: JoinedSchema })
    .handle(({ services, body, trace }) =>
      services.governance.administration.join(body.code, body.digest, trace),
    ),
];
