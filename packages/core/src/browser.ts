// What the console runs in a person's browser. Nothing here may load Node's modules or a schema.
export { itemsOfList } from "./lane/origin-list.ts";
export * from "./lane/origin-reading.ts";
export { whyNotInviter } from "./policy/people.ts";
export * from "./timeline/grant-words.ts";
export { counted } from "./timeline/counted.ts";
