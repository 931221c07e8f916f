import { Type } from "typebox";
import { SecretForAgentSchema } from "../secrets/secret.ts";

export const SECRET_RESULT_FIELDS = { secrets: Type.Optional(Type.Array(SecretForAgentSchema)) };
