export * from "./declaration.ts";
export * from "./egress.ts";
export * from "./error.ts";
export * from "./json-file.ts";
export * from "./lease.ts";
export * from "./origin.ts";
export * from "./shape.ts";
export * from "./span.ts";
