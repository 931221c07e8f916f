// Most commands only call a host. These load the server, the doors and the store when they are first used.
import type * as StoreLoss from "./cluster/store-loss.ts";
import type * as Hosting from "./host.ts";
import type * as Learning from "./learning/learning-lane.ts";
import type * as SigningIn from "./slots/sign-in.ts";

export const startHost: typeof Hosting.startHost = async (...args) =>
  (await import("./host.ts")).startHost(...args);

export const foundAdministration: typeof Hosting.foundAdministration = async (...args) =>
  (await import("./host.ts")).foundAdministration(...args);

export const acceptStoreLoss: typeof StoreLoss.acceptStoreLoss = async (...args) =>
  (await import("./cluster/store-loss.ts")).acceptStoreLoss(...args);

export const signIn: typeof SigningIn.signIn = async (...args) =>
  (await import("./slots/sign-in.ts")).signIn(...args);

export const withStoppedLedger: typeof Hosting.withStoppedLedger = async (...args) =>
  (await import("./host.ts")).withStoppedLedger(...args);

export async function openLearningLane(options: Learning.LearningOptions): Promise<Learning.LearningLane> {
  const [learning, hosting] = await Promise.all([import("./learning/learning-lane.ts"), import("./host.ts")]);
  return learning.openLearningLane(options, hosting.startObservedHost);
}
