export * from "./amendment.ts";
export type * from "./answers.ts";
export * from "./authority.ts";
export * from "./bundle.ts";
export * from "./difference.ts";
export * from "./draft.ts";
export * from "./explain.ts";
export * from "./policy.ts";
export * from "./warnings.ts";
