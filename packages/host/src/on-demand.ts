// Most commands only call a host. These load the server, the doors and the store when they are first used.
import type * as Stopped from "./effects/stopped-ledger.ts";
import type * as Hosting from "./host.ts";
import type * as Learning from "./learning/learning-lane.ts";
import type * as StoreLoss from "./membership/store-loss.ts";
import type * as Founding from "./policy/founding.ts";
import type * as SigningIn from "./slots/sign-in.ts";

export const startHost: typeof Hosting.startHost = async (...args) =>
  (await import("./host.ts")).startHost(...args);

export const foundAdministration: typeof Founding.foundAdministration = async (...args) =>
  (await import("./policy/founding.ts")).foundAdministration(...args);

export const acceptStoreLoss: typeof StoreLoss.acceptStoreLoss = async (...args) =>
  (await import("./membership/store-loss.ts")).acceptStoreLoss(...args);

export const signIn: typeof SigningIn.signIn = async (...args) =>
  (await import("./slots/sign-in.ts")).signIn(...args);

export const withStoppedLedger: typeof Stopped.withStoppedLedger = async (...args) =>
  (await import("./effects/stopped-ledger.ts")).withStoppedLedger(...args);

export const openLearningLane: typeof Learning.openLearningLane = async (...args) =>
  (await import("./learning/learning-lane.ts")).openLearningLane(...args);
