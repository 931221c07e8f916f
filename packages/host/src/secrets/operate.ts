export { LaneSecrets } from "./lane-secrets.ts";
