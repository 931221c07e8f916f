import { Type } from "typebox";
import { SecretForAgentSchema } from "../secrets/secret.ts";

export * from "../secrets/echo.ts";
export * from "../secrets/secret.ts";
export * from "../secrets/sign-in.ts";
export * from "../secrets/tries.ts";
export { filledBody } from "../secrets/placed-fields.ts";

export const SECRET_RESULT_FIELDS = { secrets: Type.Optional(Type.Array(SecretForAgentSchema)) };
